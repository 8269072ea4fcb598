package io.lowwater.kafka;

import io.lowwater.config.KafkaSettings;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;

/** Reads partitions as the jobs do, outside any consumer group. */
public final class TopicReader implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    private final KafkaSettings kafka;
    private Consumer<byte[], byte[]> consumer;

    /** Takes one partition's records. */
    public interface Visitor {
        void visit(ConsumerRecord<byte[], byte[]> record);
    }

    public TopicReader(KafkaSettings kafka) {
        this.kafka = kafka;
        consumer = open(kafka, Map.of());
    }

    /**
     * For each partition, the offset after its last readable record, or 0 if it has none. Transaction markers and aborted records may follow, which need not be waited for.
     */
    public Map<TopicPartition, Long> ends(Collection<TopicPartition> partitions) {
        Map<TopicPartition, Long> readable = new HashMap<>();
        try {
            consumer.assign(partitions);
            Map<TopicPartition, Long> beginnings = consumer.beginningOffsets(partitions);
            consumer.endOffsets(partitions)
                    .forEach((partition, end) -> readable.put(
                            partition, readableEnd(partition, beginnings.getOrDefault(partition, 0L), end)));
        } catch (KafkaException e) {
            throw Topics.explain(kafka, e);
        }
        return readable;
    }

    /** Reads so many of each partition's last records, or as many as it still has. */
    public void readLast(Topics topics, Topics.Topic topic, int count, Visitor visitor) {
        Map<TopicPartition, Long> beginnings = topics.offsets(topic, OffsetSpec.earliest());
        ends(topic.partitions())
                .forEach((partition, end) ->
                        read(partition, Math.max(beginnings.getOrDefault(partition, 0L), end - count), end, visitor));
    }

    /** Reads the committed records from one offset up to another. Throws {@link MessageExceedsHeap} at one that it cannot hold. */
    public void read(TopicPartition partition, long from, long to, Visitor visitor) {
        read(partition, from, to, () -> true, visitor);
    }

    /** Like the other {@code read}, but it asks before each poll whether to go on. */
    public void read(TopicPartition partition, long from, long to, BooleanSupplier goesOn, Visitor visitor) {
        try {
            read(consumer, partition, from, to, goesOn, visitor);
        } catch (MessageExceedsHeap inPoll) {
            // The failed poll has left its fetch half read. Its large message may be any from this offset on, even one
            // beyond the range.
            consumer.close();
            consumer = open(kafka, Map.of());
            try (Consumer<byte[], byte[]> oneByOne = open(kafka, Map.of("max.poll.records", "1"))) {
                read(oneByOne, partition, inPoll.offset(), to, () -> true, visitor);
            }
        }
    }

    private long readableEnd(TopicPartition partition, long beginning, long end) {
        long[] found = {0};
        for (long to = end, reach = 2; found[0] == 0 && to > beginning; to -= reach, reach *= 8) {
            try {
                read(partition, Math.max(beginning, to - reach), to, record -> found[0] = record.offset() + 1);
            } catch (MessageExceedsHeap lastOrNearlySo) {
                return to;
            } catch (OffsetOutOfRangeException e) {
                long newBeginning =
                        consumer.beginningOffsets(List.of(partition)).getOrDefault(partition, beginning);
                if (newBeginning <= beginning) {
                    throw e;
                }
                // Kafka has deleted the partition's start since it was asked for.
                return readableEnd(partition, newBeginning, end);
            }
        }
        return found[0];
    }

    private void read(
            Consumer<byte[], byte[]> with,
            TopicPartition partition,
            long from,
            long to,
            BooleanSupplier goesOn,
            Visitor visitor) {
        with.assign(List.of(partition));
        with.seek(partition, from);
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        for (long position = from; position < to && goesOn.getAsBoolean(); ) {
            ConsumerRecords<byte[], byte[]> records;
            try {
                records = with.poll(Duration.ofMillis(50));
            } catch (OutOfMemoryError e) {
                PollLimit.forgetPoll();
                throw new MessageExceedsHeap(partition, position, e);
            }
            for (ConsumerRecord<byte[], byte[]> record : records) {
                if (record.offset() < to) {
                    visitor.visit(record);
                }
            }
            if (with.position(partition) > position) {
                position = with.position(partition);
                deadline = System.nanoTime() + PATIENCE.toNanos();
            } else if (System.nanoTime() - deadline > 0) {
                throw Topics.explain(kafka, new TimeoutException(partition.toString()));
            }
        }
    }

    private static Consumer<byte[], byte[]> open(KafkaSettings kafka, Map<String, String> overrides) {
        Properties properties = PollLimit.addTo(kafka.consumer());
        properties.setProperty("fetch.max.wait.ms", "20");
        properties.putAll(overrides);
        properties.remove("group.id");
        return new KafkaConsumer<>(properties);
    }

    @Override
    public void close() {
        consumer.close();
    }
}
