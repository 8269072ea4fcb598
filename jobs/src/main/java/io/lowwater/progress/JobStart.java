package io.lowwater.progress;

import io.lowwater.config.Settings;
import io.lowwater.config.Start;
import io.lowwater.kafka.Topics;
import io.lowwater.postgres.Catalog;
import io.lowwater.postgres.PipelineSecret;
import java.io.Serializable;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * What a job learns from Kafka and PostgreSQL as it is submitted, so that mistakes show before it starts.
 *
 * @param group its consumer group, and its name in Flink
 * @param horizon windows that start before this time are pruned
 */
public record JobStart(
        Settings settings,
        String group,
        String pipelineId,
        PipelineSecret secret,
        long horizon,
        Map<String, TopicStart> starts)
        implements Serializable {

    /** Finds where the job starts in the topics that it reads, and checks that those it writes exist. */
    public static JobStart prepare(
            Connection connection, Settings settings, String group, List<String> reads, List<String> writes)
            throws SQLException {
        Map<String, TopicStart> starts = new HashMap<>();
        boolean wasSubmittedBefore = false;
        for (String topic : reads) {
            wasSubmittedBefore |= SourceProgress.hasBegun(connection, topic);
        }
        Start ofUnreadTopics = wasSubmittedBefore ? settings.start().forAddedTopic() : settings.start();
        try (Topics topics = Topics.forSubmission(settings.kafka())) {
            writes.forEach(topics::require);
            for (String topic : reads) {
                // A dimension needs all its rows, however old.
                Start start =
                        settings.lateTopics().contains(topic) || settings.dwd().hasOnlyDimensions(topic)
                                ? Start.EARLIEST
                                : ofUnreadTopics;
                starts.put(topic, TopicStart.resolve(connection, topics, topic, start));
                if (settings.sourceTopics().contains(topic)) {
                    InputSettings.recordJob(connection, topics, settings, topic);
                }
            }
        }
        LateTopicSwitch.markAndRecord(connection, settings, reads, writes);
        return new JobStart(
                settings,
                group,
                Catalog.pipelineId(connection),
                PipelineSecret.read(connection),
                Catalog.holdHorizons(connection).windows(),
                starts);
    }

    public TopicStart of(String topic) {
        return Objects.requireNonNull(starts.get(topic), topic);
    }
}
