package io.lowwater.cli;

import static io.lowwater.Job.ORDERS;
import static io.lowwater.Job.RECONCILE;
import static io.lowwater.Job.SENSORS;
import static io.lowwater.cli.testing.Pipeline.eventually;
import static io.lowwater.cli.testing.Wording.wording;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.cli.stack.ChildProcess;
import io.lowwater.cli.stack.LocalPostgres;
import io.lowwater.cli.stack.PostgresBinaries;
import io.lowwater.cli.support.Ports;
import io.lowwater.cli.testing.Cli;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.cli.testing.Services;
import io.lowwater.config.StreamDeclaration;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.Sql;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** What {@code status} and {@code show} say must be true, and name the cause. */
class DiagnosisIT {
    @Test
    void mostlyRefusedInputIsUnhealthyUntilGoodInputHasFollowed() {
        try (Pipeline pipeline = Pipeline.with().start(SENSORS, RECONCILE)) {
            pipeline.readings("a,1,5")
                    .readings(times(2000, "{'sensor_id':'b','ts':1,'temp':5}"))
                    .await();
            assertThat(pipeline.cli("status").exits(1).out())
                    .contains("% of the recent records of", "most as missing_field (no field temperature");
            pipeline.readings(times(1500, "a,2,5")).await().cli("status").ok();
        }
    }

    @Test
    void aSecondGatewayAndAnUptimeAreDeadLettersThatStatusAndVerifyKnow() {
        try (Pipeline pipeline = Pipeline.ofSensors("sensors.epoch-unit=auto", "sensors.measures.temperature.field=t")
                .start(SENSORS, RECONCILE)) {
            pipeline.readings(times(10, "{'sensor_id':'a','ts':1777881600,'t':4.5}"))
                    .readings(
                            "{'sensor_id':'a','ts':1,'t':4.7}",
                            "{'sensor_id':'a','ts':1.43,'t':4.7}",
                            "{'sensor_id':'a'}")
                    .readings(times(2, "{'dev':'mq0','time':1777881600,'temp_c':15}"))
                    .await();
            assertThat(pipeline.cli("status").exits(1).out())
                    .contains(
                            "Dead letters: 2 bad_time, 2 unknown_shape.",
                            "Unhealthy: 2 recent records",
                            "neither the id sensor_id nor");
            assertThat(pipeline.cli("verify").verifiedRows().out())
                    .contains("15 records read = 10 in results + 4 dead letters + 1 skipped");

            pipeline.stop(SENSORS);
            pipeline.set("sensors.filter=sensor_id=*")
                    .start(SENSORS)
                    .cli("verify", "--repair")
                    .ok();
            pipeline.cli("status").ok();

            // The readings from before a wrong filter must not hide that it skips all.
            pipeline.stop(SENSORS);
            pipeline.set("sensors.filter=sensor_id=b")
                    .start(SENSORS)
                    .readings(times(20, "{'sensor_id':'a','ts':1777881700,'t':4.5}"))
                    .await();
            assertThat(pipeline.cli("status").exits(1).out()).contains("were skipped", "sensors.filter");
        }
    }

    @Test
    void eachLateRecordCountsOnceHoweverManyJoinsAndReplaysSendItToTheLateTopic(@TempDir Path folder) {
        try (Pipeline pipeline = Pipeline.with().start(ORDERS, RECONCILE, SENSORS)) {
            pipeline.readings("a,1000,5", "b,1000,5", "c,1000,5")
                    .send(pipeline.topic(StreamDeclaration.ORDERS), "{'order_id':1,'ts':1000}")
                    .send(pipeline.topic(StreamDeclaration.LINES), "{'order_id':1,'line_id':1,'ts':1000}")
                    .send(pipeline.topic(StreamDeclaration.PAYMENTS), "{'order_id':1,'payment_id':1,'ts':1000}");
            List.of("sensors", "lines", "payments").forEach(stage -> pipeline.awaitWatermark(stage, 990));
            // The savepoint holds the watermark, so the replay finds the same readings late.
            Map<String, String> beforeLateReadings = pipeline.stopWithSavepoint(SENSORS, folder);
            pipeline.start(SENSORS, beforeLateReadings);
            pipeline.readings("a,1,5", "a,2,5")
                    .send(pipeline.topic(StreamDeclaration.ORDERS), "{'order_id':2,'ts':1}", "{'order_id':3,'ts':1}")
                    .await()
                    .stop(SENSORS);
            pipeline.start(SENSORS, beforeLateReadings);
            pipeline.readings("a,1001,5").await();

            assertThat(pipeline.rows("select sum(accepted) from source_progress where newest_time is null"))
                    .as("messages on the late topics")
                    .containsExactly("8");
            eventually().untilAsserted(() -> assertThat(
                            pipeline.cli("status", "--json").out())
                    .contains(
                            "\"on_time\":4,\"late\":2,\"reconciled\":2", "\"on_time\":3,\"late\":2,\"reconciled\":2"));
        }
    }

