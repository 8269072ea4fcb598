package io.lowwater.cli;

import static io.lowwater.Job.RECONCILE;
import static io.lowwater.Job.SENSORS;
import static io.lowwater.cli.testing.Pipeline.eventually;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lowwater.Job;
import io.lowwater.cli.testing.Cli;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.cli.testing.Readings;
import io.lowwater.config.StreamDeclaration;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SensorsIT {
    private static final String WINDOWS =
            "select to_millis(window_start) / 1000, min_temperature, readings, status from sensor_windows order by 1";

    @Test
    void aReadingPastTheAllowedLatenessTakesTheLateTopicAndCorrectsItsWindow() throws Exception {
        List<String> lines = Files.readAllLines(Cli.ROOT.resolve("examples/late-readings.csv"));
        try (Pipeline pipeline = Pipeline.ofSensors().start(SENSORS, RECONCILE)) {
            pipeline.readings(lines.subList(0, 10).toArray(String[]::new)).awaitWatermark("sensors", 1547718269);
            assertThat(pipeline.await().rows(WINDOWS)).contains("1547718195 31.9 5 closed");

            pipeline.readings(lines.get(10)).await();

            assertThat(pipeline.rows(WINDOWS))
                    .containsExactly(
                            "1547718195 30.6 6 reconciled", "1547718210 31 3 closed", "1547718270 33.5 2 open");
            List<String[]> late =
                    pipeline.messages(pipeline.settings().sensors().lateTopic());
            assertThat(late).hasSize(1);
            assertThat(late.get(0)[0]).isEqualTo("sensor_1");
            assertThat(late.get(0)[1]).contains("\"temperature\":30.6", "\"offset\":10");

            pipeline.send(pipeline.settings().sensors().lateTopic(), late.get(0)[1])
                    .await();
            assertThat(pipeline.rows(WINDOWS)).contains("1547718195 30.6 6 reconciled");
            assertThat(pipeline.rows("select temperature from late_readings")).containsExactly("30.6");
            assertThat(pipeline.cli("show", "sensor_1").ok().out()).contains("reconciled * 1 late", "1 late reading:");
        }
    }

    @ParameterizedTest(name = "seed {0}: size {1}, slide {2}, offset {3}, lateness {4}")
    @CsvSource({"1, 15s, 15s, 0s, 1min", "2, 1min, 5s, 2s, 10s", "3, 10s, 4s, -1s, 0s"})
    void disorderedAndLateReadingsGiveTheBatchAnswer(
            long seed, String size, String slide, String offset, String lateness) {
        try (Pipeline pipeline = Pipeline.ofSensors(
                "kafka.partitions=3",
                "sensors.window.size=" + size,
                "sensors.window.slide=" + slide,
                "sensors.window.offset=" + offset,
                "sensors.allowed-lateness=" + lateness)) {
            pipeline.start(RECONCILE).start(SENSORS, Map.of("parallelism.default", "2"));
            Readings readings = new Readings(pipeline, seed);
            for (int round = 0; round < 4; round++) {
                readings.send(4000);
                pipeline.await();
            }
            readings.assertStored();
            assertThat(pipeline.rows("select from sensor_windows where status = 'reconciled'"))
                    .isNotEmpty();
            pipeline.cli("verify").verifiedRows();
        }
    }

    @Test
    void poisonBecomesDeadLettersAndTheJobGoesOn() {
        try (Pipeline pipeline = Pipeline.ofSensors("sensors.valid.min=-100").start(SENSORS, RECONCILE)) {
            String topic = pipeline.settings().sensors().topic();
            pipeline.readings(
                    "{'sensor_id':'a\\u0000','ts':1,'temperature':1}",
                    "{'sensor_id':'\\ud800','ts':1,'temperature':1}",
                    "x".repeat(5000) + ",1,1",
                    "a,1,NaN",
                    "a,1,1e999",
                    "a,+300000-01-01T00:00:00Z,1",
                    "a,1,-127",
                    "a," + (System.currentTimeMillis() / 1000 + 86_400) + ",1");
            pipeline.send(topic, 0, null, "a\377\0,1,1".getBytes(ISO_8859_1));
            pipeline.send(topic, 0, null, null);
            pipeline.readings("'); drop table window_rows; --,1,5", "b,2,6").await();

            assertThat(pipeline.rows("select reason from dead_letters order by kafka_offset"))
                    .containsExactly(
                            "bad_text",
                            "bad_text",
                            "too_large",
                            "bad_number",
                            "bad_number",
                            "bad_time",
                            "out_of_range",
                            "future_time",
                            "bad_text");
            assertThat(pipeline.rows("select encode(payload, 'hex') from dead_letters where kafka_offset = 8"))
                    .containsExactly("61ff002c312c31");
            assertThat(pipeline.rows("select status from sensor_windows")).containsExactly("open", "open");
            assertThat(pipeline.cli("verify").verifiedRows().out())
                    .contains("12 records read = 2 in results + 9 dead letters + 1 skipped");
        }
    }

    @Test
    void idlePartitionsAndTasksWithoutOneStallNothing() {
        try (Pipeline pipeline = Pipeline.ofSensors("kafka.partitions=3", "idle-timeout=500ms")) {
            pipeline.readings("a,1,5", "a,100,6");
            pipeline.start(SENSORS, Map.of("parallelism.default", "4"));
            eventually().untilAsserted(() -> assertThat(pipeline.rows(WINDOWS))
                    .containsExactly("0 5 1 closed", "90 6 1 open"));
        }
    }

    @Test
    void oneMarkerMovesTimeForEveryPartition() {
        try (Pipeline pipeline = Pipeline.ofSensors(
                        "kafka.partitions=2", "sensors.watermark.mode=punctuated", "sensors.watermark.markers=clock")
                .start(SENSORS, RECONCILE)) {
            pipeline.readings("a,1,5", "a,1000,6").await();
            assertThat(pipeline.rows(WINDOWS)).containsExactly("0 5 1 open", "990 6 1 open");

            pipeline.send(pipeline.settings().sensors().topic(), 1, null, "clock,100,0".getBytes(UTF_8));
            pipeline.await().awaitWatermark("sensors", 97).readings("a,2,4").await();

            assertThat(pipeline.rows(WINDOWS)).containsExactly("0 4 2 reconciled", "90 0 1 open", "990 6 1 open");
        }
    }

    @Test
    void noWatermarkPassesTheWallClock() {
        try (Pipeline pipeline = Pipeline.ofSensors().start(SENSORS, RECONCILE)) {
            long now = System.currentTimeMillis();
            pipeline.readings("a," + (now / 1000 + 1800) + ",1").awaitWatermark("sensors", now / 1000 - 3);
            assertThat(pipeline.rows("select watermark < now() from watermarks"))
                    .containsExactly("t");
        }
    }

    @ParameterizedTest
    @CsvSource({"ingestion", "processing"})
    void otherKindsOfTimeIgnoreTheReadingsOwnAndWriteTheLastWindow(String time) {
        try (Pipeline pipeline = Pipeline.ofSensors("sensors.time=" + time, "sensors.window.size=1d")
                .start(SENSORS, RECONCILE)) {
            pipeline.readings("a,1,5", "{'sensor_id':'a','temperature':3}").await();
            assertThat(
                            pipeline.rows(
                                    "select min(min_temperature), sum(readings) from sensor_windows where min_at > now() - interval '1 hour'"))
                    .containsExactly("3 2");
            Cli verify = pipeline.cli("verify");
            if (time.equals("processing")) {
                assertThat(verify.exits(1).out()).contains("processing time cannot be checked", "Nothing is verified");
            } else {
                verify.verifiedRows();
            }
        }
    }

    @Test
    void anotherWindowShapeIsRefusedOnceRowsAreStored() {
        try (Pipeline pipeline = Pipeline.ofSensors().start(SENSORS, RECONCILE)) {
            pipeline.readings("a,1,5").await().stop(SENSORS);
            assertThatThrownBy(() -> pipeline.set("sensors.window.size=1min").start(SENSORS))
                    .hasMessageContainingAll("sensors.window.size is 1min", "15s", "postgres.schema");
        }
    }

    @Test
    void twoPipelinesCanShareTheirTopics() {
        try (Pipeline first = Pipeline.ofSensors().start(SENSORS, RECONCILE);
                Pipeline second = Pipeline.ofSensors(
                                "sensors.window.size=1min",
                                "sensors.topic=" + first.settings().sensors().topic(),
                                "sensors.late-topic="
                                        + first.settings().sensors().lateTopic())
                        .start(SENSORS, RECONCILE)) {
            first.readings("a,1,5", "a,1000,6").awaitWatermark("sensors", 997);
            second.awaitWatermark("sensors", 997).readings("a,20,4").await();

            assertThat(first.await().rows(WINDOWS))
                    .containsExactly("0 5 1 closed", "15 4 1 reconciled", "990 6 1 open");
            assertThat(second.rows(WINDOWS)).containsExactly("0 4 2 reconciled", "960 6 1 open");
        }
    }

    @Test
    void startLatestLeavesOutWhatCameBeforeButNothingOfAStreamThatIsAddedLater() {
        try (Pipeline pipeline = Pipeline.with("start=latest", "orders.enabled=false")) {
            pipeline.readings("a,1,5")
                    .start(SENSORS, RECONCILE)
                    .readings("a,2,6")
                    .await();
            assertThat(pipeline.rows(WINDOWS)).containsExactly("0 6 1 open");

            assertThat(pipeline.set("orders.enabled=true").cli("init").ok().out())
                    .contains("is read from its beginning");
            pipeline.send(pipeline.topic(StreamDeclaration.ORDERS), "{'order_id':1,'ts':1714521600}")
                    .stop(RECONCILE);
            assertThat(pipeline.start(Job.ORDERS, RECONCILE).await().rows("select order_id from dwd_payment_outer"))
                    .containsExactly("1");
            pipeline.cli("verify").verifiedRows();
        }
    }
}
