package io.lowwater.ingest;

import java.util.Comparator;

/**
 * Where a record is in Kafka.
 *
 * @param generation the pipeline's number for the topic; a re-created topic gets a new one, as its offsets restart
 * @param index the record's place within its message, from 0
 */
public record Position(int generation, int partition, long offset, int index) implements Comparable<Position> {
    private static final Comparator<Position> ORDER = Comparator.comparingInt(Position::generation)
            .thenComparingInt(Position::partition)
            .thenComparingLong(Position::offset)
            .thenComparingInt(Position::index);

    @Override
    public int compareTo(Position other) {
        return ORDER.compare(this, other);
    }
}
