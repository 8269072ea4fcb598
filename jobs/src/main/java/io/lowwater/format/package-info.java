/**
 * Turns a Kafka message into named values: JSON, the envelopes of change data, and the refusals that become dead letters.
 * It knows nothing of readings or orders. A new input format belongs here, and gives the features a {@link
 * io.lowwater.format.JsonValue} to read their fields from.
 */
package io.lowwater.format;
