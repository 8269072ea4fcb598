package io.lowwater.cli.prune;

import io.lowwater.cli.support.Subcommand;
import io.lowwater.cli.term.Progress;
import io.lowwater.cli.term.Table;
import io.lowwater.cli.term.Text;
import io.lowwater.config.Settings;
import io.lowwater.core.Limits;
import io.lowwater.core.Times;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.PinnedSettings;
import io.lowwater.postgres.Pruner;
import io.lowwater.postgres.Sql;
import io.lowwater.retention.Cutoffs;
import io.lowwater.retention.Pruning;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code lowwater prune}. */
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
            PinnedSettings.check(connection, settings);
            Cutoffs cutoffs = Cutoffs.at(connection, settings, time);
            connection.setNetworkTimeout(Runnable::run, 0);
            // A sequential scan for each page of sensors would make the cost quadratic.
            Sql.update(connection, "set enable_seqscan = off; set jit = off");
            connection.setAutoCommit(false);
            try (Progress progress = Progress.ofCount(err(), "Rows", Progress.UNKNOWN)) {
                Pruner pruner = new Pruner(connection, dryRun, progress::update);
                Pruning.run(pruner, settings, cutoffs);
                pruner.removed().forEach((relation, rows) -> table.row(relation, Text.count(rows)));
            }
            table.print(out());
            out().println("The horizon " + (dryRun ? "would be " : "is ") + Times.iso(cutoffs.orders()) + ".");
            if (cutoffs.windows() >= Limits.EARLIEST_TIME && cutoffs.windows() != cutoffs.orders()) {
                out().println(
                                "Windows stay from " + Times.iso(cutoffs.windows())
                                        + ": each goes only when it has expired, and lies wholly behind the horizon. With rollups, they go by whole days.");
            }
            return 0;
        });
    }
}
