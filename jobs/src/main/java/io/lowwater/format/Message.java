package io.lowwater.format;

import io.lowwater.core.Position;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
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
        byte @Nullable [] value,
        Iterable<Header> headers) {
    /** A message without headers. */
    public Message(
            String topic,
            int generation,
            int partition,
            long offset,
            long timestamp,
            byte @Nullable [] key,
            byte @Nullable [] value) {
        this(topic, generation, partition, offset, timestamp, key, value, List.of());
    }

    /** A message without a key or headers. */
    public Message(String topic, int generation, int partition, long offset, long timestamp, byte @Nullable [] value) {
        this(topic, generation, partition, offset, timestamp, null, value);
    }

    public static Message of(ConsumerRecord<byte[], byte[]> raw, int generation) {
        return new Message(
                raw.topic(),
                generation,
                raw.partition(),
                raw.offset(),
                raw.timestamp(),
                raw.key(),
                raw.value(),
                raw.headers());
    }

    public Position position(int index) {
        return new Position(generation, partition, offset, index);
    }

    /** The value of the last header with this name, or null if there is none. */
    public byte @Nullable [] header(String name) {
        byte[] last = null;
        for (Header header : headers) {
            last = header.key().equals(name) ? header.value() : last;
        }
        return last;
    }
}
