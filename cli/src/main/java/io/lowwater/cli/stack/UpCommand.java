package io.lowwater.cli.stack;

import io.lowwater.Job;
import io.lowwater.LowwaterException;
import io.lowwater.cli.support.Lifetime;
import io.lowwater.cli.support.Subcommand;
import io.lowwater.core.Pause;
import io.lowwater.postgres.PinnedSettings;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code lowwater up}. */
@Command(
        name = "up",
        description = "Runs Kafka, PostgreSQL, Flink and the three jobs here, until Ctrl-C. The same folder resumes.",
        footer = {"  lowwater up --set sensors.window.size=1min", "  . .lowwater/env && psql"})
public final class UpCommand extends Subcommand {
    private static final int MOST_TASKS = 4;

    @Option(names = "--dir", paramLabel = "DIR", description = "Where the data lives (default: ${DEFAULT-VALUE}).")
    private Path folder = Path.of(".lowwater");

    @Option(names = "--parallelism", paramLabel = "N", description = "Tasks for each job (default: ${DEFAULT-VALUE}).")
    private int parallelism = 1;

    @Option(
            names = "--rename-from",
            paramLabel = "NAME",
            description = "The name that this folder's pipeline had until now.")
    private @Nullable String earlierName;

    @Mixin
    private StackPorts ports;

    @Override
    public Integer call() throws Exception {
        require(parallelism >= 1 && parallelism <= MOST_TASKS, "--parallelism takes 1 to " + MOST_TASKS);
        Map<String, String> given = options.given(System.getenv());
        try (Lifetime lifetime = new Lifetime()) {
            lifetime.own(HeapWatch::start);
            note("Starting Kafka, PostgreSQL and Flink in " + folder);
            LocalStack stack = LocalStack.in(lifetime, folder, ports, given, earlierName);
            stack.notices().forEach(this::note);
            stack.run(Job.enabled(stack.settings()), parallelism);
            out().println(stack.describe());
            while (true) {
                Pause.of(Duration.ofSeconds(1));
                stack.check();
            }
        } catch (PinnedSettings.Conflict e) {
            throw new LowwaterException(
                    e.getMessage() + ". To start afresh and leave " + folder + " as it is, give `up` another --dir", e);
        }
    }
}
