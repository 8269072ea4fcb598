package io.lowwater.orders;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.Job;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.cli.testing.Stores;
import io.lowwater.config.OrderStream;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamId;
import io.lowwater.core.Position;
import io.lowwater.postgres.PipelineSecret;
import io.lowwater.postgres.WriteSession;
import io.lowwater.progress.TaskWatermark;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import org.apache.kafka.clients.producer.ProducerInterceptor;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.junit.jupiter.api.Test;

/** A writer whose message waits for Kafka can lose its lock meanwhile. The class is public for Kafka's sake. */
public class StaleMessageIT {
    private static final CountDownLatch SENDING = new CountDownLatch(1);
    private static final CompletableFuture<Void> RELEASED = new CompletableFuture<>();

    /** Holds a producer's messages back, as a broker that is away does. */
    public static final class Delay implements ProducerInterceptor<byte[], byte[]> {
        @Override
        public ProducerRecord<byte[], byte[]> onSend(ProducerRecord<byte[], byte[]> message) {
            SENDING.countDown();
            RELEASED.join();
            return message;
        }

        @Override
        public void onAcknowledgement(RecordMetadata sent, Exception failure) {}

        @Override
        public void configure(Map<String, ?> properties) {}

        @Override
        public void close() {}
    }

    @Test
    void anUnmatchedRowThatLandsAfterItsTombstoneIsWithdrawnAgain() throws Exception {
        try (Pipeline pipeline = Pipeline.ofOrders("orders.join-type=left")) {
            Settings plain = pipeline.settings();
            Settings delayed = pipeline.set(
                            "postgres.timeout=1s", "kafka.properties.interceptor.classes=" + Delay.class.getName())
                    .settings();
            pipeline.set("postgres.timeout=", "kafka.properties.interceptor.classes=");
            Join join = Join.of(Settings.of(Map.of()), plain.orders().join(OrderStream.LINES));
            OrderChange alone = new OrderChange(
                    "a",
                    OrderChange.UNKNOWN,
                    1,
                    new JoinRow[] {JoinRow.unmatched(record(OrderStream.ORDERS, ""))},
                    new JoinRow[0]);
            JoinOperator.Update update =
                    new JoinOperator.Update(new OrderChange[] {alone}, new TaskWatermark(0, 1, 100_000));
            JoinStore store = new JoinStore(delayed, join);
            try (WriteSession session = WriteSession.own(delayed, () -> {})) {
                FutureTask<Object> job = new FutureTask<>(() -> session.commit(Map.of(), connection -> {
                    // The retry has nothing of its own to publish, like a batch that only moves the watermark.
                    store.write(
                            connection,
                            List.of(
                                    RELEASED.isDone()
                                            ? new JoinOperator.Update(new OrderChange[0], update.watermark())
                                            : update));
                    return update;
                }));
                new Thread(job).start();
                SENDING.await();
                Stores.write(
                        pipeline,
                        new LateOrderStore(plain, PipelineSecret.random()),
                        List.of(new LateOrder("lines", record(OrderStream.LINES, "x"))),
                        1);
                RELEASED.complete(null);
                job.get();
            } finally {
                store.close();
            }
            assertThat(pipeline.messages(join.settings().topic()))
                    .filteredOn(message -> message[0].contains(":none:"))
                    .extracting(message -> message[1] != null)
                    .containsExactly(false, true, false);
        }
    }

    @Test
    void aReplayWithdrawsAPairThatWasPublishedButNeverStored() {
        try (Pipeline pipeline = Pipeline.ofOrders("orders.format=maxwell", "orders.lines.upper=5s")) {
            String topic = pipeline.settings().orders().join(OrderStream.LINES).topic();
            pipeline.send(topic, 0, "{\"order_id\":\"a\",\"pair_id\":\"row:row:x\"}", "{}".getBytes(UTF_8));
            // Both versions of the line are applied together, so the join sees only the second, which is out of bounds.
            String line = "{'table':'"
                    + pipeline.settings().orders().stream(OrderStream.LINES).table()
                    + "','type':'%s','data':{'order_id':'a','line_id':'x','ts':%d}}";
            pipeline.send(
                    pipeline.topic(OrderStream.LINES), line.formatted("insert", 1000), line.formatted("update", 1010));
            pipeline.send(
                    pipeline.topic(OrderStream.ORDERS),
                    "{'table':'"
                            + pipeline.settings().orders().stream(OrderStream.ORDERS)
                                    .table() + "','type':'insert','data':{'order_id':'a','ts':1000}}");

            pipeline.start(Job.ORDERS, Job.RECONCILE).await();

            assertThat(pipeline.messages(topic)).last().satisfies(message -> assertThat(message[1])
                    .isNull());
            pipeline.cli("verify").verifiedRows();
        }
    }

    private static OrderRecord record(OrderStream stream, String id) {
        return new OrderRecord(
                StreamId.of(stream),
                OrderRecord.Kind.EVENT,
                "a",
                id,
                1000,
                1000,
                null,
                null,
                null,
                null,
                0,
                new Position(1, 0, 0, 0),
                null,
                null);
    }
}
