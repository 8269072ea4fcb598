package io.lowwater.progress;

import io.lowwater.LowwaterException;
import io.lowwater.config.Start;
import io.lowwater.core.Times;
import io.lowwater.kafka.Topics;
import io.lowwater.kafka.Topics.Topic;
import io.lowwater.progress.Generations.Generation;
import java.io.Serializable;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;

/** Where a job without state starts in one topic: just past what PostgreSQL holds. */
public record TopicStart(String topic, String topicId, int generation, List<PartitionProgress> progress)
        implements Serializable {

    /** Finds the start. A topic that has never been read starts where the setting {@code start} says, and that is stored. */
    public static TopicStart resolve(Connection connection, Topics topics, String name, Start start)
            throws SQLException {
        Topic topic = topics.require(name);
        if (Generations.newest(connection, name).isEmpty()) {
            Generations.open(connection, topic);
        }
        int generation = generation(connection, topic);
        Map<TopicPartition, Long> earliest = topics.offsets(topic, OffsetSpec.earliest());
        Map<TopicPartition, Long> first = Map.of();
        if (SourceProgress.progress(connection, generation).isEmpty()) {
            first = SourceProgress.hasBegun(connection, name) ? earliest : offsets(topics, topic, start);
        }
        for (TopicPartition partition : topic.partitions()) {
            SourceProgress.begin(connection, generation, partition.partition(), first.getOrDefault(partition, 0L));
        }
        List<PartitionProgress> progress = SourceProgress.progress(connection, generation);
        checkKept(name, progress, earliest);
        return new TopicStart(name, topic.id(), generation, progress);
    }

    /** Refuses what {@link #resolve} would refuse, and changes nothing. */
    public static void check(Connection connection, Topics topics, Topic topic) throws SQLException {
        if (Generations.newest(connection, topic.name()).isPresent()) {
            checkKept(
                    topic.name(),
                    SourceProgress.progress(connection, generation(connection, topic)),
                    topics.offsets(topic, OffsetSpec.earliest()));
        }
    }

    private static void checkKept(String topic, List<PartitionProgress> progress, Map<TopicPartition, Long> earliest) {
        for (PartitionProgress one : progress) {
            long kept = earliest.getOrDefault(new TopicPartition(topic, one.partition()), 0L);
            if (kept > one.nextOffset()) {
                throw new LowwaterException(
                        "Kafka has deleted offsets " + one.nextOffset() + " to " + (kept - 1)
                                + " of " + topic + ", partition " + one.partition()
                                + ", before they were stored; to go on "
                                + "without them, run `lowwater init --accept-loss` and start the job without its saved state (--fresh, for the scripts in deploy)");
            }
        }
    }

    /** The topic's generation, which must be the one that the database knows. */
    public static int generation(Connection connection, Topic topic) throws SQLException {
        Generation known = Generations.require(connection, topic.name());
        if (!topic.mayBe(known.topicId())) {
            throw recreated(topic.name());
        }
        return known.number();
    }

    public static LowwaterException recreated(String topic) {
        return new LowwaterException(
                "the topic " + topic
                        + " has another id, so it has been deleted or re-created, or is a copy on another cluster; run `lowwater init`, which says how to go on");
    }

    public static LowwaterException outOfRange(OffsetOutOfRangeException e) {
        Map.Entry<TopicPartition, Long> next =
                e.offsetOutOfRangePartitions().entrySet().iterator().next();
        return new LowwaterException(
                "Kafka no longer has offset " + next.getValue() + " of "
                        + next.getKey().topic()
                        + ", partition " + next.getKey().partition()
                        + ", which the job must read next; to go on without the "
                        + "deleted records, run `lowwater init --accept-loss` and start the job without its saved state (--fresh, for the scripts in deploy)",
                e);
    }

    /** The greatest event time before the start, or {@link Times#NONE}. */
    public long newestTime() {
        return progress.stream().mapToLong(PartitionProgress::newestTime).max().orElse(Times.NONE);
    }

    /** The offset of each partition at which this start lies. */
    public static Map<TopicPartition, Long> offsets(Topics topics, Topic topic, Start start) {
        if (start.equals(Start.EARLIEST)) {
            return topics.offsets(topic, OffsetSpec.earliest());
        }
        Map<TopicPartition, Long> offsets = topics.offsets(topic, OffsetSpec.latest());
        if (!start.equals(Start.LATEST)) {
            topics.offsets(topic, OffsetSpec.forTimestamp(Math.max(0, start.timestamp())))
                    .forEach((partition, offset) -> offsets.merge(partition, offset, (end, at) -> at < 0 ? end : at));
        }
        return offsets;
    }
}
