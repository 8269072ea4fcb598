package io.lowwater.cli;

import static io.lowwater.cli.testing.Wording.wording;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.Job;
import io.lowwater.cli.testing.Cli;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.cli.testing.Readings;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Several measures, repeats and withdrawals, through Kafka and the jobs into PostgreSQL. */
class MeasuresIT {
    private static final String TEMPERATURE = "sensors.measures.temperature.field=temperature";
    private static final String HUMIDITY = "sensors.measures.humidity.field=humidity";
    private static final String WINDOWS =
            "select measure, to_millis(window_start) / 1000, min_value, max_value, readings from measure_windows where sensor_id = 'a' order by 1, 2";

    private static String reading(int second, String values) {
        return "{'sensor_id':'a','ts':" + second + "," + values + "}";
    }

    /** Expires every window of the first quarter of an hour. */
    private static void moveOn(Pipeline pipeline) {
        pipeline.readings("{'sensor_id':'clock','ts':1000,'temperature':0}")
                .awaitWatermark("sensors", 990)
                .await();
    }

    @ParameterizedTest
    @ValueSource(longs = {0, 2, 4, 5})
    @Tag("ci")
    void randomMeasuresRepeatsAndWithdrawalsGiveTheBatchAnswer(long seed, @TempDir Path folder) {
        Random random = new Random(new SplittableRandom(seed).nextLong());
        List<String> measures = new ArrayList<>(List.of("temperature", "humidity", "CO2", "null", "soil-moisture"));
        Collections.shuffle(measures, random);
        boolean keeps = seed % 3 > 0;
        List<String> settings = new ArrayList<>(List.of(
                "kafka.partitions=3",
                "idle-timeout=500ms",
                "sensors.window.offset=" + random.nextInt(5) + "s",
                "sensors.window.slide=" + (seed < 3 ? "15s" : "4s"),
                "sensors.keep-readings=" + keeps,
                "sensors.duplicates=" + (seed % 3 == 2 ? "drop" : "count")));
        measures.subList(0, 2 + random.nextInt(3))
                .forEach(measure -> settings.add("sensors.measures." + measure + ".field=" + measure));
        try (Pipeline pipeline =
                Pipeline.ofSensors(settings.toArray(String[]::new)).start(Job.SENSORS, Job.RECONCILE)) {
            Readings readings = new Readings(pipeline, seed);
            for (int step = 0; step < 6; step++) {
                readings.send(1500);
                if (keeps) {
                    readings.withdraw();
                }
                if (step == 1) {
                    Map<String, String> saved =
                            new HashMap<>(pipeline.awaitStored(Job.SENSORS).stopWithSavepoint(Job.SENSORS, folder));
                    saved.put("parallelism.default", "2");
                    pipeline.start(Job.SENSORS, saved);
                } else if (step == 3) {
                    pipeline.stop(Job.SENSORS);
                    pipeline.start(Job.SENSORS);
                }
            }
            pipeline.await();
            readings.assertStored();
            pipeline.cli("verify").verifiedRows();
        }
    }

