package io.lowwater.cli.kafka;

import java.util.List;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * A message on its way to Kafka.
 *
 * @param key the sensor's or the order's id, if it could be read
 * @param value empty for a tombstone
 * @param partition null to let the key choose
 */
public record Outgoing(
        String topic,
        @Nullable String key,
        byte[] value,
        @Nullable Integer partition,
        List<Header> headers) {
    public Outgoing(String topic, @Nullable String key, byte[] value, @Nullable Integer partition) {
        this(topic, key, value, partition, List.of());
    }

    public Outgoing(String topic, @Nullable String key, byte[] value) {
        this(topic, key, value, null);
    }

    /** The value as Kafka takes it, which for a tombstone is null. */
    public byte @Nullable [] kafkaValue() {
        return value.length == 0 ? null : value;
    }
}
