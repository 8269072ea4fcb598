package io.lowwater.dwd;

import static io.lowwater.flink.ChainedOperator.through;

import io.lowwater.config.DwdSettings;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamDeclaration;
import io.lowwater.dwd.decode.Change;
import io.lowwater.dwd.decode.Decoders;
import io.lowwater.dwd.join.Join;
import io.lowwater.dwd.join.JoinGraph;
import io.lowwater.dwd.rows.StoredRow;
import io.lowwater.dwd.store.StoreRows;
import io.lowwater.flink.KafkaInput;
import io.lowwater.flink.PartitionDecoder;
import io.lowwater.flink.Sinks;
import io.lowwater.progress.JobStart;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * Stores every stream and dimension of the DWD layer, and runs its joins.
 *
 * <pre>
 * orders ──────► KafkaInput ─► StoreRows ─► BundleEntries ─┐
 *                                 ▼                        ╞═ by join key ═► JoinOperator ─► JoinStore ─► dwd-order-detail
 *                         ods_orders, ods_lines            │                      └─ behind the watermark ─► orders-late
 *                                 ▲                        │
 * order-lines ─► KafkaInput ─► StoreRows ─► BundleEntries ─┘
 *
 * a dimension ─► KafkaInput ─► StoreRows ─► dim_NAME
 * the clock ───► Fill ─► the stored rows and the DWD topics, after a change of the layer
 * </pre>
 *
 * <p>The views join the stored rows when they are read, so the joins here are only for the topics. Each topic is read once for all joins,
 * and each join takes two streams directly. In a chain of joins, payments would multiply by lines, and a quiet topic of payments would
 * hold back order details.
 */
public final class OrdersJob {
    private OrdersJob() {}

    public static void define(StreamExecutionEnvironment env, JobStart start) {
        Settings settings = start.settings();
        DwdSettings dwd = settings.dwd();
        Map<String, DataStream<List<StoredRow>>> stored = new LinkedHashMap<>();
        for (String topic : dwd.sourceTopics()) {
            String uid = uid(settings, topic);
            KafkaInput<List<Change>> input = new KafkaInput<>(
                    uid,
                    topic,
                    Types.LIST(TypeInformation.of(Change.class)),
                    () -> PartitionDecoder.toList(Decoders.of(settings, topic), Change::time),
                    pacing(dwd, topic));
            DataStream<List<Change>> changes = dwd.hasOnlyDimensions(topic)
                    ? input.readWithoutWatermarks(env, start)
                    : input.readInEventTime(env, start, settings.orders().watermarkDelay());
            stored.put(uid, through(changes, uid + "-rows", new StoreRows(start, topic)));
        }
        for (Join join : Join.all(dwd)) {
            Map<String, DataStream<List<StoredRow>>> inputs = new LinkedHashMap<>(stored);
            inputs.keySet()
                    .retainAll(dwd.topicsOf(join.settings()).stream()
                            .map(topic -> uid(settings, topic))
                            .toList());
            JoinGraph.define(start, join, inputs);
        }
        stored.values()
                .iterator()
                .next()
                .sinkTo(Sinks.lightChore(start, new Fill(settings, start.secret())))
                .name("fill")
                .uid("fill-chore");
    }

    /** What the uids of the topic's operators start with. The shared topic's is that of the orders, as in release 0.1.0. */
    private static String uid(Settings settings, String topic) {
        return topic.equals(settings.orders().cdcTopic())
                ? StreamDeclaration.ORDERS.name()
                : settings.dwd().streamsIn(topic).get(0).name();
    }

    /** No other join must hold back the first, which is that of order details. Where its sides share a topic, they are in order already. */
    private static KafkaInput.Pacing pacing(DwdSettings dwd, String topic) {
        List<String> first =
                dwd.joins().isEmpty() ? List.of() : dwd.topicsOf(dwd.joins().get(0));
        if (first.size() < 2 || dwd.hasOnlyDimensions(topic)) {
            return KafkaInput.Pacing.FREE;
        }
        return first.contains(topic) ? KafkaInput.Pacing.LEADER : KafkaInput.Pacing.FOLLOWER;
    }
}
