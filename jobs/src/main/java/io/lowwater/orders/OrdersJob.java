package io.lowwater.orders;

import io.lowwater.config.JoinSettings;
import io.lowwater.config.OrderSettings;
import io.lowwater.config.OrderStream;
import io.lowwater.config.Settings;
import io.lowwater.ingest.LateMessages;
import io.lowwater.ingest.LateOrder;
import io.lowwater.ingest.OrderDecoder;
import io.lowwater.ingest.OrderRecord;
import io.lowwater.result.JoinUpdate;
import io.lowwater.result.TaskWatermark;
import io.lowwater.source.Input;
import io.lowwater.source.LateTopic;
import io.lowwater.source.Launch;
import io.lowwater.source.Pace;
import io.lowwater.source.Shards;
import io.lowwater.store.BackgroundWriter;
import io.lowwater.store.JoinStore;
import java.util.List;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.jspecify.annotations.Nullable;

/**
 * Joins orders with lines, and with payments. The joins stand side by side: in a chain, payments would multiply by
 * lines, and a quiet payments topic would hold back order details.
 */
public final class OrdersJob {
    private OrdersJob() {}

    public static void define(StreamExecutionEnvironment env, Launch launch) {
        Settings settings = launch.settings();
        OrderSettings orders = settings.orders();
        String pipelineId = launch.pipelineId();
        DataStream<byte[]> left = read(env, launch, OrderStream.ORDERS);
        for (JoinSettings join : orders.joins()) {
            String name = join.partners().word();
            DataStream<byte[]> both = orders.cdcTopic() != null ? left : left.union(read(env, launch, join.partners()));
            SingleOutputStreamOperator<JoinUpdate> joined = join(both, join, orders.maxHeld());
            joined.sinkTo(BackgroundWriter.sink(settings.postgres(), new JoinStore(settings, join)))
                    .name(join.topic())
                    .uid(name + "-join-sink");
            joined.getSideOutput(JoinOperator.LATE)
                    .sinkTo(LateTopic.<LateOrder>sink(
                            settings.kafka(),
                            orders.lateTopic(),
                            late -> late.record().orderId(),
                            late -> LateMessages.of(
                                    late, orders.stream(late.record().stream()).topic(), pipelineId)))
                    .name(orders.lateTopic())
                    .uid(name + "-late-sink");
        }
    }

    /** One join of bundled records, with the late ones as the side output {@link JoinOperator#LATE}. */
    static SingleOutputStreamOperator<JoinUpdate> join(
            DataStream<byte[]> bundles, JoinSettings join, @Nullable Integer maxHeld) {
        return new JoinOperator(join, maxHeld)
                .after(Shards.shuffle(bundles), join.partners().word() + "-join", TypeInformation.of(JoinUpdate.class))
                .setMaxParallelism(Shards.COUNT);
    }

    private static DataStream<byte[]> read(StreamExecutionEnvironment env, Launch launch, OrderStream stream) {
        Settings settings = launch.settings();
        String topic = settings.orders().stream(stream).topic();
        DataStream<List<OrderRecord>> records = new Input<>(
                        stream.word(),
                        topic,
                        OrderRecord.class,
                        new OrderDecoder(settings, topic),
                        record -> record.isWithdrawal() ? TaskWatermark.NONE : record.ts(),
                        pace(settings.orders(), stream))
                .read(env, launch, settings.orders().watermarkDelay());
        return new OrderBundler().after(records, stream.word() + "-bundles");
    }

    /** Payments never hold back order details. One topic of changes has its records in order already. */
    private static Pace.Role pace(OrderSettings orders, OrderStream stream) {
        if (orders.cdcTopic() != null) {
            return Pace.Role.FREE;
        }
        return stream == OrderStream.PAYMENTS ? Pace.Role.FOLLOWER : Pace.Role.LEADER;
    }
}
