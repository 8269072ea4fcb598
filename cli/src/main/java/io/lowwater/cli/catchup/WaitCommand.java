package io.lowwater.cli.catchup;

import io.lowwater.cli.support.Subcommand;
import java.time.Duration;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code lowwater wait}. */
@Command(
        name = "wait",
        description = "Returns once everything now in the topics is in PostgreSQL, reconciliation included.",
        footer = "  lowwater send readings day.csv && lowwater wait && lowwater export sensor_windows")
public final class WaitCommand extends Subcommand {
    @Option(
            names = "--timeout",
            paramLabel = "DURATION",
            converter = DurationConverter.class,
            description = "Fails after this long (default: 10min).")
    private Duration timeout = Duration.ofMinutes(10);

    @Override
    public Integer call() {
        CatchUp.awaitWithProgress(options.load(), timeout, err(), () -> {});
        return 0;
    }
}
