package io.lowwater.cli.setup;

import io.lowwater.Job;
import io.lowwater.cli.support.Failures;
import io.lowwater.cli.support.Subcommand;
import io.lowwater.config.SettingsException;
import io.lowwater.flink.ShardBundle;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code lowwater check}. */
@Command(
        name = "check",
        description =
                "Tells whether the jobs would start with these settings, and changes nothing. Exits with 1 if not.",
        footer = {"  lowwater check --config new.yaml", "  lowwater check sensors reconcile"})
public final class CheckCommand extends Subcommand {
    @Parameters(paramLabel = "JOB", description = "sensors, orders or reconcile (default: all three).")
    private List<Job> jobs = List.of(Job.values());

    @Option(
            names = "--parallelism",
            paramLabel = "N",
            description = "The jobs' parallelism, to count their connections (default: ${DEFAULT-VALUE}).")
    private int parallelism = 1;

    @Override
    public Integer call() {
        require(
                parallelism >= 1 && parallelism <= ShardBundle.SHARDS,
                "--parallelism takes 1 to " + ShardBundle.SHARDS);
        List<String> problems;
        try {
            problems = Preflight.problems(options.load(), jobs, parallelism);
        } catch (SettingsException e) {
            problems = List.of(Failures.line(e));
        }
        if (!problems.isEmpty()) {
            out().println("The jobs would not start with these settings:");
            problems.forEach(problem -> out().println("- " + problem));
            return 1;
        }
        out().println("The jobs would start with these settings.");
        return 0;
    }
}
