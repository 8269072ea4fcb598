package io.lowwater.cli;

import static io.lowwater.Job.RECONCILE;
import static io.lowwater.Job.SENSORS;
import static io.lowwater.cli.testing.Wording.wording;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.Job;
import io.lowwater.cli.testing.Orders;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.cli.testing.Readings;
import io.lowwater.config.JoinSettings;
import io.lowwater.config.StreamDeclaration;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class VerifyIT {
    @Test
    @Tag("ci")
    void aRowChangedDeletedOrAddedByHandIsNamedAndRepaired() {
        try (Pipeline pipeline =
                Pipeline.with("kafka.partitions=2", "orders.format=maxwell").start(Job.values())) {
            Readings readings = new Readings(pipeline, 1);
            Orders orders = new Orders(pipeline, 1);
            readings.send(10_000);
            orders.send(500);
            pipeline.await().awaitWatermark("sensors", 1_714_521_700);
            String order =
                    pipeline.rows("select min(order_id) from dwd_order_detail").get(0);
            String paid = pipeline.rows("select min(order_id) from dwd_payment").get(0);
            String window = " where sensor_id = 's0' and window_start = '2024-05-01T00:00:15Z'";
            List<List<String>> damages = List.of(
                    List.of(
                            "update sensor_windows set min_temperature = -99" + window,
                            "s0 from 2024-05-01T00:00:15.000Z has min -99"),
                    List.of("delete from sensor_windows" + window, "s0 from 2024-05-01T00:00:15.000Z is missing"),
                    List.of("""
                            insert into sensor_windows (sensor_id, window_start, window_end, min_temperature, min_at,
                                                        max_temperature, readings)
                            values ('ghost', now(), now(), 1, now(), 1, 1)""", "ghost from"),
                    List.of(
                            "update ods_lines_rows set amount = amount + 1 where order_id = '" + order + "'",
                            "ods_lines: order_id " + order),
                    List.of(
                            "delete from ods_orders_rows where order_id = '" + paid + "'",
                            "order_id " + paid + " is missing"),
                    List.of(
                            "insert into ods_payments_rows (order_id, payment_id, row_key, ts) values ('ghost', 'p', 'ghost', now())",
                            "order_id ghost, payment_id p is surplus"),
                    List.of("delete from dead_letters", "is missing"));
            for (List<String> damage : damages) {
                pipeline.execute(damage.get(0));
                assertThat(pipeline.cli("verify").exits(1).out()).contains(damage.get(1));
                assertThat(pipeline.cli("verify", "--repair").ok().out()).contains(damage.get(1), "Repaired");
                readings.assertStored();
                orders.assertStored();
            }
            readings.send(3000);
            orders.send(200);
            pipeline.await().cli("verify").verifiedRows();
            readings.assertStored();
            orders.assertStored();
        }
    }

    @Test
    @Tag("ci")
    void trafficThatKeepsComingCausesNoFalseDifference() {
        try (Pipeline pipeline =
                Pipeline.with("kafka.partitions=2", "orders.format=maxwell").start(Job.values())) {
            Readings readings = new Readings(pipeline, 2);
            Orders orders = new Orders(pipeline, 2);
            // Rows that the traffic is still changing are not checked, so some must be stored before it starts.
            readings.send(3000);
            orders.send(500);
            pipeline.await();
            AtomicBoolean done = new AtomicBoolean();
            CompletableFuture<Void> traffic = CompletableFuture.runAsync(() -> {
                while (!done.get()) {
                    readings.send(10);
                    orders.send(2);
                    pipeline.flush();
                }
            });
            try {
                for (int i = 0; i < 3; i++) {
                    assertThat(pipeline.cli("verify", "--repair").verifiedRows().out())
                            .containsPattern("sensor_windows +[1-9]")
                            .containsPattern("dwd_order_detail\\w* +[1-9]")
                            .containsPattern("dwd_payment\\w* +[1-9]");
                }
            } finally {
                done.set(true);
                traffic.join();
            }
        }
    }

    @Test
    void repairBringsInWhatTheSettingsNowAcceptButLeavesWhatTheJobHolds() {
        try (Pipeline pipeline = Pipeline.ofSensors("sensors.valid.min=0").start(SENSORS, RECONCILE)) {
            pipeline.readings("a,1,-5", "a,2,3", "a,1000,-7")
                    .await()
                    .readings("a,1001,1")
                    .await();
            pipeline.awaitWatermark("sensors", 998).set("sensors.valid.min=");

            assertThat(pipeline.cli("verify", "--repair").exits(1).out()).contains("1 window", "try again later");
            assertThat(pipeline.rows("select min_temperature from sensor_windows order by window_start"))
                    .containsExactly("-5", "1");

            pipeline.readings("a,2000,1")
                    .await()
                    .awaitWatermark("sensors", 1997)
                    .cli("verify", "--repair")
                    .ok();
            assertThat(pipeline.rows("select min_temperature from sensor_windows order by window_start"))
                    .containsExactly("-5", "-7", "1");
            assertThat(pipeline.rows("select from dead_letters")).isEmpty();
        }
    }

    @Test
    void whatKafkaHasRemovedIsNeitherCheckedNorRepaired() throws Exception {
        try (Pipeline pipeline = Pipeline.ofSensors().start(SENSORS, RECONCILE);
                Admin admin = pipeline.admin()) {
            pipeline.readings("a,1,5", "a,20,6")
                    .await()
                    .readings("a,2,7", "a,100,8", "a,1000,9")
                    .await();
            TopicPartition partition =
                    new TopicPartition(pipeline.settings().sensors().topic(), 0);
            admin.deleteRecords(Map.of(partition, RecordsToDelete.beforeOffset(2)))
                    .all()
                    .get();
            pipeline.awaitWatermark("sensors", 997)
                    .execute("update sensor_windows set readings = 9 where min_temperature = 8");

            assertThat(pipeline.cli("verify", "--to=60").exits(1).out())
                    .contains("cannot be checked", "none of the 4 stored rows")
                    .doesNotContain(wording("No differences"));
            assertThat(pipeline.cli("verify", "--repair").ok().out())
                    .contains(
                            "1970-01-01T00:00:20Z cannot be checked",
                            "Repaired 1 of 1",
                            "2 stored rows were not compared");
            assertThat(pipeline.rows("select readings from sensor_windows order by window_start"))
                    .containsExactly("2", "1", "1", "1");
        }
    }

    @Test
    void settingsThatMakeMoreRecordsOfTheSameMessagesDoNotHideWhatKafkaHasRemoved() throws Exception {
        try (Pipeline pipeline = Pipeline.ofSensors()) {
            String reading = "{'sensor_id':'a','ts':%d,'temperature':5,'humidity':140}";
            pipeline.readings(reading.formatted(1), reading.formatted(2), reading.formatted(3))
                    .start(SENSORS, RECONCILE);
            pipeline.readings("b,1000,1")
                    .await()
                    .awaitWatermark("sensors", 997)
                    .trim(pipeline.settings().sensors().topic(), 1);
            pipeline.set("sensors.measures.temperature.field=temperature", "sensors.measures.humidity.valid.max=100");

            assertThat(pipeline.cli("verify", "--repair").out()).contains("cannot be checked");
            assertThat(pipeline.rows("select readings from sensor_windows where sensor_id = 'a'"))
                    .containsExactly("3");
        }
    }

    @Test
    void aRelationWithInputOfWhichNoRowCanBeComparedIsNoSuccess() throws Exception {
        try (Pipeline pipeline = Pipeline.with("orders.payments.enabled=false").start(Job.values())) {
            String topic = pipeline.settings().sensors().topic();
            pipeline.readings("a,20,5", "a,21,6")
                    .send(pipeline.topic(StreamDeclaration.ORDERS), "{'order_id':1,'ts':10}")
                    .await()
                    .trim(topic, 1);

            assertThat(pipeline.cli("verify").exits(1).out())
                    .contains("Only partly verified", "No stored row of sensor_windows could be compared")
                    .doesNotContain(wording("No differences"));

            // Sensors that have gone quiet for longer than Kafka keeps their readings leave nothing to compare with.
            pipeline.trim(topic, 2);
            pipeline.cli("verify").verifiedRows();
        }
    }

    @Test
    void recordsThatNoJobReadsAreNoSuccess() {
        try (Pipeline pipeline = Pipeline.ofSensors().readings("a,1,5")) {
            assertThat(pipeline.cli("verify").exits(1).out()).contains("The sensors job is not running");
        }
    }

    @Test
    void aReplayUnderOtherSettingsIsFoundWrongAndNotBlamedOnRetention(@TempDir Path folder) {
        try (Pipeline pipeline = Pipeline.ofSensors("sensors.valid.max=10").start(SENSORS, RECONCILE)) {
            Map<String, String> older = pipeline.stopWithSavepoint(SENSORS, folder);
            pipeline.readings("a,1,5", "a,2,50", "a,3,60")
                    .start(SENSORS)
                    .await()
                    .stop(SENSORS);
            pipeline.set("sensors.valid.max=").start(SENSORS, older);
            pipeline.readings("a,1000,1").await().execute("update sensor_windows set min_temperature = -99");
            assertThat(pipeline.rows("select accepted, refused from source_progress where generation = 1"))
                    .containsExactly("4 0");
            assertThat(pipeline.cli("verify").exits(1).out())
                    .contains("has min -99")
                    .doesNotContain(wording("Kafka has removed"));
        }
    }

    @Test
    void aWrongSurplusOrMissingMessageOnADwdTopicIsNamedAndRepaired() {
        try (Pipeline pipeline = Pipeline.ofOrders("orders.join-type=full").start(Job.ORDERS, RECONCILE)) {
            Orders orders = new Orders(pipeline, 3);
            orders.send(300);
            orders.passIntervals();
            JoinSettings join = pipeline.settings().dwd().join("lines");
            Orders.assertPublished(pipeline.await(), join);
            pipeline.cli("verify").verifiedRows();
            String[] last = pipeline.messages(join.topic()).stream()
                    .filter(message -> message[1] != null && !message[0].contains("none"))
                    .reduce((a, b) -> b)
                    .orElseThrow();
            String[][] damages = {
                {last[0], last[1].replace("\"amount\":", "\"amount\":1"), "is not the stored row"},
                {last[0], null, "is missing"},
                {last[0].replace("\"}", "x\"}"), last[1], "is surplus"}
            };
            for (String[] damage : damages) {
                pipeline.send(join.topic(), 0, damage[0], damage[1] == null ? null : damage[1].getBytes(UTF_8));
                pipeline.flush();
                assertThat(pipeline.cli("verify").exits(1).out()).contains(damage[2], "1 difference");
                pipeline.cli("verify", "--repair").ok();
                Orders.assertPublished(pipeline, join);
            }
        }
    }
}
