package io.lowwater.format;

import io.lowwater.core.Position;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/**
 * One Kafka message, which may hold any number of records.
 *
 * @param timestamp Kafka's timestamp, in epoch milliseconds
 * @param value null for a tombstone
 */
public record Message(
        String topic,
        int generation,
        int partition,
        long offset,
        long timestamp,
        byte @Nullable [] key,
        byte @Nullable [] value) {
    /** A message without a key. */
    public Message(String topic, int generation, int partition, long offset, long timestamp, byte @Nullable [] value) {
        this(topic, generation, partition, offset, timestamp, null, value);
    }

    public static Message of(ConsumerRecord<byte[], byte[]> raw, int generation) {
        return new Message(
                raw.topic(), generation, raw.partition(), raw.offset(), raw.timestamp(), raw.key(), raw.value());
    }

    public Position position(int index) {
        return new Position(generation, partition, offset, index);
    }
}
