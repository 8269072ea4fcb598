package io.lowwater.cli;

import static io.lowwater.Job.ORDERS;
import static io.lowwater.Job.RECONCILE;
import static io.lowwater.Job.SENSORS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.Job;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.config.StreamDeclaration;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Producers that stamp a message with the device's own time, which Kafka 3 takes however far ahead it is. */
class FutureTimestampsIT {
    private static final long TEN_YEARS_ON =
            Instant.now().plus(Duration.ofDays(3650)).toEpochMilli();

    @Test
    void aReadingFromTheFutureIsRefusedAndStaysSoOnceItsTimeHasCome(@TempDir Path folder) throws Exception {
        try (Pipeline pipeline = Pipeline.with("orders.enabled=false").start(SENSORS, RECONCILE)) {
            String topic = pipeline.settings().sensors().topic();
            Map<String, String> atStart = pipeline.readings("a,1,5").await().stopWithSavepoint(SENSORS, folder);
            sendStamped(pipeline, topic, TEN_YEARS_ON, "a," + TEN_YEARS_ON / 1000 + ",6");
            pipeline.start(SENSORS, atStart);
            pipeline.readings("a,20,7").await().awaitWatermark("sensors", 17);

            assertThat(pipeline.rows("select reason from dead_letters")).containsExactly("future_time");
            assertThat(pipeline.rows("select to_millis(max(watermark)) from watermarks"))
                    .containsExactly("17999");

            // This is what a reading leaves that was two hours ahead when it was read, and whose time has now come.
            long now = System.currentTimeMillis();
            pipeline.stop(SENSORS);
            pipeline.execute(
                    "insert into future_messages select generation, 0, 3, read_at - interval '2 hours' from future_messages");
            sendStamped(pipeline, topic, now, "a," + now / 1000 + ",8");
            pipeline.start(SENSORS, atStart);

            assertThat(pipeline.await().rows("select reason from dead_letters"))
                    .containsExactly("future_time", "future_time");
            assertThat(pipeline.rows("select temperature from sensor_latest")).containsExactly("7");
            pipeline.cli("verify").verifiedRows();
        }
    }

    /** The wide {@code max-future} lets the records in, as release 0.2.0 did. */
    @Test
    @Tag("ci")
    void verifyGoesOnCheckingAfterKafkaHasRemovedAStoredRecordFromTheFuture() throws Exception {
        try (Pipeline pipeline = Pipeline.with("max-future=36500d", "orders.payments.enabled=false")
                .start(Job.values())) {
            String orders = pipeline.topic(StreamDeclaration.ORDERS);
            pipeline.readings("a,1,5", "a," + TEN_YEARS_ON / 1000 + ",6", "a,20,7")
                    .send(orders, "{'order_id':1,'ts':" + TEN_YEARS_ON + "}", "{'order_id':2,'ts':10}")
                    .await()
                    .readings("a,21,8", "a,40,9")
                    .send(orders, "{'order_id':3,'ts':10}")
                    .send(pipeline.topic(StreamDeclaration.LINES), "{'order_id':2,'line_id':1,'ts':10}")
                    .await();
            pipeline.trim(pipeline.settings().sensors().topic(), 3);
            pipeline.trim(orders, 2);
            List.of(SENSORS, ORDERS).forEach(pipeline::stop);
            pipeline.set("max-future=").start(SENSORS, ORDERS).await();
            String all =
                    "select (select sum(readings) from sensor_windows), (select sum(min_temperature) from sensor_windows), "
                            + "(select count(order_time) from dwd_order_detail_outer where user_id is null)";
            List<String> right = pipeline.rows(all);
            assertThat(pipeline.cli("verify").verifiedRows().out()).containsPattern("sensor_windows +1 +0 +0 +3");

            pipeline.execute("""
                    update sensor_windows set min_temperature = -99 where min_temperature = 9;
                    update ods_orders_rows set user_id = 'wrong' where order_id = '3'""");

            assertThat(pipeline.cli("verify").exits(1).out())
                    .contains("has min -99", "ods_orders: order_id 3 is wrong in user_id");
            pipeline.cli("verify", "--repair", "--accept-loss").ok();
            assertThat(pipeline.rows(all)).isEqualTo(right);
        }
    }

    private static void sendStamped(Pipeline pipeline, String topic, long timestamp, String message) throws Exception {
        ConfigEntry noLimit = new ConfigEntry("message.timestamp.after.max.ms", Long.toString(Long.MAX_VALUE));
        try (Admin admin = pipeline.admin();
                KafkaProducer<byte[], byte[]> producer = new KafkaProducer<>(
                        pipeline.settings().kafka().producer(), new ByteArraySerializer(), new ByteArraySerializer())) {
            admin.incrementalAlterConfigs(Map.of(
                            new ConfigResource(ConfigResource.Type.TOPIC, topic),
                            List.of(new AlterConfigOp(noLimit, AlterConfigOp.OpType.SET))))
                    .all()
                    .get();
            // The broker refuses the message until it has applied the topic's new limit.
            Pipeline.eventually().ignoreExceptions().until(() -> producer.send(
                            new ProducerRecord<>(topic, 0, timestamp, null, message.getBytes(UTF_8)))
                    .get()
                    .hasOffset());
        }
    }
}
