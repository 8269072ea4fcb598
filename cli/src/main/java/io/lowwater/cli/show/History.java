package io.lowwater.cli.show;

import io.lowwater.cli.show.Picture.Band;
import io.lowwater.cli.support.Range;
import io.lowwater.config.CalendarPeriod;
import io.lowwater.postgres.Sql;
import io.lowwater.sensors.derived.AppliedSettings;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.ZoneId;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Reads what a {@link Picture} shows of one sensor's measure. */
record History(Connection connection, String sensorId, String measure) {
    /** A range with more bands than this is drawn from longer periods, or else with neighbours merged. */
    private static final int MOST_BANDS = 1000;

    private static final int MOST_ALERTS = 1000;
    private static final String WINDOW = "window";
    private static final String WINDOWS = """
            select window_start as start, window_end as stop, * from measure_windows
            where sensor_id = ? and measure = ? and window_start >= from_millis(?) and window_start < from_millis(?)""";
    private static final String ROLLUPS = """
            select period_start as start, period_end as stop, '' as status, * from sensor_rollups
            where period = '%s' and sensor_id = ? and measure = ? and period_end > from_millis(?) and period_start < from_millis(?)""";
    private static final String FIGURES =
            "select to_millis(start), to_millis(stop), min_value, to_millis(min_at), max_value, avg_value, readings, reconciled_readings, status";

    /** The last so many windows in the range, if there is one. */
    Optional<Picture> latest(Range range, int windows, ZoneId zone) throws SQLException {
        return picture(
                WINDOW,
                zone,
                range,
                bands(
                        FIGURES + " from (" + WINDOWS + " order by start desc limit " + windows
                                + ") latest order by start",
                        range));
    }

    /** The whole range, by the shortest of windows and the rollups' periods of which it has few enough. Windows and hours serve only if they reach back as far as the longer periods. */
    Optional<Picture> whole(Range range, List<CalendarPeriod> periods, ZoneId zone) throws SQLException {
        Map<String, String> queries = new LinkedHashMap<>(Map.of(WINDOW, WINDOWS));
        periods.forEach(period -> queries.put(period.word(), ROLLUPS.formatted(period.word())));
        if (!periods.isEmpty() && hasEarlier(range, periods, WINDOWS)) {
            queries.remove(WINDOW);
        }
        if (periods.size() > 1
                && periods.get(0) == CalendarPeriod.HOUR
                && hasEarlier(range, periods, ROLLUPS.formatted("hour"))) {
            queries.remove("hour");
        }
        String unit = WINDOW;
        for (Map.Entry<String, String> query : queries.entrySet()) {
            unit = query.getKey();
            List<Band> bands = bands(
                    FIGURES + " from (" + query.getValue() + " order by start limit " + (MOST_BANDS + 1)
                            + ") first order by start",
                    range);
            if (bands.size() <= MOST_BANDS) {
                return picture(unit, zone, range, bands);
            }
        }
        return picture(
                "groups of " + unit + "s", zone, range, bands("""
                select to_millis(min(start)), to_millis(max(stop)), min(min_value), (min(array[min_value, to_millis(min_at)]))[2]::bigint, max(max_value),
                       sum(avg_value * readings) / sum(readings), sum(readings), sum(reconciled_readings), ''
                from (select *, width_bucket(to_millis(start), to_millis(min(start) over ()), to_millis(max(stop) over ()), %d) as bucket
                      from (%s) parts) numbered
                group by bucket order by bucket""".formatted(MOST_BANDS, queries.get(unit)), range));
    }

    /** Whether the range has a rollup that ends before the first row that the query gives for any range. */
    private boolean hasEarlier(Range range, List<CalendarPeriod> periods, String query) throws SQLException {
        long first = bands(FIGURES + " from (" + query + " order by start limit 1) first", Range.ALL).stream()
                .mapToLong(Band::start)
                .findAny()
                .orElse(Range.ALL.to());
        for (CalendarPeriod period : periods) {
            if (Sql.exists(
                    connection,
                    ROLLUPS.formatted(period.word()) + " and period_end <= from_millis(?)",
                    sensorId,
                    measure,
                    range.from(),
                    range.to(),
                    first)) {
                return true;
            }
        }
        return false;
    }

    private List<Band> bands(String query, Range range) throws SQLException {
        return Sql.list(
                connection,
                query,
                row -> new Band(
                        row.getLong(1),
                        row.getLong(2),
                        row.getDouble(3),
                        row.getLong(4),
                        row.getDouble(5),
                        row.getDouble(6),
                        row.getLong(7),
                        row.getLong(8),
                        row.getString(9)),
                sensorId,
                measure,
                range.from(),
                range.to());
    }

    private Optional<Picture> picture(String unit, ZoneId zone, Range range, List<Band> bands) throws SQLException {
        if (bands.isEmpty()) {
            return Optional.empty();
        }
        List<Picture.Mark> alerts = !AppliedSettings.read(connection).isOn()
                ? List.of()
                : Sql.list(
                        connection,
                        """
                select * from (select rule, to_millis(started_at) as start, to_millis(ended_at), ongoing, extreme_value from sensor_alerts
                               where sensor_id = ? and coalesce(measure = ?, true) and coalesce(ended_at > from_millis(?), true) and started_at < from_millis(?)
                               order by started_at desc limit ?) latest
                order by start, rule""",
                        row -> new Picture.Mark(
                                row.getString(1),
                                row.getLong(2),
                                row.getObject(3, Long.class),
                                row.getBoolean(4),
                                row.getObject(5, Double.class)),
                        sensorId,
                        measure,
                        bands.get(0).start(),
                        range.to(),
                        MOST_ALERTS);
        return Optional.of(new Picture(sensorId, measure, unit, zone, bands, alerts));
    }
}