    @Test
    void aBadValueCostsOnlyItselfAndALateReadingCorrectsEveryMeasure() {
        try (Pipeline pipeline = Pipeline.ofSensors(TEMPERATURE, HUMIDITY, "sensors.measures.humidity.valid.max=100")
                .start(Job.SENSORS, Job.RECONCILE)) {
            pipeline.readings(
                    reading(1, "'temperature':5,'humidity':140"),
                    reading(2, "'humidity':40"),
                    reading(3, "'rssi':-70"));
            moveOn(pipeline);
            pipeline.readings(reading(4, "'temperature':3,'humidity':30"), reading(20, "'humidity':35"))
                    .await();

            assertThat(pipeline.rows(WINDOWS))
                    .containsExactly("humidity 0 30 40 2", "humidity 15 35 35 1", "temperature 0 3 5 2");
            assertThat(pipeline.rows("select distinct status from measure_windows where sensor_id = 'a'"))
                    .containsExactly("reconciled");
            assertThat(pipeline.rows("select readings from sensor_windows where sensor_id = 'a'"))
                    .containsExactly("2");
            assertThat(pipeline.rows("select temperature from sensor_latest where sensor_id = 'a'"))
                    .containsExactly("3");
            assertThat(pipeline.rows("select detail from dead_letters"))
                    .containsExactly("humidity is 140.0, above sensors.measures.humidity.valid.max (100.0)");
            assertThat(pipeline.cli("show", "a", "--measure=humidity").ok().out())
                    .contains("a: humidity from minimum to maximum", "2 late readings", "35.0")
                    .doesNotContain(wording("choose one"));
            assertThat(pipeline.cli("show", "a").ok().out())
                    .contains("has the measures humidity, temperature; choose one with --measure");
            assertThat(pipeline.cli("show", "a", "--measure=wind").exits(1).err())
                    .contains("it has humidity, temperature");
            pipeline.cli("verify").verifiedRows();
            assertThat(pipeline.set("sensors.measures.wind.field=wnd")
                            .cli("status")
                            .out())
                    .contains("check sensors.measures.wind.field")
                    .doesNotContain("humidity.field");
        }
    }

    @Test
    void repairFillsInThePastOfAnAddedMeasureAndSparesOneThatIsNoLongerNamed(@TempDir Path folder) {
        try (Pipeline pipeline = Pipeline.ofSensors().start(Job.SENSORS, Job.RECONCILE)) {
            pipeline.readings(reading(1, "'temperature':5,'humidity':50"), reading(20, "'humidity':45"))
                    .await();
            Map<String, String> saved = pipeline.stopWithSavepoint(Job.SENSORS, folder);
            pipeline.set(TEMPERATURE, HUMIDITY).start(Job.SENSORS, saved);
            pipeline.readings(reading(2, "'temperature':4,'humidity':60"));
            moveOn(pipeline);

            assertThat(pipeline.cli("verify").exits(1).out()).contains("humidity is missing");
            pipeline.cli("verify", "--repair").ok();
            assertThat(pipeline.rows(WINDOWS))
                    .containsExactly("humidity 0 50 60 2", "humidity 15 45 45 1", "temperature 0 4 5 2");
            assertThat(pipeline.rows("select from dead_letters")).isEmpty();
            pipeline.cli("verify").verifiedRows();

            pipeline.set("sensors.measures.humidity.field=")
                    .execute(
                            "update window_rows set min_temperature = 0, max_temperature = 9, readings = 7 where sensor_id = 'a'");
            assertThat(pipeline.cli("verify", "--repair").ok().out()).contains("Windows of humidity are stored");
            assertThat(pipeline.rows(WINDOWS))
                    .containsExactly("humidity 0 50 60 2", "humidity 15 45 45 1", "temperature 0 4 5 2");
        }
    }

