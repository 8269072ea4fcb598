package io.lowwater.retention.topics;

import io.lowwater.LowwaterException;
import io.lowwater.config.JoinSettings;
import io.lowwater.config.Settings;
import io.lowwater.flink.Chore;
import io.lowwater.kafka.TopicReader;
import io.lowwater.kafka.Topics;
import io.lowwater.kafka.Topics.Topic;
import io.lowwater.postgres.WriteSession;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The reconciler's chore that removes from the late and DWD topics what they need no longer carry. */
public final class CleanTopics implements Chore {
    private static final long serialVersionUID = 1;
    private static final Logger LOG = LoggerFactory.getLogger(CleanTopics.class);

    /** It takes this many turns in the time of {@code retention.topics}, which is one an hour by default. */
    private static final int TURNS = 48;

    /** After a failure it tries again in so many checkpoint intervals, which is a minute by default. */
    private static final int INTERVALS_TO_RETRY = 12;

    private final Settings settings;

    public CleanTopics(Settings settings) {
        this.settings = settings;
    }

    private interface Step {
        void on(Topic topic) throws SQLException, InterruptedException;
    }

    @Override
    public Duration run(WriteSession session) throws SQLException, InterruptedException {
        boolean succeeded = true;
        try (Topics topics = new Topics(settings.kafka());
                TopicReader reader = new TopicReader(settings.kafka())) {
            for (String topic : settings.lateTopics()) {
                succeeded &=
                        clean(session, topics, topic, new LateTopicTrimmer(settings, session, topics, reader)::trim);
            }
            for (JoinSettings join : settings.dwd().joins()) {
                succeeded &= clean(session, topics, join.topic(), new SegmentRoller(settings, reader)::roll);
            }
        }
        Duration pause = succeeded
                ? settings.retention().topics().dividedBy(TURNS)
                : settings.checkpointInterval().multipliedBy(INTERVALS_TO_RETRY);
        return Collections.max(List.of(pause, settings.checkpointInterval()));
    }

    /** Returns whether the step succeeded. A failure in Kafka is left for {@code status} to report, since late records must not wait for a cleanup. */
    private static boolean clean(WriteSession session, Topics topics, String topic, Step step)
            throws SQLException, InterruptedException {
        try {
            // A topic that is gone has no old messages, and `status` reports it by itself.
            Optional<Topic> found = topics.find(topic);
            if (found.isPresent()) {
                step.on(found.get());
            }
            report(session, topic, null);
            return true;
        } catch (LowwaterException | KafkaException e) {
            if (Thread.interrupted()) {
                throw new InterruptedException("the job has ended during a cleanup");
            }
            LOG.warn("Old messages stay on {}: {}", topic, e.getMessage());
            report(session, topic, e.getMessage());
            return false;
        }
    }

    private static void report(WriteSession session, String topic, @Nullable String failure)
            throws SQLException, InterruptedException {
        session.commit(Map.of(), connection -> {
            CleanupLog.setFailure(connection, topic, failure);
            return topic;
        });
    }
}
