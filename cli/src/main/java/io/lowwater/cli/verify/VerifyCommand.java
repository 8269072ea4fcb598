package io.lowwater.cli.verify;

import io.lowwater.cli.support.Range;
import io.lowwater.cli.support.SourceFlags;
import io.lowwater.cli.support.Subcommand;
import io.lowwater.cli.term.Progress;
import io.lowwater.cli.term.Text;
import io.lowwater.cli.verify.Verification.Mode;
import io.lowwater.config.Settings;
import io.lowwater.config.SourceUrl;
import io.lowwater.config.StreamSettings;
import io.lowwater.dwd.audit.Scope;
import io.lowwater.dwd.audit.SourceComparison;
import io.lowwater.dwd.audit.SourceFindings;
import io.lowwater.postgres.Database;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code lowwater verify}. */
@Command(
        name = "verify",
        description = "Recomputes the results from the topics or a source database, and compares them with PostgreSQL.",
        footer = {
            "  lowwater verify --from 2024-05-01 --to 2024-05-02",
            "  lowwater verify --repair",
            "  lowwater verify --source --repair",
            "  lowwater verify --source 'jdbc:mysql://db/shop?user=audit' --source-password-file secret"
        })
public final class VerifyCommand extends Subcommand {

    @Option(names = "--from", paramLabel = "TIME", description = "The first event time to check.")
    private @Nullable String from;

    @Option(names = "--to", paramLabel = "TIME", description = "The event time to stop before.")
    private @Nullable String to;

    @Option(names = "--repair", description = "Mends wrong, missing and surplus rows. The jobs may keep running.")
    private boolean repair;

    @Option(
            names = "--accept-loss",
            description =
                    "Lets --repair also delete the values that only earlier settings could read or, with --source, a large share of a table.")
    private boolean acceptLoss;

    @Option(
            names = "--source",
            paramLabel = "JDBC_URL",
            arity = "0..1",
            description =
                    "Compares the stored rows with this PostgreSQL or MySQL database (default: source.url), and only reads it.")
    private @Nullable String source;

    @Option(
            names = "--source-password-file",
            paramLabel = "FILE",
            description = "A file whose first line is the source's password.")
    private @Nullable Path passwordFile;

    @Option(
            names = "--grace",
            paramLabel = "DURATION",
            converter = DurationConverter.class,
            description = "How long a change in the source may take to reach Kafka (default: source.grace).")
    private @Nullable Duration grace;

    @Override
    public Integer call() {
        require(
                source != null || (passwordFile == null && grace == null),
                "--source-password-file and --grace need --source");
        require(repair || !acceptLoss, "--accept-loss needs --repair");
        Settings settings = options.load();
        Range range = range(from, to, settings);
        if (source != null) {
            return compareWithSource(settings, SourceFlags.url(settings.source(), source, passwordFile), range) ? 0 : 1;
        }
        Mode mode = acceptLoss ? Mode.REPAIR_ACCEPTING_LOSS : repair ? Mode.REPAIR : Mode.CHECK;
        return new Verification(settings, range, mode).run(out(), err()) ? 0 : 1;
    }

    private boolean compareWithSource(Settings settings, SourceUrl url, Range range) {
        require(
                settings.dwd().streams().stream().anyMatch(StreamSettings::isChangeData),
                "--source compares change data, and no stream is that; see orders.format");
        Scope scope = new Scope(
                url,
                Objects.requireNonNullElse(grace, settings.source().grace()),
                range.from(),
                range.to(),
                acceptLoss ? Scope.Repair.ACCEPTING_LOSS : repair ? Scope.Repair.CAUTIOUS : Scope.Repair.NONE,
                Duration.ZERO);
        SourceFindings found;
        try (Progress progress = Progress.ofCount(err(), "Source rows", Progress.UNKNOWN)) {
            found = SourceComparison.run(settings, scope, new SourceComparison.Listener() {
                @Override
                public void scanned(long rows) {
                    progress.update(rows);
                }

                @Override
                public void suspects(long rows) {
                    progress.println(
                            "Looking again at " + Text.count(rows, "row") + ", in case changes are in flight.");
                }
            });
        }
        return new SourceReport(
                        settings,
                        found,
                        Database.with(
                                settings.postgres(),
                                connection -> PairsOutOfBounds.describe(connection, settings.dwd())),
                        repair)
                .print(out());
    }
}
