package io.lowwater.ingest;

import org.jspecify.annotations.Nullable;

/**
 * One Kafka message, which may hold any number of records.
 *
 * @param timestamp Kafka's timestamp, in epoch milliseconds
 * @param value null for a tombstone
 */
public record Message(
        String topic, int generation, int partition, long offset, long timestamp, byte @Nullable [] value) {
    public Position position(int index) {
        return new Position(generation, partition, offset, index);
    }
}
