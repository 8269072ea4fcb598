package io.lowwater.ingest;

/**
 * Where a record is in Kafka.
 *
 * @param generation the pipeline's number for the topic; a re-created topic gets a new one, as its offsets restart
 * @param index the record's place within its message, from 0
 */
public record Position(int generation, int partition, long offset, int index) {}
