package io.lowwater.cli.command;

import io.lowwater.cli.prune.Pruning;
import io.lowwater.cli.term.Progress;
import io.lowwater.cli.term.Table;
import io.lowwater.cli.term.Text;
import io.lowwater.config.Settings;
import io.lowwater.ingest.Limits;
import io.lowwater.result.IsoTime;
import io.lowwater.store.Catalog.Horizons;
import io.lowwater.store.Database;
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
            Horizons horizons;
            try (Progress progress = Progress.ofCount(err(), "Rows", Progress.UNKNOWN)) {
                Pruning pruning = new Pruning(connection, settings, dryRun, progress::update);
                horizons = pruning.moveHorizons(time);
                pruning.remove(horizons).forEach((relation, rows) -> table.row(relation, Text.count(rows)));
            }
            table.print(out());
            out().println("The horizon " + (dryRun ? "would be " : "is ") + IsoTime.of(horizons.orders()) + ".");
            if (horizons.windows() >= Limits.EARLIEST_TIME && horizons.windows() != horizons.orders()) {
                out().println("Windows stay from " + IsoTime.of(horizons.windows())
                        + ": each goes only when it has expired, and lies wholly behind the horizon.");
            }
            return 0;
        });
    }
}
