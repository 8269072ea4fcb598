package io.lowwater.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.Job;
import io.lowwater.cli.testing.Cli;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.config.SettingsOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import picocli.CommandLine;

/** The recipes in examples/gateways, each with its sample, and the tutorial that builds on one of them. */
class GatewaysIT {
    private static final Path EXAMPLES = Cli.ROOT.resolve("examples/gateways");
    private static final String WINDOWS =
            "select sensor_id, measure, min_value, avg_value::numeric(9, 2), readings from measure_windows order by 1, 2, window_start";

    static Stream<Arguments> samples() {
        String device = "24e124136b000101 ";
        return Stream.of(
                Arguments.of(
                        "chirpstack.jsonl",
                        List.of(
                                device + "battery 3.52 3.52 1",
                                device + "humidity 81.5 81.50 1",
                                device + "rssi -88 -86.50 2",
                                device + "temperature 3.1 3.25 2")),
                Arguments.of(
                        "things-stack.jsonl",
                        List.of(
                                "store co2 540 540.00 1",
                                "store humidity 47 47.00 1",
                                "store temperature 19.5 19.50 1",
                                "van-3 humidity 58.2 58.20 1",
                                "van-3 temperature -21.06 -21.06 1")),
                Arguments.of(
                        "zigbee2mqtt.keyed.txt",
                        List.of(
                                "zigbee2mqtt/pantry battery 88 88.00 1",
                                "zigbee2mqtt/pantry humidity 52.1 52.10 1",
                                "zigbee2mqtt/pantry temperature 14.2 14.20 1")),
                Arguments.of("telegraf.influx", List.of("f7 humidity 35 35.00 1", "f7 temperature -23 -22.75 2")),
                Arguments.of(
                        "telegraf-batch.jsonl",
                        List.of(
                                "f7 humidity 35 35.00 1",
                                "f7 temperature -22.5 -22.50 1",
                                "f8 temperature -20 -20.00 1")));
    }

    /** A pipeline with the settings of the recipe whose name starts the file's. */
    private static Pipeline pipelineFor(String file) {
        Path recipe = EXAMPLES.resolve(file.replaceFirst("\\..*", ".yaml"));
        Map<String, String> given = CommandLine.populateCommand(new SettingsOptions(), "--config", recipe.toString())
                .given(Map.of());
        given.putIfAbsent("sensors.epoch-unit", "auto");
        return Pipeline.ofSensors(given.entrySet().stream()
                .map(setting -> setting.getKey() + "="
                        + (setting.getValue().isEmpty() ? setting.getKey().split("\\.", -1)[2] : setting.getValue()))
                .toArray(String[]::new));
    }

    /** Produces each line as a gateway would, with no part of Lowwater in between. */
    private static Pipeline produce(Pipeline pipeline, Path file) throws IOException {
        for (String line : Files.readAllLines(file)) {
            String[] parts = file.toString().contains(".keyed.") ? line.split("\\|", 2) : new String[] {null, line};
            pipeline.send(pipeline.settings().sensors().topic(), 0, parts[0], parts[1].getBytes(UTF_8));
        }
        return pipeline.awaitRunningJobs();
    }

    @ParameterizedTest
    @MethodSource("samples")
    void eachRecipeReadsItsGateway(String file, List<String> windows) throws IOException {
        try (Pipeline pipeline = pipelineFor(file).start(Job.SENSORS, Job.RECONCILE)) {
            assertThat(produce(pipeline, EXAMPLES.resolve(file)).rows(WINDOWS)).isEqualTo(windows);

            // The same settings take the file through `send`, and take what `generate` makes.
            pipeline.cli(
                            "send",
                            "readings",
                            EXAMPLES.resolve(file).toString(),
                            file.contains(".keyed.") ? "--key-separator=|" : "--encoding=UTF-8")
                    .ok();
            pipeline.cli("generate", "--from=2026-05-05", "--duration=2s", "--rate=10", "--order-rate=0")
                    .ok();
            long values = windows.stream()
                    .mapToLong(row -> Long.parseLong(row.replaceFirst(".* ", "")))
                    .sum();
            assertThat(pipeline.await().rows("select sum(readings) from measure_windows"))
                    .containsExactly(""
                            + (2 * values
                                    + 20L
                                            * pipeline.settings()
                                                    .sensors()
                                                    .measures()
                                                    .size()));
            assertThat(pipeline.rows("select detail from dead_letters")).isEmpty();
        }
    }

