package io.lowwater.source;

import io.lowwater.LowwaterException;
import io.lowwater.config.KafkaSettings;
import io.lowwater.result.Progress;
import io.lowwater.source.Topics.Topic;
import io.lowwater.store.Sources;
import io.lowwater.store.Store;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Stores progress, for as long as the topic is the one it was. Flink's source would not notice a re-created one. */
final class ProgressStore implements Store<List<Progress>> {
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
    public void write(Connection connection, List<List<Progress>> checkpoints) throws SQLException {
        checkTopic();
        Sources.attend(connection, start.generation());
        Sources.advance(connection, checkpoints.get(checkpoints.size() - 1));
    }

    /** A broker that has just started may not know a topic yet, so only another id counts. */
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
            throw new SuppressRestartsException(TopicStart.recreated(start.topic()));
        }
    }

    @Override
    public void close() {
        if (topics != null) {
            topics.close();
        }
    }
}
