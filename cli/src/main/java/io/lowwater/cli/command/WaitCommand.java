package io.lowwater.cli.command;

import io.lowwater.cli.pipeline.CatchUp;
import io.lowwater.cli.term.Progress;
import io.lowwater.config.Settings;
import java.io.PrintWriter;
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
        await(options.load(), timeout, err(), () -> {});
        return 0;
    }

    static void await(Settings settings, Duration timeout, PrintWriter err, Runnable check) {
        try (Progress progress = Progress.ofCount(err, "Messages still to store", Progress.UNKNOWN)) {
            CatchUp.await(settings, timeout, remaining -> {
                check.run();
                progress.update(remaining);
            });
        }
    }
}
