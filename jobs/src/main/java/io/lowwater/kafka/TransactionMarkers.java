package io.lowwater.kafka;

import io.lowwater.config.KafkaSettings;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;

/**
 * Finds the offsets after a partition's last record that hold nothing to read: transaction markers and aborted records.
 * Progress must pass them while Kafka has them. Once retention has deleted them, they would look like lost records.
 */
public final class TransactionMarkers implements AutoCloseable {
    private static final Duration POLL = Duration.ofMillis(20);
    private static final Duration LONGEST_LOOK = Duration.ofSeconds(2);

    private final Consumer<byte[], byte[]> consumer;

    public TransactionMarkers(KafkaSettings kafka) {
        Properties properties = PollLimit.addTo(kafka.consumer());
        properties.putAll(
                Map.of("max.poll.records", "1", "max.partition.fetch.bytes", "65536", "fetch.max.wait.ms", "20"));
        properties.remove("group.id");
        consumer = new KafkaConsumer<>(properties);
    }

    /** An offset up to which there is nothing to read, and whether a record was found beyond it. */
    public record Passed(long to, boolean recordFollows) {}

    /** Looks from the offset on. It stops before the end at a record, or if the look takes long. */
    public Passed pass(TopicPartition partition, long from, long end) {
        consumer.assign(List.of(partition));
        consumer.seek(partition, from);
        long deadline = System.nanoTime() + LONGEST_LOOK.toNanos();
        long position = from;
        try {
            while (position < end && deadline - System.nanoTime() > 0) {
                if (!consumer.poll(POLL).isEmpty()) {
                    return new Passed(position, true);
                }
                position = consumer.position(partition, LONGEST_LOOK);
            }
            return new Passed(position, false);
        } catch (OffsetOutOfRangeException deleted) {
            // What Kafka has deleted may have been a record.
            return new Passed(position, true);
        }
    }

    @Override
    public void close() {
        consumer.close();
    }
}
