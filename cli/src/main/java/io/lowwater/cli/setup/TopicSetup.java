package io.lowwater.cli.setup;

import io.lowwater.LowwaterException;
import io.lowwater.cli.kafka.OutputTopics;
import io.lowwater.config.Settings;
import io.lowwater.config.Start;
import io.lowwater.core.Notice;
import io.lowwater.core.Times;
import io.lowwater.dwd.layout.JoinLayouts;
import io.lowwater.kafka.TopicReader;
import io.lowwater.kafka.Topics;
import io.lowwater.kafka.Topics.Topic;
import io.lowwater.progress.Generations;
import io.lowwater.progress.Generations.Generation;
import io.lowwater.progress.PartitionProgress;
import io.lowwater.progress.SourceProgress;
import io.lowwater.progress.TopicStart;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.record.TimestampType;
import org.jspecify.annotations.Nullable;

/** Brings what the database knows of each topic into line with the topic that Kafka has now. */
final class TopicSetup {
    private final Connection connection;
    private final Topics topics;
    private final Settings settings;
    private final List<Notice> done;

    /** What is done is added to the list. */
    TopicSetup(Connection connection, Topics topics, Settings settings, List<Notice> done) {
        this.connection = connection;
        this.topics = topics;
        this.settings = settings;
        this.done = done;
    }

    /** Takes a topic that may have just been created, and what the user has said of its start, if anything. */
    void register(Topic topic, boolean created, @Nullable NewTopicStart start) throws SQLException {
        Generation known = Generations.newest(connection, topic.name()).orElse(null);
        boolean isSource = settings.sourceTopics().contains(topic.name());
        if (known == null) {
            Generations.open(connection, topic);
            if (isSource && settings.start().equals(Start.LATEST) && SourceProgress.hasAnyJobRun(connection)) {
                TopicStart.resolve(
                        connection, topics, topic.name(), settings.start().forAddedTopic());
                done.add(Notice.change(topic.name()
                        + " is read from its beginning, since start: latest is for a pipeline that has never run."));
            }
            prepare(topic, !isSource && mayLackEarlierRecords(topic, created));
            return;
        }
        boolean isKnown = topic.mayBe(known.topicId()) && !created;
        if (isSource && start != null && isKnown && Generations.hasPredecessor(connection, topic.name(), known)) {
            // An earlier run has said where this topic starts. That can be corrected until a job has read from it.
            if (Generations.discardIfUnread(connection, known)) {
                register(topic, false, start);
            } else {
                done.add(Notice.warning("--topic-start changes nothing for " + topic.name()
                        + ", since a job has begun to read it as a new topic."));
            }
        } else if (start != null && start.isSameOffsets() && (isSource || isKnown || !isEmpty(topic))) {
            keepOffsets(topic, known);
        } else if (!isKnown || (start != null && hasUnknownId(topic, known))) {
            if (isSource) {
                replaceSource(topic, known, start);
            } else {
                replaceOutput(topic);
            }
        } else if (start != null) {
            done.add(Notice.warning(
                    "--topic-start changes nothing for " + topic.name() + ", which has the id that it had."));
        } else if (known.topicId().equals(Topic.UNKNOWN_ID)) {
            Generations.moveTo(connection, known, topic);
        }
    }

    /**
     * Whether an output topic that is new to the pipeline may lack what an earlier one held. A new late topic lacks the records left on the
     * previous one, even if {@code init} did not create it.
     */
    private boolean mayLackEarlierRecords(Topic topic, boolean created) throws SQLException {
        String name = topic.name();
        if (settings.derived().topics().contains(name)) {
            // The reconciler fills a new topic of derived results from the stored rows.
            return false;
        }
        if (name.equals(settings.sensors().lateTopic())) {
            return true;
        }
        // The orders job settles and publishes every key of a join that is new to it, so such a join has lost nothing.
        for (JoinLayouts join : JoinLayouts.all(settings.dwd())) {
            boolean isOfJoin = name.equals(settings.orders().lateTopic())
                    || (created && name.equals(join.join().settings().topic()));
            if (isOfJoin && join.isKnown(connection)) {
                return true;
            }
        }
        return false;
    }

    private boolean isEmpty(Topic topic) {
        return topics.offsets(topic, OffsetSpec.latest()).values().stream().allMatch(end -> end == 0);
    }

