package io.lowwater.cli.prune;

import io.lowwater.cli.support.Subcommand;
import io.lowwater.cli.term.Progress;
import io.lowwater.cli.term.Table;
import io.lowwater.cli.term.Text;
import io.lowwater.config.Settings;
import io.lowwater.config.WindowShape;
import io.lowwater.core.Limits;
import io.lowwater.core.Times;
import io.lowwater.orders.Join;
import io.lowwater.orders.JoinTables;
import io.lowwater.orders.changedata.SourceTables;
import io.lowwater.postgres.Catalog;
import io.lowwater.postgres.Catalog.Horizons;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.DeadLetterStore;
import io.lowwater.postgres.PinnedSettings;
import io.lowwater.postgres.Pruner;
import io.lowwater.postgres.Sql;
import io.lowwater.progress.SourceProgress;
import io.lowwater.sensors.WindowTables;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code lowwater prune}. It moves the horizons first, so it may be stopped and repeated at any point. */
@Command(
        name = "prune",
        description = "Removes the results behind an event-time horizon. Records behind it are then dead letters.",
        footer = {"  lowwater prune --older-than 90d --dry-run", "  lowwater prune --before 2024-01-01"})
public final class PruneCommand extends Subcommand {
    @Option(names = "--before", paramLabel = "TIME", description = "The horizon.")
    private @Nullable String before;

    @Option(
            names = "--older-than",
            paramLabel = "DURATION",
            converter = DurationConverter.class,
            description = "The horizon, as an age.")
    private @Nullable Duration age;

    @Option(names = "--dry-run", description = "Counts what would go, and changes nothing.")
    private boolean dryRun;

    @Override
    public Integer call() {
        require((before == null) != (age == null), "give either --before TIME or --older-than DURATION");
        Settings settings = options.load();
        long now = System.currentTimeMillis();
        long time = before != null
                ? time("--before", before, settings)
                : Math.max(
                        Limits.EARLIEST_TIME, now - Objects.requireNonNull(age).toMillis());
        require(time <= now, "the horizon lies in the future, so every new record would be refused");
        return Database.with(settings.postgres(), connection -> {
            Table table = new Table("relation", dryRun ? "rows that would go" : "rows removed");
            Horizons horizons = horizonsFor(connection, settings, time);
            // A sequential scan for each page of sensors would make the cost quadratic.
            Sql.update(connection, "set enable_seqscan = off; set jit = off");
            connection.setAutoCommit(false);
            if (!dryRun) {
                Catalog.moveHorizons(connection, horizons);
                connection.commit();
            }
            try (Progress progress = Progress.ofCount(err(), "Rows", Progress.UNKNOWN)) {
                remove(new Pruner(connection, dryRun, progress::update), settings, horizons)
                        .forEach((relation, rows) -> table.row(relation, Text.count(rows)));
            }
            table.print(out());
            out().println("The horizon " + (dryRun ? "would be " : "is ") + Times.iso(horizons.orders()) + ".");
            if (horizons.windows() >= Limits.EARLIEST_TIME && horizons.windows() != horizons.orders()) {
                out().println("Windows stay from " + Times.iso(horizons.windows())
                        + ": each goes only when it has expired, and lies wholly behind the horizon.");
            }
            return 0;
        });
    }

    /**
     * The horizons never move back. That of windows falls on a window's start, and stops at the first window that has not
     * expired, since the sensors job takes readings for that one without looking at the horizon.
     */
    private static Horizons horizonsFor(Connection connection, Settings settings, long time) throws SQLException {
        PinnedSettings.check(connection, settings);
        WindowShape shape = settings.sensors().window();
        long windows =
                Math.min(shape.start(shape.first(time)), WindowTables.firstUnexpired(connection, settings.sensors()));
        Horizons old = Catalog.holdHorizons(connection);
        return new Horizons(Math.max(old.windows(), windows), Math.max(old.orders(), time));
    }

    /** Returns the number of rows, by relation. */
    private static Map<String, Long> remove(Pruner pruner, Settings settings, Horizons horizons) throws SQLException {
        WindowTables.prune(pruner, horizons.windows());
        for (Join join : Join.all(settings)) {
            new JoinTables(pruner.connection(), join).prune(pruner, horizons.orders());
        }
        SourceTables.prune(pruner, settings, horizons.orders());
        DeadLetterStore.prune(pruner, horizons.orders());
        SourceProgress.pruneMarks(pruner, horizons.windows());
        pruner.connection().commit();
        return pruner.removed();
    }
}
