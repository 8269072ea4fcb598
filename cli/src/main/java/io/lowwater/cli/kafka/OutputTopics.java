package io.lowwater.cli.kafka;

import io.lowwater.config.Settings;
import io.lowwater.kafka.Topics;
import io.lowwater.kafka.Topics.Topic;
import io.lowwater.progress.Generations;
import io.lowwater.progress.Generations.Generation;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The topics that the jobs write. One that has been deleted has taken results with it, until {@code verify --repair} makes up for them. */
public final class OutputTopics {
    private OutputTopics() {}

    public static List<String> names(Settings settings) {
        return settings.topics().stream()
                .filter(name -> !settings.sourceTopics().contains(name))
                .toList();
    }

    /** One sentence, with the cure, for each of them that is missing, has been replaced, or is incomplete. */
    public static List<String> problems(Connection connection, Topics topics, Settings settings) throws SQLException {
        List<String> problems = new ArrayList<>();
        for (String name : names(settings)) {
            Optional<Topic> topic = topics.find(name);
            Optional<Generation> known = Generations.newest(connection, name);
            if (topic.isEmpty()
                    || (known.isPresent() && !topic.get().mayBe(known.get().topicId()))) {
                problems.add("The topic " + name
                        + " has been deleted; run `lowwater init`, and then `lowwater verify --repair`.");
            } else if (known.filter(Generation::incomplete).isPresent()) {
                problems.add(incomplete(settings, name));
            }
        }
        return problems;
    }

    public static String incomplete(Settings settings, String name) {
        if (name.equals(settings.derived().resultTopic())) {
            return name
                    + " has replaced a deleted topic or was switched off for a while, so it may lack rows or hold outdated ones; once the jobs run, `lowwater verify --repair` mends that.";
        }
        return name
                + (settings.lateTopics().contains(name)
                        ? " has replaced another topic or has lost records, so late records that were waiting at that time are in no result"
                        : " has replaced a deleted topic, so it lacks the earlier rows")
                + "; once the jobs run, `lowwater verify --repair` mends that.";
    }
}
