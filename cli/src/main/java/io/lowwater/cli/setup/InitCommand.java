package io.lowwater.cli.setup;

import io.lowwater.Job;
import io.lowwater.cli.support.Subcommand;
import io.lowwater.config.Settings;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code lowwater init}. */
@Command(
        name = "init",
        description = "Creates missing topics and migrates the database. Safe to repeat.",
        footer = "  lowwater init --config production.yaml")
public final class InitCommand extends Subcommand {
    @Option(
            names = "--accept-loss",
            description = "Goes on without the records that Kafka deleted before a job had read them.")
    private boolean acceptLoss;

    @Override
    public Integer call() {
        Settings settings = options.load();
        Setup.migrate(settings).forEach(out()::println);
        Setup.prepareTopics(settings).forEach(out()::println);
        if (acceptLoss) {
            Setup.acceptLoss(settings).forEach(out()::println);
        }
        List<String> problems = Preflight.problems(settings, List.of(Job.values()));
        if (!problems.isEmpty()) {
            note("lowwater: the topics and the schema exist, but the jobs would not start with these settings:");
            problems.forEach(problem -> note("- " + problem));
            return 1;
        }
        out().println("The topics and the database are ready.");
        return 0;
    }
}
