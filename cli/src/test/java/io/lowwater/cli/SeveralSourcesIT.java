package io.lowwater.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.Job;
import io.lowwater.cli.setup.Preflight;
import io.lowwater.cli.testing.Cli;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.config.SettingsOptions;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

/** Several topics of readings, each in its own shape, that feed the same windows. */
class SeveralSourcesIT {
    private static final Path EXAMPLES = Cli.ROOT.resolve("examples/gateways");
    private static final String[] FAHRENHEIT = {
        "sensors.sources.stores.topic=stores",
        "sensors.sources.stores.transform={sensor_id: .dev, ts: .t, temperature: ((.f - 32) * 5 / 9)}"
    };
    private static final String WINDOWS =
            "select sensor_id, to_millis(window_start) / 1000, min_temperature::int, max_temperature::int, readings from sensor_windows";

    private record Sent(String sensor, long second, int degrees) {}

    @ParameterizedTest
    @CsvSource({"1, drop", "2, count"})
    void disorderRepeatsAcrossSourcesAndAnIdleSourceGiveTheBatchAnswer(long seed, String duplicates) {
        try (Pipeline pipeline = Pipeline.ofSensors(ArrayUtils.addAll(
                        FAHRENHEIT,
                        "sensors.sources.plain.topic=plain",
                        "sensors.sources.quiet.topic=quiet",
                        "sensors.duplicates=" + duplicates,
                        "idle-timeout=1s",
                        "sensors.allowed-lateness=15s"))
                .start(Job.SENSORS, Job.RECONCILE)) {
            Random random = new Random(seed);
            List<Sent> sent = new ArrayList<>();
            for (int round = 0; round < 3; round++) {
                for (int i = 0; i < 300; i++) {
                    long now = 1000 + 300 * round + i;
                    boolean repeats = !sent.isEmpty() && random.nextInt(5) == 0;
                    sent.add(send(
                            pipeline,
                            random.nextBoolean() ? "plain" : "stores",
                            repeats
                                    ? sent.get(random.nextInt(sent.size()))
                                    : new Sent(
                                            "s" + random.nextInt(4),
                                            now - random.nextInt(random.nextInt(8) == 0 ? 600 : 5),
                                            5 * random.nextInt(-5, 6))));
                }
                // The watermark goes on although one source has never sent anything.
                pipeline.awaitWatermark("sensors", 1200 + 300 * round);
            }
            assertStored(pipeline, duplicates.equals("drop") ? Set.copyOf(sent) : sent);
            assertThat(pipeline.rows("select from late_readings")).isNotEmpty();
            pipeline.cli("verify").verifiedRows();
            pipeline.cli("status").ok();
        }
    }

    @Test
    void aSecondGatewayNeitherBlocksAnUpgradeNorCutsOffTheFirstUnnoticed(@TempDir Path folder) {
        try (Pipeline pipeline = Pipeline.ofSensors("idle-timeout=1s").start(Job.SENSORS, Job.RECONCILE)) {
            String first = pipeline.settings().sensors().topic();
            List<Sent> sent = new ArrayList<>(List.of(send(pipeline, "readings", new Sent("a", 1000, 5))));
            Map<String, String> state = pipeline.await().stopWithSavepoint(Job.SENSORS, folder);
            sent.add(send(pipeline, "readings", new Sent("a", 1001, 10)));
            pipeline.set(FAHRENHEIT).cli("init").ok();
            pipeline.start(Job.SENSORS, state);
            pipeline.await();

            assertThat(pipeline.cli("status").exits(1).out())
                    .contains("no source reads that topic", "sensors.sources.NAME.topic=" + first);

            state = pipeline.stopWithSavepoint(Job.SENSORS, folder);
            pipeline.set("sensors.sources.plain.format=json").start(Job.SENSORS, state);
            assertStored(pipeline, sent);
            pipeline.cli("status").ok();

            pipeline.set("sensors.sources.third.topic=third");
            assertThat(Preflight.isRunningWith(pipeline.settings(), Job.SENSORS))
                    .isTrue();
            pipeline.set("sensors.topic=elsewhere");
            assertThat(Preflight.isRunningWith(pipeline.settings(), Job.SENSORS))
                    .isFalse();
        }
    }

    @Test
    void aSourceIsAddedRemovedAndAddedAgainWithoutALostOrRepeatedReading(@TempDir Path folder) {
        try (Pipeline pipeline = Pipeline.ofSensors("idle-timeout=1s").start(Job.SENSORS, Job.RECONCILE)) {
            List<Sent> sent = new ArrayList<>(List.of(send(pipeline, "readings", new Sent("a", 1000, 5))));
            Consumer<String[]> restartWith = settings -> {
                Map<String, String> state = pipeline.await().stopWithSavepoint(Job.SENSORS, folder);
                pipeline.set(settings).cli("init").ok();
                pipeline.start(Job.SENSORS, state);
            };

            // The first source goes on with sensors.topic.
            restartWith.accept(ArrayUtils.add(FAHRENHEIT, "sensors.sources.plain.format=json"));
            sent.addAll(List.of(
                    send(pipeline, "stores", new Sent("a", 1001, -10)),
                    send(pipeline, "plain", new Sent("a", 1002, 20)),
                    send(pipeline, "stores", new Sent("a", 1100, 0))));
            assertStored(pipeline, sent);

            restartWith.accept(new String[] {"sensors.sources.stores.topic=", "sensors.sources.stores.transform="});
            sent.addAll(List.of(
                    send(pipeline, "plain", new Sent("a", 1101, 15)),
                    send(pipeline, "plain", new Sent("a", 1130, 15))));
            assertThat(pipeline.await()
                            .cli("verify", "--repair", "--accept-loss")
                            .ok()
                            .out())
                    .contains("a source that has been removed");
            assertStored(pipeline, sent);

            restartWith.accept(FAHRENHEIT);
            sent.add(send(pipeline, "stores", new Sent("a", 1102, 25)));
            assertStored(pipeline, sent);
            pipeline.cli("verify").verifiedRows();
        }
    }

