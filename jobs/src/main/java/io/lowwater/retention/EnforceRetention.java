package io.lowwater.retention;

import io.lowwater.config.CalendarPeriod;
import io.lowwater.config.RetentionSettings;
import io.lowwater.config.Settings;
import io.lowwater.flink.Chore;
import io.lowwater.postgres.Catalog;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.Pruner;
import io.lowwater.postgres.TimePartitions;
import io.lowwater.postgres.WriteSession;
import io.lowwater.sensors.kept.KeptReadings;
import io.lowwater.sensors.rollups.RollupTables;
import io.lowwater.sensors.store.WindowTables;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The reconciler's chore that makes partitions ahead of time, and prunes whenever a cutoff of the retention settings has moved. */
public final class EnforceRetention implements Chore {
    private static final long serialVersionUID = 1;
    private static final Logger LOG = LoggerFactory.getLogger(EnforceRetention.class);

    /** It looks once in so many checkpoint intervals, which is once a minute by default. */
    private static final int INTERVALS = 12;

    private final Settings settings;

    public EnforceRetention(Settings settings) {
        this.settings = settings;
    }

    /** Whether something lies behind the settings' cutoffs that may not have been removed. */
    public static boolean isDue(Connection connection, Settings settings, long now) throws SQLException {
        return Catalog.isPruning(connection)
                || !Cutoffs.due(connection, settings, now).equals(Cutoffs.stored(connection, settings));
    }

    /** A failure is left for {@code status} to report, since late readings and alerts must not wait for retention. */
    @Override
    public Duration run(WriteSession session) throws SQLException, InterruptedException {
        try {
            session.commit(
                    settings.sensorsEnabled() ? settings.sensors().pinned() : Map.of(),
                    connection -> enforce(connection, System.currentTimeMillis()));
            report(session, null);
        } catch (TimePartitions.Busy e) {
            LOG.warn("Retention waits: {}", e.getMessage());
        } catch (SQLException e) {
            String failure = Database.explain(settings.postgres(), e).getMessage();
            LOG.error("Retention has failed: {}", failure);
            report(session, failure);
        }
        return settings.checkpointInterval().multipliedBy(INTERVALS);
    }

    private static void report(WriteSession session, @Nullable String failure)
            throws SQLException, InterruptedException {
        session.commit(Map.of(), connection -> {
            Catalog.setRetentionFailure(connection, failure);
            return session;
        });
    }

    /** Does what is due at this time, and commits. Returns whether it pruned. */
    public boolean enforce(Connection connection, long now) throws SQLException {
        // The first cut of a large table scans it.
        connection.setNetworkTimeout(Runnable::run, 0);
        RetentionSettings kept = settings.retention();
        cutAhead(connection, WindowTables.PARTITIONS, CalendarPeriod.DAY, kept.windows(), now);
        if (settings.sensors().devices().keepsReadings()) {
            cutAhead(connection, KeptReadings.PARTITIONS, CalendarPeriod.DAY, kept.readings(), now);
        }
        if (settings.derived().hasRollups()) {
            cutAhead(connection, RollupTables.PARTITIONS, CalendarPeriod.MONTH, kept.rollups(), now);
        }
        boolean due = isDue(connection, settings, now);
        if (due) {
            Pruning.run(new Pruner(connection, false, rows -> {}), settings, Cutoffs.due(connection, settings, now));
        }
        return due;
    }

    /** Keeps one whole partition ready beyond the present one. */
    private void cutAhead(
            Connection connection, TimePartitions table, CalendarPeriod period, @Nullable Duration age, long now)
            throws SQLException {
        if (age == null) {
            return;
        }
        PartitionGrid grid = PartitionGrid.of(period, age, settings.timeZone());
        long until = grid.next(grid.next(now));
        if (table.cutThrough(connection) < until) {
            TimePartitions.exclusively(connection, locked -> {
                table.cut(locked, grid.floor(now - age.toMillis()) - 1, now, until, grid::next);
                return table;
            });
        }
    }
}
