package io.lowwater.core;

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

    /** The generation and the partition in one number, as {@code window_rows.source} stores them. */
    public static long partitionId(int generation, int partition) {
        return (long) generation << Integer.SIZE | Integer.toUnsignedLong(partition);
    }

    /** The position in the partition that {@link #partitionId(int, int)} names. */
    public static Position in(long partitionId, long offset, int index) {
        return new Position((int) (partitionId >>> Integer.SIZE), (int) partitionId, offset, index);
    }

    public long partitionId() {
        return partitionId(generation, partition);
    }

    @Override
    public int compareTo(Position other) {
        return ORDER.compare(this, other);
    }
}
