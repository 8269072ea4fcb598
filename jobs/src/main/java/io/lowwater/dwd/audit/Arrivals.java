package io.lowwater.dwd.audit;

import io.lowwater.config.Durations;
import io.lowwater.config.Settings;
import io.lowwater.core.Pause;
import io.lowwater.core.Times;
import io.lowwater.dwd.decode.Change;
import io.lowwater.dwd.decode.Decoders;
import io.lowwater.flink.PartitionDecoder;
import io.lowwater.format.envelope.Envelope.SourceLog;
import io.lowwater.kafka.TopicReader;
import io.lowwater.kafka.Topics;
import io.lowwater.kafka.Topics.Topic;
import io.lowwater.progress.ReaderHealth;
import io.lowwater.progress.SourceProgress;
import io.lowwater.progress.TopicStart;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Finds out up to which time the source's changes have reached the stored rows, through the connector, Kafka and the orders job. */
final class Arrivals implements AutoCloseable {
    private static final Duration POLL = Duration.ofMillis(100);

    /** A connector counts as behind once it lags by this much more than the grace time. */
    private static final long SLACK_MILLIS = 2000;

    private final Connection connection;
    private final Settings settings;
    private final Duration grace;
    private final Topics topics;
    private final TopicReader reader;

    /**
     * Every change that the source made before this time, by its clock, is stored or is lost.
     *
     * @param obstacle why the time is earlier than it should be
     */
    record Known(long before, @Nullable String obstacle) {}

    /** The last message that the connector has sent. */
    private record Sent(long timestamp, long committedAt) {}

    Arrivals(Connection connection, Settings settings, Duration grace) {
        this.connection = connection;
        this.settings = settings;
        this.grace = grace;
        topics = new Topics(settings.kafka());
        reader = new TopicReader(settings.kafka());
    }

    /**
     * Waits until the orders job has stored what Kafka holds now. A change takes at most the grace time to get there, unless the connector is
     * seen to be sending earlier ones, as in a snapshot or a replay. A connector that is silent for the grace time has sent all that it will.
     */
    Known await(long sourceNow) throws SQLException {
        long now = System.currentTimeMillis();
        Map<Topic, Map<TopicPartition, Long>> ends = new HashMap<>();
        Sent newest = new Sent(Times.NONE, SourceLog.UNKNOWN);
        for (String name : settings.dwd().changeDataTopics()) {
            Topic topic = topics.require(name);
            Map<TopicPartition, Long> own = reader.ends(topic.partitions());
            ends.put(topic, own);
            newest = Stream.concat(Stream.of(newest), lastSent(topic).stream())
                    .max(Comparator.comparingLong(Sent::timestamp).thenComparingLong(Sent::committedAt))
                    .orElseThrow();
        }
        Duration patience =
                settings.checkpointInterval().multipliedBy(4).plusSeconds(10).plus(grace);
        for (Map.Entry<Topic, Map<TopicPartition, Long>> topic : ends.entrySet()) {
            int generation = TopicStart.generation(connection, topic.getKey());
            while (!isStored(generation, topic.getValue())) {
                if (!ReaderHealth.isPresenceLockHeld(connection, generation)) {
                    return new Known(Times.NONE, "The orders job is not running, and records wait for it.");
                }
                if (System.currentTimeMillis() - now > patience.toMillis()) {
                    return new Known(
                            Times.NONE,
                            "The orders job did not catch up within " + Durations.format(patience)
                                    + "; run `lowwater wait` first.");
                }
                Pause.of(POLL);
            }
        }
        long before = sourceNow - grace.toMillis();
        if (newest.timestamp < now - grace.toMillis()
                || newest.committedAt == SourceLog.UNKNOWN
                || newest.committedAt >= before) {
            return new Known(before, null);
        }
        return new Known(
                newest.committedAt,
                newest.committedAt >= before - SLACK_MILLIS
                        ? null
                        : "The connector is still sending changes from " + Times.iso(newest.committedAt)
                                + "; compare again once it has caught up.");
    }

    @Override
    public void close() {
        reader.close();
        topics.close();
    }

    /** The very last message of a partition may be a tombstone, which has no time. */
    private List<Sent> lastSent(Topic topic) {
        PartitionDecoder<Change, List<Change>> decoder =
                PartitionDecoder.toList(Decoders.of(settings, topic.name()), Change::time);
        reader.readLast(topics, topic, 2, message -> decoder.add(message, 0));
        return decoder.take().records().stream()
                .filter(change -> change.committedAt() != SourceLog.UNKNOWN)
                .map(change -> new Sent(change.place().timestamp(), change.committedAt()))
                .toList();
    }

    private boolean isStored(int generation, Map<TopicPartition, Long> ends) throws SQLException {
        Map<Integer, Long> stored = new HashMap<>();
        SourceProgress.progress(connection, generation)
                .forEach(progress -> stored.put(progress.partition(), progress.nextOffset()));
        return ends.entrySet().stream()
                .allMatch(end -> stored.getOrDefault(end.getKey().partition(), 0L) >= end.getValue());
    }
}