    @Test
    void aWithdrawalOutlastsAReplayAndARepairAndCanBeUndone(@TempDir Path folder) {
        try (Pipeline pipeline =
                Pipeline.ofSensors("sensors.keep-readings=true").start(Job.SENSORS, Job.RECONCILE)) {
            Map<String, String> atStart = pipeline.readings("b,1,1").await().stopWithSavepoint(Job.SENSORS, folder);
            pipeline.start(Job.SENSORS, atStart);
            pipeline.readings("a,1,4", "a,10,85", "a,16,85", "a,31,5").await();
            String[] range = {"withdraw", "readings", "a", "--from=10", "--to=30"};

            assertThat(withdraw(pipeline, range, "--dry-run").ok().out()).startsWith("Would withdraw 2 values");
            assertThat(pipeline.rows(WINDOWS)).hasSize(3);
            assertThat(withdraw(pipeline, range, "--reason=a loose probe").ok().out())
                    .startsWith("Withdrew 2 values");
            assertThat(pipeline.rows(WINDOWS)).containsExactly("temperature 0 4 4 1", "temperature 30 5 5 1");

            pipeline.stop(Job.SENSORS);
            pipeline.start(Job.SENSORS, atStart);
            moveOn(pipeline);
            pipeline.readings("a,17,85", "a,2,3")
                    .await()
                    .cli("verify", "--repair")
                    .verifiedRows();
            assertThat(pipeline.rows(WINDOWS)).containsExactly("temperature 0 3 4 2", "temperature 30 5 5 1");
            assertThat(pipeline.rows("select value from sensor_readings where sensor_id = 'a' order by ts"))
                    .containsExactly("4", "3", "5");
            assertThat(pipeline.cli("show", "a").ok().out()).contains("a loose probe");

            assertThat(withdraw(pipeline, range, "--undo").ok().out()).startsWith("Brought back 3 values");
            assertThat(pipeline.rows(WINDOWS))
                    .containsExactly("temperature 0 3 85 3", "temperature 15 85 85 2", "temperature 30 5 5 1");
            assertThat(withdraw(pipeline, range, "--undo").exits(1).err()).contains("no withdrawal");
            assertThat(pipeline.cli("export", "withdrawals").ok().out()).contains("a loose probe");
            pipeline.cli("verify").verifiedRows();
        }
    }

    @Test
    void aRunningPipelineBeginsToKeepReadingsAndRepairFillsInItsPast(@TempDir Path folder) {
        try (Pipeline pipeline = Pipeline.ofSensors().start(Job.SENSORS, Job.RECONCILE)) {
            pipeline.readings("a,1,4", "a,1,4", "a,2,85", "a,20,6").await();
            String[] range = {"withdraw", "readings", "a", "--from=2", "--to=3", "--reason=bogus"};
            assertThat(withdraw(pipeline, range).exits(2).err()).contains("set sensors.keep-readings to true");

            Map<String, String> saved = pipeline.stopWithSavepoint(Job.SENSORS, folder);
            pipeline.set("sensors.duplicates=drop").start(Job.SENSORS, saved);
            pipeline.readings("a,20,6", "a,21,7", "a,21,7", "a,40,8", "a,40,8").await();
            assertThat(withdraw(pipeline, range).exits(1).err())
                    .contains("kept only from 1970-01-01T00:00:20.001Z", "verify --repair");
            assertThat(pipeline.cli("status").out()).contains("Readings are kept only from");
            pipeline.cli("verify").exits(1);

            pipeline.cli("verify", "--repair").ok();
            withdraw(pipeline, range).ok();
            pipeline.readings("a,1,4", "a,22,5").await();
            assertThat(pipeline.rows(WINDOWS))
                    .containsExactly("temperature 0 4 4 1", "temperature 15 5 7 3", "temperature 30 8 8 1");
            pipeline.cli("verify").verifiedRows();

            pipeline.set("sensors.duplicates=");
            assertThat(pipeline.cli("check").exits(1).toString()).contains("sensors.keep-readings is false");
            assertThat(pipeline.cli("verify", "--repair").exits(1).err()).contains("sensors.keep-readings is false");
        }
    }

    @Test
    void aRepairWaitsForTheJobToKeepReadingsAndSparesAMeasureThatWasRemovedBefore() {
        try (Pipeline pipeline = Pipeline.ofSensors(TEMPERATURE, HUMIDITY).start(Job.SENSORS, Job.RECONCILE)) {
            pipeline.readings(reading(1, "'temperature':5,'humidity':50"), reading(1, "'temperature':5,'humidity':60"));
            moveOn(pipeline);
            pipeline.set("sensors.measures.humidity.field=", "sensors.duplicates=drop");
            String[] range = {"withdraw", "readings", "a", "--from=2000", "--to=2001", "--reason=bogus"};

            assertThat(pipeline.cli("verify", "--repair").exits(1).err()).contains("has not begun to keep readings");
            assertThat(withdraw(pipeline, range).exits(1).err()).contains("has not begun to keep readings");
            assertThat(pipeline.rows("select from kept_since")).isEmpty();

            pipeline.stop(Job.SENSORS);
            pipeline.start(Job.SENSORS);
            Pipeline.eventually()
                    .until(() -> !pipeline.rows("select from kept_since").isEmpty());
            pipeline.cli("verify", "--repair").ok();
            assertThat(pipeline.rows(WINDOWS)).containsExactly("humidity 0 50 60 2", "temperature 0 5 5 1");

            pipeline.readings(reading(1, "'temperature':5"), reading(2, "'temperature':4"))
                    .await();
            assertThat(pipeline.rows(WINDOWS)).containsExactly("humidity 0 50 60 2", "temperature 0 4 5 2");
            pipeline.cli("verify").verifiedRows();
        }
    }

