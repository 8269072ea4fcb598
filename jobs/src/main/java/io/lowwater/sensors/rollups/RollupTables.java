package io.lowwater.sensors.rollups;

import io.lowwater.config.CalendarPeriod;
import io.lowwater.config.DerivedSettings;
import io.lowwater.core.Times;
import io.lowwater.postgres.Catalog;
import io.lowwater.postgres.Pruner;
import io.lowwater.postgres.Sql;
import io.lowwater.postgres.TimePartitions;
import io.lowwater.sensors.store.WindowTables;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;

/** Which rollups exist, and what a change of the settings and retention do to their tables. */
public final class RollupTables {
    public static final TimePartitions PARTITIONS = new TimePartitions("rollup_rows", "period_start");

    private RollupTables() {}

    /** The periods that are kept, shortest first. Days and months take little room, and are kept even if they are not shown. */
    public static List<CalendarPeriod> kept(DerivedSettings settings) {
        return Stream.of(CalendarPeriod.values())
                .filter(period -> period == CalendarPeriod.HOUR ? settings.hasHours() : settings.hasRollups())
                .toList();
    }

    /** No period that starts before this time has a rollup. It may be {@link Times#NONE}. */
    public static long from(Connection connection) throws SQLException {
        return Sql.one(
                connection,
                "select to_millis(greatest(rollups_from, retained_from)) from derived_state",
                row -> Sql.longOr(row, 1, Times.NONE));
    }

    /** Whether a period of these kinds has a rollup that cannot be computed again, because its windows are pruned. */
    public static boolean outlivesWindows(Connection connection, List<CalendarPeriod> periods) throws SQLException {
        return Sql.exists(
                connection,
                "select from rollup_rows where period = any (?) and period_start < from_millis(?)",
                Sql.texts(periods, CalendarPeriod::word),
                Sql.atLeastEarliest(Catalog.windowsFrom(connection)));
    }

    /** Deletes the rollups of these kinds of period that start before the time. */
    public static void discard(Connection connection, List<CalendarPeriod> periods, long before) throws SQLException {
        for (String table : List.of("open_periods", "rollup_rows")) {
            Sql.update(
                    connection,
                    "delete from " + table + " where period = any (?) and period_start < from_millis(?)",
                    Sql.texts(periods, CalendarPeriod::word),
                    Sql.atLeastEarliest(before));
        }
    }

    /** Lets rollups begin with the first period that has all its windows. */
    public static void startAtStoredWindows(Connection connection) throws SQLException {
        long time = Catalog.windowsFrom(connection);
        Sql.update(
                connection, "update derived_state set rollups_from = from_millis(?)", time == Times.NONE ? null : time);
    }

    /** The cutoff of {@code retention.rollups}, or {@link Times#NONE}. */
    public static long retainedFrom(Connection connection) throws SQLException {
        return Sql.one(
                connection,
                "select to_millis(retained_from) from derived_state",
                row -> Sql.longOr(row, 1, Times.NONE));
    }

    /** Hides the periods that start before the time, for {@link #prune} to remove. */
    public static void retainFrom(Connection connection, long time) throws SQLException {
        if (time != Times.NONE) {
            Sql.update(
                    connection,
                    "update derived_state set retained_from = greatest(retained_from, from_millis(?))",
                    time);
            Sql.update(connection, "delete from open_periods where period_start < from_millis(?)", time);
        }
    }

    /** Removes the rows that {@link #retainFrom} has hidden. */
    public static void prune(Pruner pruner) throws SQLException {
        long from = Sql.atLeastEarliest(retainedFrom(pruner.connection()));
        pruner.dropPartitions(null, PARTITIONS, from);
        WindowTables.inPagesOfSensors(
                pruner.connection(),
                page -> pruner.delete(
                        null,
                        "rollup_rows",
                        "sensor_id = any (?) and period in ('hour', 'day', 'month') and period_start < from_millis(?)",
                        page.toArray(String[]::new),
                        from));
    }
}
