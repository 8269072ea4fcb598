package io.lowwater.sensors.rollups;

import io.lowwater.config.CalendarPeriod;
import io.lowwater.config.DerivedSettings;
import io.lowwater.core.Times;
import io.lowwater.postgres.Catalog;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.ZoneId;
import java.util.SortedMap;
import java.util.TreeMap;

/** Computes the rollups with plain SQL, for {@code verify}: hours and days from the stored windows, and months from the days, which outlive them. */
public final class BatchRollups {
    private static final long DAY_MILLIS = 86_400_000;

    private static final String COMPARE = """
            insert into compared_rollups
            with given (kind, starts, stops, first, last) as materialized (
                values (?::text, ?::bigint[], ?::bigint[], from_millis(?), from_millis(?))
            ), expected as (
                select sensor_id, measure, width_bucket(to_millis(start), starts) as n, min(array[min_value, to_millis(min_at)]) as lowest,
                       max(max_value) as max_value, sum(avg_value * readings) / sum(readings) as avg_value, sum(readings) as readings
                from (%s) parts, given where start >= first group by 1, 2, 3
            ), placed as (
                select sensor_id, measure, from_millis(starts[n]) as period_start, from_millis(stops[n]) as period_end, lowest[1] as min_value,
                       from_millis(lowest[2]::bigint) as min_at, max_value, avg_value, readings
                from expected, given
            ), stored as (
                select r.* from all_rollups r, given where period = kind
            )
            select sensor_id, s.readings is not null, to_millis(greatest(s.period_end, e.period_end)) - 1,
                   kind || ' of ' || sensor_id || ', ' || measure || ' from ' || period_start || case
                       when s.readings is null then ' is missing'
                       when e.readings is null then ' is surplus'
                       when (s.period_end, s.min_value, s.min_at, s.max_value, s.readings)
                            is distinct from (e.period_end, e.min_value, e.min_at, e.max_value, e.readings)
                         or not abs(s.avg_value - e.avg_value) <= 1e-9 * greatest(abs(e.min_value), abs(e.max_value))
                           then concat(' has min ', s.min_value, ', max ', s.max_value, ', mean ', s.avg_value, ' of ', s.readings,
                                       '; expected min ', e.min_value, ', max ', e.max_value, ', mean ', e.avg_value, ' of ', e.readings)
                   end
            from placed e full join stored s using (sensor_id, measure, period_start), given
            where period_start >= first and period_start < last""";

    private BatchRollups() {}

    /**
     * Compares the periods that start in a range, apart from the hours and days whose windows are pruned.
     *
     * @return a temporary table with a row for each rollup: its {@code sensor_id}, whether it is {@code stored}, its {@code reach}, which is the latest start of a window that bears on it, and {@code what} is wrong with it, or null
     */
    public static String compare(Connection connection, DerivedSettings settings, long from, long to)
            throws SQLException {
        Sql.update(
                connection,
                "create temporary table compared_rollups (sensor_id text collate \"C\", stored boolean, reach bigint, what text)");
        for (CalendarPeriod period : RollupTables.kept(settings)) {
            boolean month = period == CalendarPeriod.MONTH;
            String parts = month
                    ? "select *, period_start as start from all_rollups where period = 'day'"
                    : "select *, window_start as start from measure_windows";
            long first = Math.max(
                    Math.max(from, RollupTables.from(connection)),
                    month ? Times.NONE : Catalog.windowsFrom(connection));
            SortedMap<Long, Long> ends = periods(connection, parts, period, settings.zone());
            Sql.update(
                    connection,
                    COMPARE.formatted(parts),
                    period.word(),
                    Sql.longs(ends.keySet(), Long::longValue),
                    Sql.longs(ends.values(), Long::longValue),
                    first,
                    to);
        }
        return "compared_rollups";
    }

    /** The end of each period by its start, for all periods that overlap a day in UTC on which one of the parts starts. */
    private static SortedMap<Long, Long> periods(
            Connection connection, String parts, CalendarPeriod period, ZoneId zone) throws SQLException {
        SortedMap<Long, Long> ends = new TreeMap<>();
        Sql.each(
                connection,
                "select distinct floor(to_millis(start)::float8 / " + DAY_MILLIS + ")::bigint from (" + parts
                        + ") parts",
                row -> {
                    long day = row.getLong(1) * DAY_MILLIS;
                    for (long start = period.start(day, zone);
                            start < day + DAY_MILLIS;
                            start = period.end(start, zone)) {
                        ends.put(start, period.end(start, zone));
                    }
                });
        return ends;
    }
}