    @Test
    void theVerdictSaysHowOldTheNewestInputIs() {
        try (Pipeline pipeline = Pipeline.ofSensors().start(SENSORS, RECONCILE)) {
            assertThat(pipeline.cli("status").ok().out()).contains("No input has come yet.");
            assertThat(pipeline.readings("a,1,5").await().cli("status").ok().out())
                    .containsPattern("The newest input is [\\d.]+ (s|min \\d+ s) old for sensors\\.");

            pipeline.execute("update source_progress set advanced_at = advanced_at - interval '5 hours'");
            assertThat(pipeline.cli("status").ok().out())
                    .containsPattern("The newest input is 5 h \\d min old for sensors");
            assertThat(pipeline.cli("status", "--json").ok().out())
                    .containsPattern("\"newest_input_age_ms\":18\\d{6},");
        }
    }

    /** It mounts a small file system, and so needs root, as CI has. */
    @Test
    @Tag("ci")
    @EnabledIfSystemProperty(named = "user.name", matches = "root")
    void aFullDiskIsNamedAndTheJobsGoOnOnceThereIsRoom() throws Exception {
        Path disk = Files.createTempDirectory("lowwater-disk");
        Cli.exec(Map.of(), "mount", "-t", "tmpfs", "-o", "size=200m,mode=755", "tmpfs", disk.toString())
                .ok();
        try (PostgresBinaries binaries = PostgresBinaries.find(disk.resolve("postgres"))) {
            LocalPostgres postgres = new LocalPostgres(disk.resolve("postgres"), Ports.any(), binaries);
            Map<String, String> servers = new HashMap<>(Services.settings());
            try (ChildProcess server = postgres.launch()) {
                server.awaitReady(postgres::isReady);
                servers.putAll(postgres.settings());
                try (Pipeline pipeline = new Pipeline(servers).start(SENSORS, RECONCILE)) {
                    pipeline.readings("a,1,5").await().cli("status").ok();
                    Path filler = disk.resolve("filler");
                    Cli.exec(Map.of(), "cp", "/dev/zero", filler.toString()).exits(1);
                    pipeline.readings("bad", "b,2,5");
                    assertThat(pipeline.cli("status").exits(1).out()).contains("Unhealthy: PostgreSQL's disk is full");

                    Files.delete(filler);
                    pipeline.await().cli("verify").verifiedRows();
                    pipeline.cli("status").ok();
                }
            }
        } finally {
            Cli.exec(Map.of(), "umount", "--lazy", disk.toString()).ok();
            Files.delete(disk);
        }
    }

    @Test
    void changeDataOfOtherTablesIsUnhealthyOnlyWhileOursAreMissing() {
        try (Pipeline pipeline = Pipeline.ofOrders("orders.format=maxwell", "orders.cdc.topic=cdc")
                .start(ORDERS, RECONCILE)) {
            String insert = "{'database':'shop','table':'%s','type':'insert','data':{'order_id':1,'line_id':1,'ts':1}}";
            String topic = pipeline.topic(StreamDeclaration.ORDERS);
            pipeline.send(topic, times(50, insert.formatted("order_info"))).await();
            assertThat(pipeline.cli("status").exits(1).out())
                    .contains("were skipped: they are of the tables shop.order_info, but orders.table is orders");
            pipeline.send(topic, insert.formatted("orders"), insert.formatted("order_lines"))
                    .await()
                    .cli("status")
                    .ok();
        }
    }

