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

    /** An offset up to which there is nothing to read, from the given one on. It lies before the end if the look takes long. */
    public long pass(TopicPartition partition, long from, long end) {
        consumer.assign(List.of(partition));
        consumer.seek(partition, from);
        long deadline = System.nanoTime() + LONGEST_LOOK.toNanos();
        long position = from;
        try {
            while (position < end
                    && deadline - System.nanoTime() > 0
                    && consumer.poll(POLL).isEmpty()) {
                position = consumer.position(partition, LONGEST_LOOK);
            }
        } catch (OffsetOutOfRangeException deleted) {
            return from;
        }
        return position;
    }

    @Override
    public void close() {
        consumer.close();
    }
}
