package io.lowwater.progress;

import io.lowwater.config.Settings;
import io.lowwater.core.Position;
import io.lowwater.format.DeadLetter;
import io.lowwater.kafka.Topics;
import io.lowwater.kafka.Topics.Topic;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/**
 * The offsets of the source topics before which no record waits on a late topic any more. Each of those records has reached the results or
 * {@code dead_letters}. Once its rows are pruned, only this tells a replay of it from a record that has come too late to count.
 */
public final class SettledOffsets {
    private static final long POLL_MILLIS = 50;

    private SettledOffsets() {}

    /**
     * Moves the offsets on to the stored progress, and commits. A running reconciler is given a few checkpoints to store what waits on the
     * late topics. If it does not, the offsets stay where they are.
     */
    public static void advance(Connection connection, Topics topics, Settings settings) throws SQLException {
        Duration patience = settings.checkpointInterval().multipliedBy(4).plusSeconds(10);
        for (String lateTopic : settings.lateTopics()) {
            List<String> sources = lateTopic.equals(settings.sensors().lateTopic())
                    ? settings.readingTopics()
                    : settings.dwd().sourceTopics();
            // The late topic's ends are looked up after the progress, so they cover every late record before it.
            List<long[]> progress = Sql.list(
                    connection, """
                    select generation, kafka_partition, next_offset from source_progress join source_topics using (generation)
                    where topic = any (?) and next_offset > settled_offset""", row -> new long[] {row.getLong(1), row.getLong(2), row.getLong(3)}, (Object)
                            sources.toArray(String[]::new));
            if (!progress.isEmpty() && awaitStored(connection, topics, topics.require(lateTopic), patience)) {
                for (long[] one : progress) {
                    Sql.update(
                            connection,
                            "update source_progress set settled_offset = greatest(settled_offset, ?) where generation = ? and kafka_partition = ?",
                            one[2],
                            one[0],
                            one[1]);
                    // The jobs update many of these rows at once, so holding two of them could deadlock.
                    connection.commit();
                }
            }
        }
    }

    /** The dead letters of those records that have not been stored or refused before. */
    public static List<DeadLetter> withoutReplays(Connection connection, List<DeadLetter> letters) throws SQLException {
        if (letters.isEmpty()) {
            return letters;
        }
        Map<Long, Long> settled = new HashMap<>();
        Sql.each(
                connection,
                "select generation, kafka_partition, settled_offset from source_progress",
                row -> settled.put(Position.partitionId(row.getInt(1), row.getInt(2)), row.getLong(3)));
        return letters.stream()
                .filter(letter -> letter.position().offset()
                        >= settled.getOrDefault(letter.position().partitionId(), 0L))
                .toList();
    }

    private static boolean awaitStored(Connection connection, Topics topics, Topic topic, Duration patience)
            throws SQLException {
        int generation = TopicStart.generation(connection, topic);
        Map<TopicPartition, Long> ends = new HashMap<>(topics.stableEnds(topic));
        long deadline = System.nanoTime() + patience.toNanos();
        while (true) {
            Map<Integer, Long> stored = new HashMap<>();
            SourceProgress.progress(connection, generation)
                    .forEach(one -> stored.put(one.partition(), one.nextOffset()));
            ends.entrySet().removeIf(end -> stored.getOrDefault(end.getKey().partition(), 0L) >= end.getValue());
            if (ends.isEmpty()
                    || System.nanoTime() - deadline > 0
                    || !ReaderHealth.isPresenceLockHeld(connection, generation)) {
                return ends.isEmpty();
            }
            connection.commit();
            try {
                Thread.sleep(POLL_MILLIS);
            } catch (InterruptedException cancelled) {
                Thread.currentThread().interrupt();
                return false;
            }
        }
    }
}
