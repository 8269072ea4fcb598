/**
 * From Kafka's messages to readings. {@code ReadingDecoder} reads the sensors' topic into {@code PackedReadings}, with {@code
 * ReadingTemplate} as its fast path. {@code LateReading} writes and reads the late topic's messages, with {@code LateReadingTemplate}
 * as its fast path.
 */
package io.lowwater.sensors.decode;
