package io.lowwater.bench;

import io.lowwater.config.Settings;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.Sql;
import io.lowwater.progress.TaskWatermark;
import io.lowwater.progress.Watermarks;
import io.lowwater.retention.EnforceRetention;
import io.lowwater.sensors.derived.AppliedSettings;
import io.lowwater.sensors.derived.Deriver;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;

/** Times what a long history must keep cheap: a query for one sensor's year by day, and retention. It writes its windows straight to PostgreSQL. */
final class HistoryCost {
    private static final long DAY = Duration.ofDays(1).toMillis();
    private static final int WINDOWS_A_DAY = 288;
    private static final int SENSORS = 191;
    private static final int YEAR = 365;
    private static final int SAMPLES = 5;

    /** A year's retention has partitions of this many days. */
    private static final int PARTITION_DAYS = 4;

    private static final String FILL = """
            insert into window_rows (sensor_id, window_start, window_end, min_temperature, min_at, max_temperature, sum_temperature, readings)
            select 'sensor_' || s, t, t + interval '5 minutes', (n * s) %% 30, t, (n * s) %% 30 + 2, 2 * ((n * s) %% 30 + 1), 2
            from generate_series(0, %d) n, lateral (select from_millis(? + n * 300000) as t) times, generate_series(1, %d) s
            order by n""".formatted(WINDOWS_A_DAY - 1, SENSORS);
    private static final String OVER_ROLLUPS = """
            select period_start, min_value, max_value, avg_value, readings from sensor_rollups
            where sensor_id = ? and measure = 'temperature' and period = 'day' order by 1""";
    private static final String OVER_WINDOWS = """
            select date_trunc('day', window_start, 'UTC'), min(min_temperature), max(max_temperature), sum(avg_temperature * readings) / sum(readings), sum(readings)
            from sensor_windows where sensor_id = ? group by 1 order by 1""";

    private final Map<String, Double> figures = new TreeMap<>();
    private long wrongRows;

    private HistoryCost() {}

    /** The function gives the settings of a pipeline with a name. */
    static Measure measure(Function<String, Settings> pipelines) {
        HistoryCost cost = new HistoryCost();
        for (int days : new int[] {YEAR / 10, YEAR}) {
            Settings settings = pipelines.apply("history" + days);
            Trial.prepareSchema(settings);
            Database.with(settings.postgres(), connection -> cost.measure(connection, settings, days));
        }
        return new Measure(0, 0, 0, 0, cost.wrongRows, cost.figures);
    }

    private HistoryCost measure(Connection connection, Settings settings, int days) throws SQLException {
        long today = System.currentTimeMillis() / DAY * DAY;
        AppliedSettings.apply(connection, settings);
        Database.prepareForWriting(connection, settings.postgres());
        EnforceRetention retention = new EnforceRetention(settings);
        retention.enforce(connection, today);
        try (Deriver deriver = new Deriver(settings)) {
            for (long day = today - YEAR * DAY; day < today - (YEAR - days) * DAY; day += DAY) {
                Sql.update(connection, FILL, day);
                Watermarks.advance(connection, Watermarks.SENSORS, new TaskWatermark(0, 1, day));
                deriver.catchUp(connection);
            }
            Watermarks.advance(connection, Watermarks.SENSORS, new TaskWatermark(0, 1, today));
            deriver.catchUp(connection);
        }
        connection.commit();
        Database.with(settings.postgres(), analyst -> {
            Sql.update(analyst, "vacuum analyze window_rows, rollup_rows, open_periods");
            return days == YEAR ? timeQueries(analyst) : this;
        });
        List<Double> drops = new ArrayList<>();
        for (int step = 1; step <= SAMPLES; step++) {
            long started = System.nanoTime();
            retention.enforce(connection, today + (step + 1) * DAY * PARTITION_DAYS);
            connection.commit();
            drops.add(millisSince(started));
        }
        figures.put(
                "retention_ms_with_" + Math.round(days * WINDOWS_A_DAY * SENSORS / 1e6) + "m_windows", median(drops));
        return this;
    }

    /** Each sample is of another sensor, on a connection with PostgreSQL's default settings. */
    private HistoryCost timeQueries(Connection connection) throws SQLException {
        Map<String, List<Double>> times = Map.of(OVER_ROLLUPS, new ArrayList<>(), OVER_WINDOWS, new ArrayList<>());
        for (int sensor = 1; sensor <= SAMPLES; sensor++) {
            Set<List<Object>> answers = new HashSet<>();
            for (Map.Entry<String, List<Double>> query : times.entrySet()) {
                long started = System.nanoTime();
                answers.addAll(Sql.list(
                        connection,
                        query.getKey(),
                        row -> List.<Object>of(
                                row.getString(1), row.getDouble(2), row.getDouble(3), row.getFloat(4), row.getLong(5)),
                        "sensor_" + sensor));
                query.getValue().add(millisSince(started));
            }
            wrongRows += Math.abs(answers.size() - YEAR);
        }
        times.forEach((query, millis) -> figures.put(
                query.equals(OVER_ROLLUPS) ? "year_from_rollups_ms" : "year_from_windows_ms", median(millis)));
        return this;
    }

    static double millisSince(long nanos) {
        return (double) (System.nanoTime() - nanos) / 1e6;
    }

    static double median(List<Double> values) {
        return values.stream().sorted().toList().get(values.size() / 2);
    }
}
