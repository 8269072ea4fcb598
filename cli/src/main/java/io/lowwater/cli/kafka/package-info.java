/**
 * Sends messages to Kafka and reads partitions back, outside any job.
 */
package io.lowwater.cli.kafka;
