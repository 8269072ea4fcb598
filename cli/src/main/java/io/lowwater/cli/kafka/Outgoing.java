package io.lowwater.cli.kafka;

import org.jspecify.annotations.Nullable;

/**
 * A message on its way to Kafka.
 *
 * @param key the sensor's or the order's id, if it could be read
 */
public record Outgoing(String topic, @Nullable String key, byte[] value) {}