    static Stream<Arguments> otherSamples() {
        String device = "a0b1c2d3e4f50001 ";
        return Stream.of(
                Arguments.of(
                        "chirpstack.jsonl",
                        List.of(
                                device + "battery 3.1 3.10 1",
                                device + "humidity 50 50.00 1",
                                device + "rssi -71 -70.50 2",
                                device + "temperature -18.6 -18.40 2")),
                Arguments.of(
                        "things-stack.jsonl",
                        List.of(
                                "freezer-a humidity 67.6 67.60 1",
                                "freezer-a temperature -18.18 -18.18 1",
                                "office-b co2 612 612.00 1",
                                "office-b humidity 40 40.00 1",
                                "office-b temperature 21.3 21.30 1")),
                Arguments.of(
                        "zigbee2mqtt.keyed.txt",
                        List.of(
                                "zigbee2mqtt/attic battery 41 41.00 1",
                                "zigbee2mqtt/attic humidity 44 44.00 1",
                                "zigbee2mqtt/attic temperature 21 21.00 1",
                                "zigbee2mqtt/cellar battery 97 97.00 1",
                                "zigbee2mqtt/cellar humidity 58.5 58.50 1",
                                "zigbee2mqtt/cellar temperature 9.4 9.40 1")),
                Arguments.of("telegraf.influx", List.of("f1 humidity 40 40.00 1", "f1 temperature -19 -18.75 2")),
                Arguments.of(
                        "telegraf-batch.jsonl",
                        List.of("f1 temperature -18.5 -18.50 1", "f2 temperature -17.5 -17.50 1")),
                Arguments.of(
                        "rtl_433.jsonl",
                        List.of(
                                "Probe-A/7/A humidity 40 40.00 2",
                                "Probe-A/7/A temperature -20 -15.00 2",
                                "Probe-B/7/1 temperature 21 21.00 1")));
    }

    @ParameterizedTest
    @MethodSource("otherSamples")
    @Tag("ci")
    void eachRecipeReadsOtherDevicesOfItsGateway(String file, List<String> windows) throws IOException {
        try (Pipeline pipeline = pipelineFor(file).start(Job.SENSORS)) {
            assertThat(produce(
                                    pipeline,
                                    Cli.ROOT
                                            .resolve("cli/src/test/resources/devices")
                                            .resolve(file))
                            .rows(WINDOWS))
                    .isEqualTo(windows);
            assertThat(pipeline.rows("select detail from dead_letters")).isEmpty();
        }
    }

    /** The steps of docs/tutorial.md. */
    @Test
    void theTutorialDropsRepeatsTakesALateReadingAndWithdrawsABogusOne() throws IOException {
        String query =
                "select min_value, max_value, readings, status from measure_windows where sensor_id = 'Fridge-TH/42' and measure = 'temperature' order by window_start limit 1";
        try (Pipeline pipeline = pipelineFor("rtl_433.jsonl").start(Job.SENSORS, Job.RECONCILE)) {
            pipeline.cli("send", "readings", EXAMPLES.resolve("rtl_433.jsonl").toString())
                    .ok();
            assertThat(pipeline.awaitWatermark("sensors", 1_777_881_890).await().rows(query))
                    .containsExactly("4 85 2 closed");

            pipeline.readings("{'time':'2026-05-04 08:00:05','model':'Fridge-TH','id':42,'temperature_C':3.5}")
                    .await();
            assertThat(pipeline.rows(query)).containsExactly("3.5 85 3 reconciled");

            pipeline.cli(
                            "withdraw",
                            "readings",
                            "Fridge-TH/42",
                            "--measure=temperature",
                            "--from=2026-05-04T08:00:09",
                            "--to=2026-05-04T08:00:10",
                            "--reason=reset")
                    .ok();
            assertThat(pipeline.rows(query)).containsExactly("3.5 4 2 reconciled");
            assertThat(pipeline.rows("select readings from measure_windows where sensor_id = 'Pool-T/42'"))
                    .containsExactly("1");
            pipeline.cli("verify").verifiedRows();
        }
    }
}
