package io.lowwater.orders;

import static io.lowwater.flink.ChainedOperator.through;

import io.lowwater.config.OrderSettings;
import io.lowwater.config.OrderStream;
import io.lowwater.config.Settings;
import io.lowwater.flink.KafkaInput;
import io.lowwater.flink.PartitionDecoder;
import io.lowwater.flink.ShardBundle;
import io.lowwater.flink.Sinks;
import io.lowwater.orders.changedata.ApplyChanges;
import io.lowwater.orders.changedata.ChangeDecoder;
import io.lowwater.orders.changedata.SourceChange;
import io.lowwater.postgres.Store;
import io.lowwater.progress.JobStart;
import java.time.Duration;
import java.util.List;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * Joins orders with their lines, and with their payments.
 *
 * <pre>
 * orders ──────► KafkaInput ─► BundleOrderRecords ─┐
 *                                                  ╞═ by shard ═► JoinOperator ─► JoinStore ─► dwd_order_detail and its topic
 * order-lines ─► KafkaInput ─► BundleOrderRecords ─┘                   └─ late, repeated or withdrawn ─► orders-late
 * </pre>
 *
 * <p>Change data passes through {@link ApplyChanges} after its {@code KafkaInput}, which makes whole records of it.
 *
 * <p>The join with payments is a second copy of this, on the same stream of orders. In a chain of joins, payments would
 * multiply by lines, and a quiet topic of payments would hold back order details.
 */
public final class OrdersJob {
    private OrdersJob() {}

    public static void define(StreamExecutionEnvironment env, JobStart start) {
        Settings settings = start.settings();
        OrderSettings orders = settings.orders();
        String pipelineId = start.pipelineId();

        DataStream<ShardBundle<OrderRecord>> left = read(env, start, OrderStream.ORDERS);
        for (Join join : Join.all(settings)) {
            // A shared topic of change data carries both sides already.
            DataStream<ShardBundle<OrderRecord>> bothSides =
                    orders.cdcTopic() != null ? left : left.union(read(env, start, join.right().stream()));
            SingleOutputStreamOperator<JoinOperator.Update> joined = through(
                            ShardBundle.shuffle(bothSides),
                            join.stage() + "-join",
                            new JoinOperator(join, orders.maxHeld()))
                    .setMaxParallelism(ShardBundle.SHARDS);

            joined.sinkTo(Sinks.postgres(start, new JoinStore(settings, join)))
                    .name(join.settings().topic())
                    .uid(join.stage() + "-join-sink");
            joined.getSideOutput(JoinOperator.LATE)
                    .sinkTo(Sinks.<LateOrder>lateTopic(
                            settings.kafka(),
                            orders.lateTopic(),
                            late -> late.record().orderId(),
                            late -> late.toMessage(
                                    orders.stream(late.record().stream()).topic(), pipelineId)))
                    .name(orders.lateTopic())
                    .uid(join.stage() + "-late-sink");
        }
    }

    /** The store by which the reconciler joins late records with the stored ones. */
    public static Store<LateOrder> lateStore(Settings settings) {
        return new LateOrderStore(settings);
    }

    private static DataStream<ShardBundle<OrderRecord>> read(
            StreamExecutionEnvironment env, JobStart start, OrderStream stream) {
        Settings settings = start.settings();
        String topic = settings.orders().stream(stream).topic();
        Duration delay = settings.orders().watermarkDelay();
        KafkaInput.Pacing pacing = pacing(settings.orders(), stream);
        DataStream<List<OrderRecord>> records;
        if (settings.orders().isChangeData()) {
            KafkaInput<List<SourceChange>> changes = new KafkaInput<>(
                    stream.word(),
                    topic,
                    Types.LIST(TypeInformation.of(SourceChange.class)),
                    () -> PartitionDecoder.toList(new ChangeDecoder(settings, topic), SourceChange::time),
                    pacing);
            records = through(
                    changes.readInEventTime(env, start, delay), stream.word() + "-changes", new ApplyChanges(start));
        } else {
            records = new KafkaInput<List<OrderRecord>>(
                            stream.word(),
                            topic,
                            Types.LIST(TypeInformation.of(OrderRecord.class)),
                            () -> PartitionDecoder.toList(new OrderDecoder(settings, topic), OrderRecord::ts),
                            pacing)
                    .readInEventTime(env, start, delay);
        }
        return through(records, stream.word() + "-bundles", new BundleOrderRecords());
    }

    /** Payments must never hold back order details. A shared topic of change data has its records in order already. */
    private static KafkaInput.Pacing pacing(OrderSettings orders, OrderStream stream) {
        if (orders.cdcTopic() != null) {
            return KafkaInput.Pacing.FREE;
        }
        return switch (stream) {
            case ORDERS, LINES -> KafkaInput.Pacing.LEADER;
            case PAYMENTS -> KafkaInput.Pacing.FOLLOWER;
        };
    }
}
