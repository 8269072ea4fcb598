package io.lowwater.source;

import io.lowwater.LowwaterException;
import io.lowwater.config.Start;
import io.lowwater.result.Progress;
import io.lowwater.result.TaskWatermark;
import io.lowwater.source.Topics.Topic;
import io.lowwater.store.Sources;
import io.lowwater.store.Sources.Generation;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.connector.kafka.source.enumerator.initializer.OffsetsInitializer;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;

/** Where a job without state starts in one topic: just past what PostgreSQL holds. */
public record TopicStart(String topic, String topicId, int generation, List<Progress> progress)
        implements OffsetsInitializer {

    /** Finds the start, and fixes it at {@code start} if the topic has never been read. */
    public static TopicStart resolve(Connection connection, Topics topics, String name, Start start)
            throws SQLException {
        Topic topic = topics.require(name);
        if (Sources.generation(connection, name).isEmpty()) {
            Sources.register(connection, name, topic.id());
        }
        int generation = generation(connection, topic);
        Map<TopicPartition, Long> earliest = topics.offsets(topic, OffsetSpec.earliest());
        Map<TopicPartition, Long> first = Map.of();
        if (Sources.progress(connection, generation).isEmpty()) {
            first = Sources.hasBegun(connection, name) ? earliest : offsets(topics, topic, start);
        }
        for (TopicPartition partition : topic.partitions()) {
            Sources.begin(connection, generation, partition.partition(), first.getOrDefault(partition, 0L));
        }
        List<Progress> progress = Sources.progress(connection, generation);
        checkKept(name, progress, earliest);
        return new TopicStart(name, topic.id(), generation, progress);
    }

    /** Refuses what {@link #resolve} would refuse, and changes nothing. */
    public static void check(Connection connection, Topics topics, Topic topic) throws SQLException {
        if (Sources.generation(connection, topic.name()).isPresent()) {
            checkKept(
                    topic.name(),
                    Sources.progress(connection, generation(connection, topic)),
                    topics.offsets(topic, OffsetSpec.earliest()));
        }
    }

    private static void checkKept(String topic, List<Progress> progress, Map<TopicPartition, Long> earliest) {
        for (Progress one : progress) {
            long kept = earliest.getOrDefault(new TopicPartition(topic, one.partition()), 0L);
            if (kept > one.nextOffset()) {
                throw new LowwaterException("Kafka has deleted offsets " + one.nextOffset() + " to " + (kept - 1)
                        + " of " + topic + ", partition " + one.partition() + ", before they were stored; to go on "
                        + "without them, run `lowwater init --accept-loss` and start the job without its saved state");
            }
        }
    }

    /** The topic's generation, which must be the one that the database knows. */
    public static int generation(Connection connection, Topic topic) throws SQLException {
        Generation known = Sources.generation(connection, topic.name())
                .orElseThrow(() ->
                        new LowwaterException("the pipeline does not know " + topic.name() + "; run `lowwater init`"));
        if (!known.topicId().equals(topic.id())) {
            throw recreated(topic.name());
        }
        return known.number();
    }

    static LowwaterException recreated(String topic) {
        return new LowwaterException("the topic " + topic + " has been deleted or re-created, so its offsets start "
                + "again; run `lowwater init`, then start the job without its saved state");
    }

    static LowwaterException outOfRange(OffsetOutOfRangeException e) {
        Map.Entry<TopicPartition, Long> next =
                e.offsetOutOfRangePartitions().entrySet().iterator().next();
        return new LowwaterException(
                "Kafka no longer has offset " + next.getValue() + " of "
                        + next.getKey().topic()
                        + ", partition " + next.getKey().partition()
                        + ", which the job must read next; to go on without the "
                        + "deleted records, run `lowwater init --accept-loss` and start the job without its saved state",
                e);
    }

    /** The greatest event time before the start, or {@link TaskWatermark#NONE}. */
    public long newestTime() {
        return progress.stream().mapToLong(Progress::newestTime).max().orElse(TaskWatermark.NONE);
    }

    @Override
    public Map<TopicPartition, Long> getPartitionOffsets(
            Collection<TopicPartition> partitions, PartitionOffsetsRetriever retriever) {
        Map<TopicPartition, Long> offsets = new HashMap<>();
        partitions.forEach(partition -> offsets.put(partition, 0L));
        progress.forEach(one -> offsets.replace(new TopicPartition(topic, one.partition()), one.nextOffset()));
        return offsets;
    }

    /** Input that retention removed must fail the job, and not be passed over. */
    @Override
    @SuppressWarnings("deprecation") // The connector's interface returns this type.
    public org.apache.kafka.clients.consumer.OffsetResetStrategy getAutoOffsetResetStrategy() {
        return org.apache.kafka.clients.consumer.OffsetResetStrategy.NONE;
    }

    private static Map<TopicPartition, Long> offsets(Topics topics, Topic topic, Start start) {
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
