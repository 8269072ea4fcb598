package io.lowwater.cli.setup;

import io.lowwater.Job;
import io.lowwater.cli.support.Author;
import io.lowwater.cli.support.Subcommand;
import io.lowwater.config.Settings;
import io.lowwater.core.Notice;
import io.lowwater.postgres.Database;
import io.lowwater.sensors.derived.AppliedSettings;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code lowwater init}. */
@Command(
        name = "init",
        description = "Creates missing topics and relations, and migrates the database. Safe to repeat.",
        footer = "  lowwater init --config production.yaml")
public final class InitCommand extends Subcommand {
    @Option(
            names = "--accept-loss",
            description = "Goes on without the records that Kafka deleted before a job had read them.")
    private boolean acceptLoss;

    @Option(
            names = "--discard-history",
            description = "Deletes the rollups whose windows are pruned, if these settings no longer ask for them.")
    private boolean discardHistory;

    @Option(
            names = "--reapply",
            paramLabel = "RULE",
            description = "Judges the whole past by the alert rule as it is now. May be repeated.")
    private List<String> reapplied = new ArrayList<>();

    @Mixin
    private Author author;

    @Option(names = "--no-check", description = "Does not check afterwards whether the jobs would start.")
    private boolean noCheck;

    @Option(
            names = "--topic-start",
            paramLabel = "TOPIC=WHERE",
            description =
                    "Where to go on in a topic that has a new id: same-offsets, earliest, latest, a time, or offsets such as 0:120,1:98.")
    private Map<String, String> topicStarts = new LinkedHashMap<>();

    @Option(names = "--rename-from", paramLabel = "NAME", description = "The name that this pipeline had until now.")
    private @Nullable String earlierName;

    @Override
    public Integer call() {
        Settings settings = options.load();
        Map<String, NewTopicStart> starts = new HashMap<>();
        topicStarts.forEach((topic, where) -> {
            require(
                    settings.topics().contains(topic),
                    "--topic-start names " + topic + ", which is none of " + String.join(", ", settings.topics()));
            require(
                    settings.sourceTopics().contains(topic) || where.equals(NewTopicStart.SAME_OFFSETS),
                    "--topic-start takes only same-offsets for " + topic + ", which is no source topic");
            starts.put(topic, new NewTopicStart(where));
        });
        Setup.migrate(settings).forEach(this::tell);
        Setup.claim(settings, earlierName).forEach(this::tell);
        Setup.prepareTopics(settings, starts, /* mayGetCopies= */ true).forEach(this::tell);
        DwdSetup.prepare(settings, err()).forEach(this::tell);
        if (acceptLoss) {
            Setup.acceptLoss(settings).forEach(this::tell);
        }
        if (discardHistory) {
            Database.with(settings.postgres(), connection -> {
                AppliedSettings.discardHistory(connection, settings);
                return settings;
            });
            out().println(
                            "Of the rollups whose windows are pruned, only those that these settings ask for are left. Restart the reconciler with them.");
        }
        if (!reapplied.isEmpty()) {
            Database.with(settings.postgres(), connection -> {
                author.sign(connection);
                AppliedSettings.reapply(connection, settings, reapplied);
                return settings;
            });
            out().println("The reconciler will judge all kept readings again by " + String.join(" and ", reapplied)
                    + ". `lowwater wait` returns when it has, and alert_history records what changed.");
        }
        if (noCheck) {
            return 0;
        }
        List<String> problems = Preflight.problems(settings, List.of(Job.values()), 1);
        if (!problems.isEmpty()) {
            note("lowwater: the topics and the schema exist, but the jobs would not start with these settings:");
            problems.forEach(problem -> note("- " + problem));
            return 1;
        }
        out().println("The topics and the database are ready.");
        return 0;
    }

    private void tell(Notice notice) {
        out().println(notice.line());
    }
}
