package io.lowwater.cli.status;

import io.lowwater.cli.support.Subcommand;
import io.lowwater.cli.term.Terminal;
import io.lowwater.config.Settings;
import io.lowwater.core.Pause;
import java.time.Duration;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code lowwater status}. */
@Command(
        name = "status",
        description =
                "Tells whether the jobs keep up and, if not, why, and how old the newest input is. Exits with 1 when unhealthy.",
        footer = {"  lowwater status --watch", "  lowwater status --json | jq .problems"})
public final class StatusCommand extends Subcommand {
    private static final String CLEAR_SCREEN = "\033[H\033[2J";

    @Option(names = "--json", description = "Prints one JSON object.")
    private boolean json;

    @Option(names = "--watch", description = "Looks again every two seconds, until Ctrl-C.")
    private boolean watch;

    @Override
    public Integer call() {
        Settings settings = options.load();
        while (true) {
            Status status = Status.take(settings);
            if (json) {
                out().println(status.json());
            } else {
                out().print(!watch ? "" : Terminal.isStandardOutput() ? CLEAR_SCREEN : "\n");
                status.print(out());
            }
            if (!watch) {
                return status.isHealthy() ? 0 : 1;
            }
            checkOutput();
            Pause.of(Duration.ofSeconds(2));
        }
    }
}