    @Test
    void aFilterThatKeepsNothingIsUnhealthy() {
        try (Pipeline pipeline = Pipeline.ofOrders("orders.filter=status=paid").start(ORDERS, RECONCILE)) {
            pipeline.send(pipeline.topic(StreamDeclaration.ORDERS), times(20, "{'order_id':1,'ts':1,'status':'PAID'}"))
                    .await();
            assertThat(pipeline.cli("status").exits(1).out()).contains("were skipped: they fail a filter");
            pipeline.send(pipeline.topic(StreamDeclaration.ORDERS), times(100, "{'order_id':1,'ts':1,'status':'paid'}"))
                    .await()
                    .cli("status")
                    .ok();
            pipeline.send(pipeline.topic(StreamDeclaration.ORDERS), times(1000, "{'order_id':1,'ts':1,'state':'paid'}"))
                    .await();
            assertThat(pipeline.cli("status").exits(1).out()).contains("were skipped: they fail a filter");
        }
    }

    @Test
    void paymentsThatRunLaterThanOrdersAreHealthy() {
        try (Pipeline pipeline = Pipeline.ofOrders("idle-timeout=1h").start(ORDERS, RECONCILE)) {
            pipeline.send(pipeline.topic(StreamDeclaration.ORDERS), "{'order_id':1,'ts':100}")
                    .send(pipeline.topic(StreamDeclaration.LINES), "{'order_id':1,'line_id':1,'ts':100}");
            pipeline.send(pipeline.topic(StreamDeclaration.PAYMENTS), "{'order_id':1,'payment_id':1,'ts':900}")
                    .await()
                    .awaitWatermark("payments", 97);
            assertThat(pipeline.cli("status").ok().out()).contains("Healthy");
        }
    }

    @Test
    void aBackfillAndAResetClockAreNamedAndGiveNoAdviceOnLateness() {
        try (Pipeline pipeline = Pipeline.ofSensors().start(SENSORS, RECONCILE)) {
            pipeline.readings("a,2024-05-01,5")
                    .awaitWatermark("sensors", 1_714_521_000)
                    .readings("a,2024-01-01,5", "reset,2000-01-01,5")
                    .await();
            assertThat(pipeline.cli("status").ok().out())
                    .contains(
                            "as far back as 2024-01-01T00:00:00Z",
                            "backfill",
                            "reset sent a reading of 2000-01-01T00:00:00Z",
                            "clock has been reset")
                    .doesNotContain(wording("An allowed lateness"));
        }
    }

    @Test
    void aSlowQueryIsNoUnreachableServer() throws Exception {
        try (Pipeline pipeline = Pipeline.ofSensors("postgres.timeout=4s");
                Connection blocker = Database.connect(pipeline.settings().postgres())) {
            blocker.setAutoCommit(false);
            Sql.update(blocker, "lock table late_readings");
            assertThat(pipeline.cli("status").out()).contains("Some advice is left out", "is not running");
            Sql.update(blocker, "lock table dead_letters");
            assertThat(pipeline.cli("status").exits(1).out())
                    .contains("did not answer a query within postgres.timeout")
                    .doesNotContain(wording("database is down"), wording("cannot reach"));
        }
    }

    @Test
    void aFullHeapIsNamed() {
        try (Pipeline pipeline = Pipeline.ofSensors().start(SENSORS)) {
            pipeline.readings("a,1,5").await().stop(SENSORS);
            assertThat(pipeline.rows("select heap_share between 0 and 0.85 from source_progress where generation = 1"))
                    .containsExactly("t");
            eventually().untilAsserted(() -> {
                pipeline.execute("update source_progress set heap_share = 0.97 where generation = 1");
                assertThat(pipeline.cli("status").exits(1).out()).contains("Its heap was 97% full");
            });
        }
    }

    @Test
    void showSaysWhyASensorIsMissing() {
        try (Pipeline pipeline = Pipeline.ofSensors("sensors.valid.max=100").start(SENSORS, RECONCILE)) {
            pipeline.send(pipeline.settings().sensors().topic(), 0, "garbled", "{oops".getBytes(UTF_8));
            pipeline.readings("hot,1,850", "{'sensor_id':'a','ts':'noon','temperature':1}", "a,1,5")
                    .await();
            assertThat(pipeline.cli("show", "hot").exits(1).err())
                    .contains("dead_letters has 1 record of it", "out_of_range: temperature is 850.0");
            assertThat(pipeline.cli("show", "garbled").exits(1).err()).contains("malformed");
            assertThat(pipeline.cli("show", "a").ok().out()).contains("bad_time: ts is 'noon'");
        }
    }

    private static String[] times(int count, String message) {
        return Collections.nCopies(count, message).toArray(String[]::new);
    }
}
