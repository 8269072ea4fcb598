package io.lowwater.cli.verify;

import io.lowwater.cli.support.Subcommand;
import io.lowwater.config.Settings;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code lowwater verify}. */
@Command(
        name = "verify",
        description = "Recomputes the results from the topics, and compares them with PostgreSQL.",
        footer = {"  lowwater verify --from 2024-05-01 --to 2024-05-02", "  lowwater verify --repair"})
public final class VerifyCommand extends Subcommand {
    @Option(names = "--from", paramLabel = "TIME", description = "The first event time to check.")
    private @Nullable String from;

    @Option(names = "--to", paramLabel = "TIME", description = "The event time to stop before.")
    private @Nullable String to;

    @Option(names = "--repair", description = "Mends wrong, missing and surplus rows. The jobs may keep running.")
    private boolean repair;

    @Override
    public Integer call() {
        Settings settings = options.load();
        Range range = new Range(
                from == null ? Range.ALL.from() : time("--from", from, settings),
                to == null ? Range.ALL.to() : time("--to", to, settings));
        require(range.from() < range.to(), "--from must come before --to");
        return new Verification(settings, range, repair).run(out(), err()) ? 0 : 1;
    }
}
