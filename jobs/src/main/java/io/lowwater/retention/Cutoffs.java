package io.lowwater.retention;

import io.lowwater.config.CalendarPeriod;
import io.lowwater.config.DerivedSettings;
import io.lowwater.config.RetentionSettings;
import io.lowwater.config.SensorSettings;
import io.lowwater.config.Settings;
import io.lowwater.config.WindowShape;
import io.lowwater.core.Limits;
import io.lowwater.core.Times;
import io.lowwater.postgres.Catalog;
import io.lowwater.sensors.derived.AppliedSettings;
import io.lowwater.sensors.rollups.RollupTables;
import io.lowwater.sensors.store.WindowTables;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * For each kind of result, the event time behind which it is removed, or {@link Times#NONE}.
 *
 * @param readings a window's start; earlier readings are also refused
 * @param windows a window's start, and no later than {@code readings}
 */
public record Cutoffs(long readings, long windows, long rollups, long orders) {
    /** Those that the database has. */
    public static Cutoffs stored(Connection connection, Settings settings) throws SQLException {
        Catalog.Horizons horizons = Catalog.holdHorizons(connection);
        // A role that prunes no rollups need not be allowed to see them.
        long rollups = settings.retention().rollups() == null ? Times.NONE : RollupTables.retainedFrom(connection);
        return new Cutoffs(horizons.windows(), Catalog.windowsFrom(connection), rollups, horizons.orders());
    }

    /** What {@code prune} removes for a horizon. It moves no cutoff of rollups or alerts. */
    public static Cutoffs at(Connection connection, Settings settings, long time) throws SQLException {
        long windows = windowStart(connection, settings, time, LongUnaryOperator.identity());
        return new Cutoffs(windows, windows, Times.NONE, time).orLater(stored(connection, settings));
    }

    /** What the retention settings remove at this time. Each cutoff falls on a bound of its table's partitions. */
    public static Cutoffs due(Connection connection, Settings settings, long now) throws SQLException {
        RetentionSettings kept = settings.retention();
        long windows = windowStart(connection, settings, now, kept.windows());
        return new Cutoffs(
                        Math.max(windows, windowStart(connection, settings, now, kept.readings())),
                        windows,
                        floor(CalendarPeriod.MONTH, settings, now, kept.rollups()),
                        floor(CalendarPeriod.DAY, settings, now, kept.orders()))
                .orLater(stored(connection, settings));
    }

    /** A cutoff never moves back. */
    private Cutoffs orLater(Cutoffs old) {
        return new Cutoffs(
                Math.max(readings, old.readings),
                Math.max(windows, old.windows),
                Math.max(rollups, old.rollups),
                Math.max(orders, old.orders));
    }

    private static long floor(CalendarPeriod period, Settings settings, long now, @Nullable Duration age) {
        return age == null
                ? Times.NONE
                : PartitionGrid.of(period, age, settings.timeZone()).floor(now - age.toMillis());
    }

    private static long windowStart(Connection connection, Settings settings, long now, @Nullable Duration age)
            throws SQLException {
        return age == null
                ? Times.NONE
                : windowStart(
                        connection,
                        settings,
                        now - age.toMillis(),
                        PartitionGrid.of(CalendarPeriod.DAY, age, settings.timeZone())::floor);
    }

    /**
     * The start of the first window to keep. That is no later than the first that has not expired, since the sensors job takes readings for that one
     * without looking at the horizon. With rollups it is the start of a day, since a period must keep all its windows or none.
     */
    private static long windowStart(Connection connection, Settings settings, long time, LongUnaryOperator floor)
            throws SQLException {
        SensorSettings sensors = settings.sensorsEnabled()
                ? settings.sensors()
                : WindowTables.recordedSettings(connection, settings.sensors());
        WindowShape shape = sensors.window();
        long start = Math.min(shape.start(shape.first(time)), WindowTables.firstUnexpired(connection, sensors));
        if (start < Limits.EARLIEST_TIME) {
            return Times.NONE;
        }
        DerivedSettings derived = AppliedSettings.read(connection);
        long bound = floor.applyAsLong(start);
        bound = derived.hasRollups() ? CalendarPeriod.DAY.start(bound, derived.zone()) : bound;
        return shape.start(shape.last(bound - 1) + 1);
    }
}
