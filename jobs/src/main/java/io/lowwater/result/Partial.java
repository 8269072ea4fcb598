package io.lowwater.result;

import io.lowwater.ingest.Position;
import io.lowwater.ingest.Reading;
import java.nio.ByteBuffer;

/**
 * The figures of one window's readings from one Kafka partition: all of them up to a position, which the sensors job
 * folded, and then the late ones beyond it.
 *
 * @param source the partition, as given by {@link #source}
 * @param latest the value of the newest reading, the highest on a tie
 * @param reconciled how many of the readings lie beyond the position
 * @param lastOffset -1 if the job folded none
 */
public record Partial(
        long source,
        double min,
        long minAt,
        double max,
        double sum,
        double latest,
        long latestAt,
        long readings,
        long reconciled,
        long lastOffset,
        int lastIndex) {

    /** The length of the stored form. */
    public static final int BYTES = 10 * Long.BYTES + Integer.BYTES;

    public static long source(Position position) {
        return source(position.generation(), position.partition());
    }

    public static long source(int generation, int partition) {
        return (long) generation << Integer.SIZE | partition;
    }

    /** A late reading on its own. */
    public static Partial late(Reading reading) {
        double value = reading.temperature();
        return new Partial(
                source(reading.position()), value, reading.ts(), value, value, value, reading.ts(), 1, 1, -1, 0);
    }

    public static Partial read(ByteBuffer in) {
        return new Partial(
                in.getLong(),
                in.getDouble(),
                in.getLong(),
                in.getDouble(),
                in.getDouble(),
                in.getDouble(),
                in.getLong(),
                in.getLong(),
                in.getLong(),
                in.getLong(),
                in.getInt());
    }

    public void write(ByteBuffer out) {
        out.putLong(source).putDouble(min).putLong(minAt).putDouble(max).putDouble(sum);
        out.putDouble(latest).putLong(latestAt);
        out.putLong(readings).putLong(reconciled).putLong(lastOffset).putInt(lastIndex);
    }

    /** The figures of both, with this one's source and the greater position. */
    public Partial plus(Partial other) {
        Partial lower = other.min < min || (other.min == min && other.minAt < minAt) ? other : this;
        Partial newer =
                other.latestAt > latestAt || (other.latestAt == latestAt && other.latest > latest) ? other : this;
        Partial later = covers(other.lastOffset, other.lastIndex) ? this : other;
        return new Partial(
                source,
                lower.min,
                lower.minAt,
                Math.max(max, other.max),
                sum + other.sum,
                newer.latest,
                newer.latestAt,
                readings + other.readings,
                reconciled + other.reconciled,
                later.lastOffset,
                later.lastIndex);
    }

    public boolean covers(long offset, int index) {
        return offset < lastOffset || (offset == lastOffset && index <= lastIndex);
    }

    /** Of two partials of one source, the one that reaches further wins, and then the one that folded more. */
    public boolean supersedes(Partial other) {
        return !other.covers(lastOffset, lastIndex)
                || (covers(other.lastOffset, other.lastIndex)
                        && readings - reconciled > other.readings - other.reconciled);
    }
}