    @Test
    void aRepairOfARangeFromBeforeReadingsWereKeptLeavesOutALateRepeat() {
        try (Pipeline pipeline =
                Pipeline.ofSensors("kafka.partitions=2", "idle-timeout=500ms").start(Job.SENSORS, Job.RECONCILE)) {
            pipeline.readings("a,1,4");
            moveOn(pipeline);
            for (int partition = 0; partition < 2; partition++) {
                pipeline.send(pipeline.settings().sensors().topic(), partition, "a", "a,1,4".getBytes(UTF_8));
            }
            assertThat(pipeline.await().rows(WINDOWS)).containsExactly("temperature 0 4 4 3");
            pipeline.stop(Job.SENSORS);
            pipeline.set("sensors.duplicates=drop").start(Job.SENSORS);
            Pipeline.eventually()
                    .until(() -> !pipeline.rows("select from kept_since").isEmpty());

            pipeline.cli("verify", "--repair", "--to=60").ok();

            assertThat(pipeline.rows(WINDOWS)).containsExactly("temperature 0 4 4 1");
        }
    }

    @Test
    void repairMendsKeptReadingsAndPruneRemovesThem() {
        try (Pipeline pipeline = Pipeline.ofSensors("sensors.keep-readings=true", TEMPERATURE, HUMIDITY)
                .start(Job.SENSORS, Job.RECONCILE)) {
            pipeline.readings(
                    reading(1, "'temperature':5,'humidity':50"),
                    reading(1, "'temperature':5"),
                    reading(100, "'humidity':45"),
                    "b,1,1");
            moveOn(pipeline);
            String values =
                    "select measure, to_millis(ts) / 1000, value from sensor_readings where sensor_id = 'a' order by 2, 1";
            List<String> right = List.of("humidity 1 50", "temperature 1 5", "temperature 1 5", "humidity 100 45");
            assertThat(pipeline.rows(values)).isEqualTo(right);
            String updated = "select updated_at from measure_windows order by sensor_id, window_start";
            List<String> before = pipeline.rows(updated);

            pipeline.execute(
                    "update reading_chunks set numbers[1] = 99 where sensor_id = 'a'; delete from reading_chunks where sensor_id = 'b'");
            assertThat(pipeline.cli("verify").exits(1).out()).contains("1 missing, 1 surplus", "1 missing, 0 surplus");
            pipeline.cli("verify", "--repair").ok();
            assertThat(pipeline.rows(values)).isEqualTo(right);
            assertThat(pipeline.rows(updated))
                    .as("the windows were right, and are recounted")
                    .isEqualTo(before);

            pipeline.cli("prune", "--before=60").ok();
            assertThat(pipeline.rows(values)).containsExactly("humidity 100 45");
            assertThat(pipeline.rows("select from reading_chunks where sensor_id = 'b'"))
                    .isEmpty();
            pipeline.cli("verify").verifiedRows();
        }
    }

    private static Cli withdraw(Pipeline pipeline, String[] range, String... more) {
        return pipeline.cli(Stream.concat(Stream.of(range), Stream.of(more)).toArray(String[]::new));
    }
}
