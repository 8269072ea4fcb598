package io.lowwater.dwd.join;

import static io.lowwater.flink.ChainedOperator.through;

import io.lowwater.config.DwdSettings;
import io.lowwater.config.Settings;
import io.lowwater.dwd.rows.StoredRow;
import io.lowwater.flink.CountLateRecords;
import io.lowwater.flink.ShardBundle;
import io.lowwater.flink.Sinks;
import io.lowwater.progress.JobStart;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;

/** The part of the orders job's graph that belongs to one join. */
public final class JoinGraph {
    private JoinGraph() {}

    /** Joins the stored rows of the join's topics, which are given by the names that their operators' uids start with. */
    public static void define(JobStart start, Join join, Map<String, DataStream<List<StoredRow>>> inputs) {
        Settings settings = start.settings();
        String lateTopic = settings.orders().lateTopic();
        String pipelineId = start.pipelineId();
        DataStream<ShardBundle<Arriving>> bothSides = inputs.entrySet().stream()
                .<DataStream<ShardBundle<Arriving>>>map(input -> through(
                        input.getValue(), input.getKey() + "-bundles-for-" + join.name(), new BundleEntries(join)))
                .reduce((left, right) -> left.union(right))
                .orElseThrow();
        SingleOutputStreamOperator<JoinOperator.Update> joined = through(
                        ShardBundle.shuffle(bothSides),
                        join.name() + "-join",
                        new JoinOperator(join, settings.orders().maxHeld()))
                .setMaxParallelism(ShardBundle.SHARDS);
        joined.sinkTo(Sinks.postgres(start, new JoinStore(settings, join)))
                .name(join.settings().topic())
                .uid(join.name() + "-join-sink");
        CountLateRecords.in(
                        joined.getSideOutput(JoinOperator.LATE),
                        join.name() + "-late-count",
                        start,
                        countedIn(settings.dwd(), join))
                .sinkTo(Sinks.<Arriving>lateTopic(
                        settings.kafka(),
                        lateTopic,
                        late -> late.entry().key(),
                        late -> LateRecord.message(join, late, pipelineId)))
                .name(lateTopic)
                .uid(join.name() + "-late-sink");
    }

    /** A record may be late on several sides, and counts only on the first that its stream is on. */
    private static CountLateRecords.Positions<Arriving> countedIn(DwdSettings dwd, Join join) {
        Predicate<Side> isFirst =
                side -> Side.allOf(dwd, side.stream().name()).get(0).equals(side);
        boolean countsLeft = isFirst.test(join.left());
        boolean countsRight = isFirst.test(join.right());
        return late -> (late.entry().isLeft() ? countsLeft : countsRight) ? late.position() : null;
    }
}
