package io.lowwater.kafka;

import io.lowwater.config.KafkaSettings;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;

/** Reads partitions as the jobs do, outside any consumer group. */
public final class TopicReader implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    private final KafkaSettings kafka;
    private final Consumer<byte[], byte[]> consumer;

    /** Takes one partition's records. */
    public interface Visitor {
        void visit(ConsumerRecord<byte[], byte[]> record);
    }

    public TopicReader(KafkaSettings kafka) {
        this.kafka = kafka;
        Properties properties = PollLimit.addTo(kafka.consumer());
        properties.setProperty("fetch.max.wait.ms", "20");
        properties.remove("group.id");
        consumer = new KafkaConsumer<>(properties);
    }

    /**
     * For each partition, the offset after its last readable record, or 0 if it has none. Transaction markers and aborted records may follow, which need not be waited for.
     */
    public Map<TopicPartition, Long> ends(Collection<TopicPartition> partitions) {
        Map<TopicPartition, Long> readable = new HashMap<>();
        try {
            consumer.assign(partitions);
            Map<TopicPartition, Long> beginnings = consumer.beginningOffsets(partitions);
            consumer.endOffsets(partitions).forEach((partition, end) -> {
                long beginning = beginnings.getOrDefault(partition, 0L);
                long[] found = {0};
                for (long to = end, reach = 2; found[0] == 0 && to > beginning; to -= reach, reach *= 8) {
                    read(partition, Math.max(beginning, to - reach), to, record -> found[0] = record.offset() + 1);
                }
                readable.put(partition, found[0]);
            });
        } catch (KafkaException e) {
            throw Topics.explain(kafka, e);
        }
        return readable;
    }

    /** Reads the committed records from one offset up to another. */
    public void read(TopicPartition partition, long from, long to, Visitor visitor) {
        consumer.assign(List.of(partition));
        consumer.seek(partition, from);
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        for (long position = from; position < to; ) {
            for (ConsumerRecord<byte[], byte[]> record : consumer.poll(Duration.ofMillis(50))) {
                if (record.offset() < to) {
                    visitor.visit(record);
                }
            }
            if (consumer.position(partition) > position) {
                position = consumer.position(partition);
                deadline = System.nanoTime() + PATIENCE.toNanos();
            } else if (System.nanoTime() - deadline > 0) {
                throw Topics.explain(kafka, new TimeoutException(partition.toString()));
            }
        }
    }

    @Override
    public void close() {
        consumer.close();
    }
}
