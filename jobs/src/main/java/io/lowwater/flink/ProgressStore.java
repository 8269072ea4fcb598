package io.lowwater.flink;

import io.lowwater.LowwaterException;
import io.lowwater.config.KafkaSettings;
import io.lowwater.kafka.Topics;
import io.lowwater.kafka.Topics.Topic;
import io.lowwater.postgres.Store;
import io.lowwater.progress.PartitionProgress;
import io.lowwater.progress.SourceProgress;
import io.lowwater.progress.TopicStart;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Stores progress, for as long as the topic is the one it was. Flink's source would not notice a re-created one. */
final class ProgressStore implements Store<List<PartitionProgress>> {
    private static final long serialVersionUID = 1;
    private static final Logger LOG = LoggerFactory.getLogger(ProgressStore.class);

    private final KafkaSettings kafka;
    private final TopicStart start;
    private transient @Nullable Topics topics;

    ProgressStore(KafkaSettings kafka, TopicStart start) {
        this.kafka = kafka;
        this.start = start;
    }

    @Override
    public void write(Connection connection, List<List<PartitionProgress>> checkpoints) throws SQLException {
        checkTopic();
        SourceProgress.holdPresenceLock(connection, start.generation());
        SourceProgress.advance(connection, checkpoints.get(checkpoints.size() - 1));
    }

    /** Ends the job if the topic has another id. A missing topic passes, since a broker that has just started may not know it yet. */
    void checkTopic() {
        Optional<Topic> topic;
        try {
            if (topics == null) {
                topics = new Topics(kafka);
            }
            topic = topics.find(start.topic());
        } catch (LowwaterException e) {
            LOG.warn("The id of {} is unchecked: {}", start.topic(), e.getMessage());
            return;
        }
        if (topic.isPresent() && !topic.get().id().equals(start.topicId())) {
            throw ChainedOperator.withoutRestart(TopicStart.recreated(start.topic()));
        }
    }

    @Override
    public void close() {
        if (topics != null) {
            topics.close();
        }
    }
}
