package io.lowwater.cli;

import static io.lowwater.Job.ORDERS;
import static io.lowwater.Job.RECONCILE;
import static io.lowwater.Job.SENSORS;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.cli.testing.Cli;
import io.lowwater.cli.testing.DerivedResults;
import io.lowwater.cli.testing.Pipeline;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Public data sets with known batch answers. They are not part of the project: see docs/architecture.md. */
@Tag("shared-data")
class SharedDataIT {
    private static final Path DATA = Cli.ROOT.resolveSibling("shared/data");

    @TempDir
    private Path folder;

    @ParameterizedTest
    @CsvSource({
        "machine-temperature.csv, 1h, 1h, false, 1891 159374.0493 22695",
        "machine-temperature.csv, 1h, 1h, true, 1891 159374.0493 22695",
        "machine-temperature.csv, 1h, 15min, false, 7564 637419.7452 90780",
        "outdoor-dht22.csv, 1h, 1h, false, 24 99.7000 582",
        "outdoor-bme280.csv, 1h, 1h, false, 24 271.6400 585",
        "mobile-network-delays.csv, 1s, 1s, false, 4803 2876948.0000 9600"
    })
    void sensorFilesGiveTheirBatchAnswers(String name, String size, String slide, boolean shuffled, String answer)
            throws IOException {
        Path file = DATA.resolve(name);
        if (shuffled) {
            List<String> lines = Files.readAllLines(file);
            Collections.shuffle(lines.subList(1, lines.size()), new Random(1));
            file = Files.write(folder.resolve(name), lines);
        }
        List<String> send = new ArrayList<>(List.of("send", "readings", file.toString()));
        if (name.startsWith("mobile")) {
            send.addAll(List.of(
                    "--column=sensor_id=S.Device.ID",
                    "--column=ts=S.Client.Detection.Time",
                    "--column=temperature=S.Message.ID"));
        }
        try (Pipeline pipeline = Pipeline.ofSensors(
                        "sensors.epoch-unit=auto", "sensors.window.size=" + size, "sensors.window.slide=" + slide)
                .start(SENSORS, RECONCILE)) {
            pipeline.cli(send.toArray(String[]::new)).ok();
            assertThat(
                            pipeline.await()
                                    .rows(
                                            "select count(*), round(sum(min_temperature)::numeric, 4), sum(readings) from sensor_windows"))
                    .containsExactly(answer);
        }
    }

    /** The file has a reading every five minutes, so most windows are empty. */
    @Test
    void theMachinesAlertsAreTheSameInFileOrderAndShuffledAndAreTheExampleQuerysSpells() throws IOException {
        List<String> lines = Files.readAllLines(DATA.resolve("machine-temperature.csv"));
        List<List<String>> alerts = new ArrayList<>();
        for (int run = 0; run < 2; run++) {
            try (Pipeline pipeline = Pipeline.ofSensors(
                            "sensors.alerts.cold.below=50", "sensors.alerts.hot.above=100", "sensors.alerts.hot.for=1h")
                    .start(SENSORS, RECONCILE)) {
                // Sent in parts, so that in the shuffled run each part changes the alerts of the earlier ones.
                for (int from = 1; from < lines.size(); from += 5000) {
                    List<String> part = new ArrayList<>(lines.subList(from, Math.min(lines.size(), from + 5000)));
                    part.add(0, lines.get(0));
                    pipeline.cli(
                                    "send",
                                    "readings",
                                    Files.write(folder.resolve("machine.csv"), part)
                                            .toString())
                            .ok();
                    pipeline.await();
                }
                alerts.add(pipeline.rows("select * from sensor_alerts order by 1, 3"));
                DerivedResults.assertPublished(pipeline);
                String spells = Files.readString(Cli.ROOT.resolve("sql/queries/spells.sql"))
                        .replace("< 18", "< 50")
                        .replace("'1 minute'", "'0s'");
                assertThat(
                                pipeline.rows(
                                        "select sensor_id, started_at, ended_at, extreme_value from sensor_alerts where rule = 'cold' order by 2"))
                        .hasSize(29)
                        .isEqualTo(pipeline.rows(spells));
            }
            Collections.shuffle(lines.subList(1, lines.size()), new Random(1));
        }
        assertThat(alerts.get(1)).hasSizeGreaterThan(29).isEqualTo(alerts.get(0));
    }

    @ParameterizedTest
    @CsvSource({
        "false, 15min, 1147 167357.63 1921",
        "true, 15min, 1147 167357.63 1921",
        "false, 14d, 3161 466467.77 9",
        "true, 14d, 3161 466467.77 9"
    })
    void olistGivesItsBatchAnswers(boolean sorted, String upper, String payments) throws IOException {
        Map<String, String[]> orders = new HashMap<>();
        Files.readAllLines(DATA.resolve("olist-orders.csv"))
                .forEach(line -> orders.put(line.split(",")[0], line.split(",", -1)));
        try (Pipeline pipeline =
                Pipeline.ofOrders("orders.payments.upper=" + upper).start(ORDERS, RECONCILE)) {
            pipeline.cli("send", "orders", timed("orders", orders, 3, sorted)).ok();
            pipeline.cli("send", "lines", timed("items", orders, 3, sorted), "--column=amount=price")
                    .ok();
            pipeline.cli(
                            "send",
                            "payments",
                            timed("payments", orders, 4, sorted),
                            "--column=amount=payment_value",
                            "--column=payment_id=payment_sequential")
                    .ok();
            String figures = "select count(*) filter (where match_status = 'matched'), "
                    + "sum(amount) filter (where match_status = 'matched'), count(*) filter (where amount is null) from ";

            assertThat(pipeline.await().rows(figures + "dwd_order_detail_outer"))
                    .containsExactly("3397 392468.58 24");
            assertThat(pipeline.rows(figures + "dwd_payment_outer")).containsExactly(payments);
            assertThat(pipeline.rows("select count(*) from dead_letters")).containsExactly("9");
        }
    }

    /** The file with one of its order's times before each row. */
    private String timed(String name, Map<String, String[]> orders, int time, boolean sorted) throws IOException {
        List<String> lines = Files.readAllLines(DATA.resolve("olist-" + name + ".csv"));
        Stream<String> rows = lines.stream().skip(1).map(line -> orders.get(line.split(",")[0])[time] + "," + line);
        Stream<String> all =
                Stream.concat(Stream.of("ts," + lines.get(0)), sorted ? rows.sorted(Comparator.naturalOrder()) : rows);
        return Files.write(folder.resolve(name + ".csv"), all.toList()).toString();
    }
}