    private void keepOffsets(Topic topic, Generation known) throws SQLException {
        Map<TopicPartition, Long> ends = topics.offsets(topic, OffsetSpec.latest());
        for (PartitionProgress one : SourceProgress.progress(connection, known.number())) {
            long end = ends.getOrDefault(new TopicPartition(topic.name(), one.partition()), 0L);
            if (end < one.nextOffset()) {
                throw new LowwaterException(topic.name() + " cannot have the same offsets: partition " + one.partition()
                        + " ends at " + end + ", but is stored up to " + one.nextOffset()
                        + "; wait for the copy to catch up, or give another --topic-start");
            }
        }
        Generations.moveTo(connection, known, topic);
        done.add(
                Notice.change(topic.name() + " goes on at the same offsets. Its job may resume from its saved state."));
    }

    private void replaceSource(Topic topic, Generation known, @Nullable NewTopicStart start) throws SQLException {
        if (start == null && mayRepeat(topic, Generations.lastStored(connection, known.number()))) {
            String flag = "--topic-start " + topic.name() + "=";
            throw new LowwaterException(topic.name()
                    + " has another id, and may hold records that are stored already, which would count twice. If it is a copy with the same offsets, "
                    + "run `lowwater init " + flag + NewTopicStart.SAME_OFFSETS
                    + "`. If its offsets differ, give the first new one of each partition, as in " + flag
                    + "0:120,1:98. If all its records are new, say " + flag + "earliest");
        }
        Map<TopicPartition, Long> first =
                (start == null ? new NewTopicStart("earliest") : start).offsets(topics, topic, settings);
        Generations.close(connection, topic.name());
        Generations.open(connection, topic);
        int generation = TopicStart.generation(connection, topic);
        for (Map.Entry<TopicPartition, Long> offset : first.entrySet()) {
            SourceProgress.begin(connection, generation, offset.getKey().partition(), offset.getValue());
        }
        done.add(Notice.change(topic.name() + " was re-created"
                + (start == null ? ", and all its records count as new" : ", and is read from " + start.where())
                + ". Start the job that reads it without its saved state."));
    }

    /** A late topic is read from its start, since the reconciler ignores a repeat. */
    private void replaceOutput(Topic topic) throws SQLException {
        Generations.close(connection, topic.name());
        Generations.open(connection, topic);
        if (settings.lateTopics().contains(topic.name())) {
            done.add(Notice.change(topic.name() + " was re-created. Start the reconciler without its saved state."));
        }
        prepare(topic, true);
    }

    /** Starts the progress of a late topic, and marks an output topic that replaces another as incomplete. */
    private void prepare(Topic topic, boolean replaces) throws SQLException {
        // From here on, a late record that retention removes before the reconciler first runs is noticed.
        if (settings.lateTopics().contains(topic.name())) {
            TopicStart.resolve(connection, topics, topic.name(), Start.EARLIEST);
        }
        List<String> sources = topic.name().equals(settings.sensors().lateTopic())
                        || settings.derived().topics().contains(topic.name())
                ? settings.readingTopics()
                : settings.dwd().sourceTopics();
        if (replaces && Generations.haveRecords(connection, sources)) {
            Generations.setIncomplete(
                    connection, Generations.newest(connection, topic.name()).orElseThrow(), true);
            done.add(Notice.warning(OutputTopics.incomplete(settings, topic.name())));
        }
    }

    /** Whether the topic has a record from before the time, or one whose timestamp is the broker's and so tells nothing. */
    private boolean mayRepeat(Topic topic, long lastStored) {
        if (lastStored == Times.NONE) {
            return false;
        }
        Map<TopicPartition, Long> beginnings = topics.offsets(topic, OffsetSpec.earliest());
        List<Boolean> old = new ArrayList<>();
        try (TopicReader reader = new TopicReader(settings.kafka())) {
            reader.ends(topic.partitions()).forEach((partition, end) -> {
                long from = beginnings.getOrDefault(partition, 0L);
                reader.read(
                        partition,
                        from,
                        Math.min(end, from + 100),
                        record -> old.add(record.timestamp() <= lastStored
                                || record.timestampType() != TimestampType.CREATE_TIME));
            });
        }
        return old.contains(true);
    }

    private static boolean hasUnknownId(Topic topic, Generation known) {
        return topic.id().equals(Topic.UNKNOWN_ID) || known.topicId().equals(Topic.UNKNOWN_ID);
    }
}
