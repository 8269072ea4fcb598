package io.lowwater.cli.status;

import io.lowwater.config.Settings;
import io.lowwater.kafka.TopicReader;
import io.lowwater.kafka.Topics;
import io.lowwater.progress.Generations;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;

/** Once sources are declared, {@code sensors.topic} is read only by one without a topic of its own. So adding a second gateway can cut off the first. */
final class AbandonedTopic {
    private static final long RECENT_MILLIS = Duration.ofHours(1).toMillis();

    private AbandonedTopic() {}

    /** The problem, if the pipeline has read that topic before, and recent readings on it are left unread. */
    static Optional<String> problem(Connection connection, Topics topics, TopicReader reader, Settings settings)
            throws SQLException {
        String name = settings.sensors().topic();
        if (!settings.sensorsEnabled() || settings.readingTopics().contains(name)) {
            return Optional.empty();
        }
        Optional<Generations.Generation> generation = Generations.newest(connection, name);
        Optional<Topics.Topic> topic = generation.flatMap(known -> topics.find(name));
        if (topic.isEmpty()) {
            return Optional.empty();
        }
        long since = System.currentTimeMillis() - RECENT_MILLIS;
        return Survey.partitions(
                        connection,
                        topics,
                        reader,
                        topic.get(),
                        generation.orElseThrow().number())
                .stream()
                .filter(partition -> partition.lag() > 0 && partition.newestInput() > since)
                .findAny()
                .map(partition -> "Readings have come on " + name
                        + " within the last hour, but no source reads that topic any more."
                        + " Declare a source for it, as in sensors.sources.NAME.topic=" + name
                        + ", or stop its senders.");
    }
}