    @Test
    void statusNamesASourceWhoseClockHoldsTheOthersBack() {
        try (Pipeline pipeline = Pipeline.ofSensors(
                        ArrayUtils.addAll(FAHRENHEIT, "sensors.sources.plain.topic=plain", "idle-timeout=1h"))
                .start(Job.SENSORS, Job.RECONCILE)) {
            send(pipeline, "plain", new Sent("a", 30_000, 5));
            send(pipeline, "stores", new Sent("b", 1000, 5));
            assertThat(pipeline.awaitWatermark("sensors", 990)
                            .await()
                            .cli("status")
                            .exits(1)
                            .out())
                    .contains("-stores are holding the watermark", "time-zone");
        }
    }

    /** Each recipe becomes one source, so that they share a pipeline. */
    @Test
    void eachRecipeReadsItsSample() {
        List<String> samples = List.of(
                "milesight.jsonl",
                "senml.jsonl",
                "sensecap.jsonl",
                "shelly.jsonl",
                "tasmota.keyed.txt",
                "thingsboard.jsonl");
        List<String> settings = new ArrayList<>(List.of(
                "sensors.epoch-unit=auto",
                "sensors.measures.temperature.field=temperature",
                "sensors.measures.humidity.field=humidity"));
        for (String name : samples.stream()
                .map(sample -> StringUtils.substringBefore(sample, '.'))
                .toList()) {
            settings.add("sensors.sources." + name + ".topic=" + name);
            CommandLine.populateCommand(new SettingsOptions(), "--config=" + EXAMPLES.resolve(name + ".yaml"))
                    .given(Map.of())
                    .forEach((key, value) -> settings.add(
                            "sensors.sources." + name + "." + key.replaceFirst("^sensors\\.", "") + "=" + value));
        }
        try (Pipeline pipeline =
                Pipeline.ofSensors(settings.toArray(String[]::new)).start(Job.SENSORS, Job.RECONCILE)) {
            for (String sample : samples) {
                pipeline.cli(
                                "send",
                                StringUtils.substringBefore(sample, '.'),
                                EXAMPLES.resolve(sample).toString(),
                                sample.contains(".keyed.") ? "--key-separator=|" : "--encoding=UTF-8")
                        .ok();
            }
            assertThat(
                            pipeline.await()
                                    .rows(
                                            "select sensor_id, to_char(window_start at time zone 'UTC', 'HH24:MI:SS'), measure, min_value from measure_windows"))
                    .containsExactlyInAnyOrder(
                            "cellar 08:00:00 temperature 5.1",
                            "cellar 08:00:00 humidity 77",
                            "cellar 08:30:00 temperature 8.2",
                            "cellar 09:00:00 temperature 12.5",
                            "urn:dev:ow:10e2:air 08:00:00 temperature -21.5",
                            "urn:dev:ow:10e2:air 08:00:30 temperature -19",
                            "dock 08:00:00 temperature 7.25",
                            "dock 08:15:00 temperature 7.5",
                            "dock 08:15:00 humidity 64",
                            "van 08:00:00 temperature 3.5",
                            "van 08:10:00 temperature 9.5",
                            "shellyhtg3-a1 08:00:00 temperature 6.5",
                            "shellyhtg3-a1 08:00:00 humidity 58",
                            "0316A2 08:00:00 temperature -17.5",
                            "04F7C1 08:00:00 temperature 3.5",
                            "04F7C1 08:05:00 temperature 4",
                            "tele/shed/SENSOR/AM2301 08:05:00 temperature 20",
                            "tele/shed/SENSOR/AM2301 08:05:00 humidity 51",
                            "Chest 1 08:00:00 temperature -23",
                            "Chest 1 08:00:00 humidity 30",
                            "Chest 2 08:00:00 temperature -24.5");
            assertThat(pipeline.rows("select detail from dead_letters")).isEmpty();
            assertThat(pipeline.cli(
                                    "send",
                                    "readings",
                                    EXAMPLES.resolve("shelly.jsonl").toString())
                            .exits(2)
                            .err())
                    .contains("name one of the sources of readings: milesight, senml");
        }
    }

    private static Sent send(Pipeline pipeline, String source, Sent reading) {
        pipeline.send(
                pipeline.settings().readingSource(source).topic(),
                source.equals("stores")
                        ? "{'dev':'%s','t':%d,'f':%d}"
                                .formatted(reading.sensor, reading.second, reading.degrees * 9 / 5 + 32)
                        : reading.sensor + "," + reading.second + "," + reading.degrees);
        return reading;
    }

    private static void assertStored(Pipeline pipeline, Collection<Sent> counted) {
        List<String> expected = new ArrayList<>();
        counted.stream()
                .collect(Collectors.groupingBy(
                        one -> one.sensor + " " + one.second / 15 * 15, Collectors.summarizingInt(Sent::degrees)))
                .forEach((window, figures) -> expected.add(
                        window + " " + figures.getMin() + " " + figures.getMax() + " " + figures.getCount()));
        assertThat(pipeline.await().rows(WINDOWS)).containsExactlyInAnyOrderElementsOf(expected);
    }
}
