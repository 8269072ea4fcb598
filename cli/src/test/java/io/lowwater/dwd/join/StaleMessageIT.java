package io.lowwater.dwd.join;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.Job;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.cli.testing.Stores;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamDeclaration;
import io.lowwater.dwd.LateRecordStore;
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
            Join join = Join.of(plain.dwd(), plain.dwd().join("lines"));
            Entry order = Stores.event(pipeline, join.left(), "{'order_id':'a','ts':1}");
            JoinOperator.Update update = new JoinOperator.Update(
                    new KeyChange[] {
                        new KeyChange("a", KeyChange.UNKNOWN, 1, new Entry[] {order}, new Entry[0], join.due(order))
                    },
                    new Entry[0],
                    new TaskWatermark(0, 1, 100_000));
            JoinStore store = new JoinStore(delayed, join);
            try (WriteSession session = WriteSession.own(delayed, () -> {})) {
                FutureTask<Object> job = new FutureTask<>(() -> session.commit(Map.of(), connection -> {
                    // The retry has nothing of its own to publish, like a batch that only moves the watermark.
                    store.write(
                            connection,
                            List.of(
                                    RELEASED.isDone()
                                            ? new JoinOperator.Update(
                                                    new KeyChange[0], new Entry[0], update.watermark())
                                            : update));
                    return update;
                }));
                new Thread(job).start();
                SENDING.await();
                Stores.write(
                        pipeline,
                        new LateRecordStore(plain, PipelineSecret.random()),
                        List.of(new LateRecord(
                                "lines",
                                Stores.event(pipeline, join.right(), "{'order_id':'a','line_id':'x','ts':1}"),
                                null)),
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
    void aReplayWithdrawsAPairThatWasPublishedFromCommitsWhichPostgresHasLost() {
        try (Pipeline pipeline = Pipeline.ofOrders("orders.format=maxwell", "orders.lines.upper=5s")) {
            String topic = pipeline.settings().dwd().join("lines").topic();
            pipeline.start(Job.ORDERS);
            Pipeline.eventually()
                    .until(() -> pipeline.rows("select from source_progress where incarnation is not null")
                                    .size()
                            == 3);
            pipeline.stop(Job.ORDERS);
            pipeline.send(topic, 0, "{\"order_id\":\"a\",\"pair_id\":\"row:row:x\"}", "{}".getBytes(UTF_8));
            // Both versions of the line are applied together, so the join sees only the second, which is out of bounds.
            String line = "{'table':'"
                    + pipeline.settings().dwd().stream(StreamDeclaration.LINES).table()
                    + "','type':'%s','data':{'order_id':'a','line_id':'x','ts':%d}}";
            pipeline.send(
                    pipeline.topic(StreamDeclaration.LINES),
                    line.formatted("insert", 1000),
                    line.formatted("update", 1010));
            pipeline.send(
                    pipeline.topic(StreamDeclaration.ORDERS),
                    "{'table':'"
                            + pipeline.settings().dwd().stream(StreamDeclaration.ORDERS)
                                    .table() + "','type':'insert','data':{'order_id':'a','ts':1000}}");

            pipeline.execute("update source_progress set incarnation = 'before a failover'");
            pipeline.start(Job.ORDERS, Job.RECONCILE).await();

            assertThat(pipeline.messages(topic)).last().satisfies(message -> assertThat(message[1])
                    .isNull());
            pipeline.cli("verify").verifiedRows();
        }
    }
}
