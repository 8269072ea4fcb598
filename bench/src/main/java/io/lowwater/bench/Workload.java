package io.lowwater.bench;

import static io.lowwater.bench.Contender.FLINK_READ_ONLY;
import static io.lowwater.bench.Contender.FLINK_SQL;
import static io.lowwater.bench.Contender.FLINK_TEXTBOOK;
import static io.lowwater.bench.Contender.KAFKA_STREAMS;
import static io.lowwater.bench.Contender.LOWWATER;
import static io.lowwater.bench.Contender.UNNEST_UPSERTS;

import io.lowwater.Job;
import io.lowwater.config.OrderSettings;
import io.lowwater.config.Setting;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The inputs. Those after {@link #LATENCY} show how Lowwater's cost grows, and run only when named. */
enum Workload {
    /** See {@link FleetData}. */
    FLEET,
    GATEWAY,
    /** The gateway's messages, read by a jq program in place of the field settings. */
    TRANSFORM,
    DENSE,
    SPARSE,
    SLIDING,
    JOIN,
    DEBEZIUM,
    REPEATS,
    LATE,
    LATENCY,
    CDC,
    JOIN_AHEAD,
    FLEET_TENTH,
    DENSE_TENTH,
    MORE_SENSORS,
    MILLION_SENSORS,
    HOT_SENSOR,
    ONE_TASK,
    ONE_MEASURE,
    FOUR_MEASURES,
    KEPT,
    SPARSE_KEPT,
    DERIVED,
    /** See {@link Soak}. */
    FLEET_LIVE,
    DEBEZIUM_LIVE,
    /** See {@link AlertCost}. */
    ALERTS,
    HISTORY,
    READERS,
    /** See {@link SourceCost}. */
    SOURCE;

    static final List<Workload> USUAL =
            List.of(FLEET, GATEWAY, DENSE, SPARSE, SLIDING, JOIN, DEBEZIUM, REPEATS, LATE, LATENCY);

    /** Dense readings come 10,000 to a second of event time, and sparse ones 20,000. */
    Data data() {
        return switch (this) {
            case FLEET, FLEET_LIVE -> new FleetData(200_000);
            case FLEET_TENTH -> new FleetData(20_000);
            case ONE_MEASURE, FOUR_MEASURES ->
                new ReadingData(20_000_000, 1000, 10_000, true).as(ReadingData.Form.FOUR_MEASURES);
            case GATEWAY, TRANSFORM -> new ReadingData(20_000_000, 1000, 10_000, true).as(ReadingData.Form.GATEWAY);
            case REPEATS -> new ReadingData(20_000_000, 1000, 10_000, true).as(ReadingData.Form.REPEATING_GATEWAY);
            case MILLION_SENSORS -> new ReadingData(15_000_000, 1_000_000, 200_000, false);
            case DENSE, ONE_TASK, KEPT -> new ReadingData(40_000_000, 1000, 10_000, true);
            case SPARSE, SPARSE_KEPT, DERIVED -> new ReadingData(5_000_000, 100_000, 20_000, false);
            case SLIDING -> new ReadingData(5_000_000, 1000, 10_000, true);
            case LATE -> new ReadingData(2_000_000, 1000, 10_000, true);
            case LATENCY, ALERTS, HISTORY, READERS, SOURCE -> new ReadingData(0, 1000, 10_000, false);
            case DENSE_TENTH -> new ReadingData(4_000_000, 1000, 10_000, true);
            case MORE_SENSORS -> new ReadingData(40_000_000, 10_000, 10_000, true);
            case HOT_SENSOR -> new ReadingData(40_000_000, 1, 10_000, true);
            case JOIN -> new OrderData(1_000_000, OrderSettings.Format.JSON);
            case JOIN_AHEAD -> new OrderData(1_000_000, 100_000, OrderSettings.Format.JSON);
            case CDC -> new OrderData(1_000_000, OrderSettings.Format.MAXWELL);
            case DEBEZIUM -> new OrderData(300_000, OrderSettings.Format.DEBEZIUM);
            case DEBEZIUM_LIVE -> new OrderData(100_000_000, OrderSettings.Format.DEBEZIUM);
        };
    }

    List<Contender> contenders() {
        return switch (this) {
            case FLEET, FLEET_TENTH, DEBEZIUM, REPEATS -> List.of(LOWWATER, FLINK_SQL);
            case TRANSFORM -> List.of(LOWWATER, FLINK_TEXTBOOK);
            case GATEWAY, DENSE -> List.of(LOWWATER, FLINK_TEXTBOOK, FLINK_SQL, KAFKA_STREAMS, FLINK_READ_ONLY);
            case SPARSE -> List.of(LOWWATER, FLINK_TEXTBOOK, FLINK_SQL, KAFKA_STREAMS);
            case SLIDING, JOIN, LATENCY -> List.of(LOWWATER, FLINK_TEXTBOOK);
            case LATE -> List.of(LOWWATER, UNNEST_UPSERTS);
            default -> List.of(LOWWATER);
        };
    }

    /** Adds to two settings the bounds that the rivals' interval joins need. Change data has none by default. */
    private static Map<String, String> withBoundedLines(
            String key, String value, String secondKey, String secondValue) {
        return Map.of(key, value, secondKey, secondValue, "orders.lines.lower", "-5s", "orders.lines.upper", "5s");
    }

    Map<String, String> settings() {
        return switch (this) {
            case FLEET, FLEET_TENTH -> FleetData.settings(1);
            case FLEET_LIVE -> Soak.withRetention(FleetData.settings(Soak.FLEET_SPEED));
            case DEBEZIUM_LIVE -> Soak.withRetention(DEBEZIUM.settings());
            case SLIDING -> Map.of("sensors.window.size", "5min", "sensors.window.slide", "5s");
            case CDC -> withBoundedLines("orders.format", "maxwell", "orders.cdc.topic", "changes");
            case FOUR_MEASURES ->
                ReadingData.MEASURES.stream()
                        .collect(Collectors.toMap(name -> "sensors.measures." + name + ".field", name -> name));
            case JOIN, JOIN_AHEAD, READERS -> Map.of("orders.payments.enabled", "false");
            case DEBEZIUM -> withBoundedLines("orders.payments.enabled", "false", "orders.format", "debezium");
            case TRANSFORM -> Uplink.settingsWithTransform();
            case GATEWAY, REPEATS -> Uplink.settings(this == REPEATS ? "drop" : "count");
            case SOURCE -> SourceCost.SETTINGS;
            case KEPT, SPARSE_KEPT -> Map.of("sensors.keep-readings", "true");
            case ALERTS -> AlertCost.SETTINGS;
            case DERIVED ->
                Map.of(
                        "sensors.rollups",
                        "hour,day,month",
                        "sensors.result-topic",
                        "windows",
                        "sensors.alerts.cold.below",
                        "15",
                        "sensors.alerts.cold.for",
                        "15s",
                        "sensors.alerts.quiet.silent-for",
                        "1h");
            case HISTORY ->
                Map.of("sensors.rollups", "day", "sensors.window.size", "5min", "retention.windows", "366d");

            default -> Map.of();
        };
    }

    /** A rival is stopped after this time. On the small fleet it may finish, so that its wrong rows can be counted. */
    Duration rivalLimit() {
        return Duration.ofMinutes(this == FLEET_TENTH ? 10 : 3);
    }

    /** Unless {@code --slots} gives another. */
    int parallelism() {
        return this == ONE_TASK ? 1 : 2;
    }

    boolean isLive() {
        return this == LATENCY;
    }

    boolean isSoak() {
        return this == FLEET_LIVE || this == DEBEZIUM_LIVE;
    }

    boolean isJoin() {
        return this == JOIN || this == JOIN_AHEAD || this == CDC || this == DEBEZIUM || this == DEBEZIUM_LIVE;
    }

    Job job() {
        return isJoin() ? Job.ORDERS : Job.SENSORS;
    }

    boolean hasUplinks() {
        return this == GATEWAY || this == TRANSFORM || this == REPEATS;
    }

    /** Lowwater is to take change data, repeats and a lopsided backlog in a small heap. A regular join in Flink SQL keeps both tables in its own. */
    int heapMegabytes(Contender contender) {
        return (this == DEBEZIUM || this == DEBEZIUM_LIVE || this == REPEATS || this == JOIN_AHEAD)
                        && contender.isLowwater()
                ? 1024
                : 4096;
    }

    @Override
    public String toString() {
        return Setting.word(this).replace('_', '-');
    }
}
