package io.lowwater.sensors;

import io.lowwater.core.Position;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * The figures of some readings from one Kafka partition: those of a pane, or that partition's share of a window.
 *
 * <p>A stored share holds every reading up to its last offset, which the sensors job folded, and then the late readings
 * beyond that offset, which the reconciler added. The fields are public because Flink serializes the class as a POJO.
 */
public class Figures {
    /** One figure. Every stored form is a list of these. A new figure needs a new version of each form that is to hold it. */
    enum Figure {
        SOURCE("source", ColumnType.BIGINT),
        MIN("min_temperature", ColumnType.FLOAT),
        MIN_AT("min_at", ColumnType.TIME),
        MAX("max_temperature", ColumnType.FLOAT),
        SUM("sum_temperature", ColumnType.FLOAT),
        LATEST("latest_temperature", ColumnType.FLOAT),
        LATEST_AT("latest_at", ColumnType.TIME),
        READINGS("readings", ColumnType.BIGINT),
        RECONCILED("reconciled_readings", ColumnType.BIGINT),
        LAST_OFFSET("last_offset", ColumnType.BIGINT),
        LAST_INDEX("last_index", ColumnType.INTEGER);

        /** Its column in {@code window_rows}. */
        final String column;

        final ColumnType type;

        Figure(String column, ColumnType type) {
            this.column = column;
            this.type = type;
        }
    }

    /** The type of a figure's column. */
    enum ColumnType {
        BIGINT,
        INTEGER,
        FLOAT,
        TIME
    }

    /** The figures of a row, in the order in which {@code window_rows.parts} holds them. A release fixes that order. */
    static final List<Figure> STORED = List.of(
            Figure.SOURCE,
            Figure.MIN,
            Figure.MIN_AT,
            Figure.MAX,
            Figure.SUM,
            Figure.LATEST,
            Figure.LATEST_AT,
            Figure.READINGS,
            Figure.RECONCILED,
            Figure.LAST_OFFSET,
            Figure.LAST_INDEX);

    /** The figures of a pane, in the order in which saved state holds them. A release fixes that order. */
    static final List<Figure> SAVED = List.of(
            Figure.MIN_AT,
            Figure.MIN,
            Figure.MAX,
            Figure.SUM,
            Figure.LATEST,
            Figure.LATEST_AT,
            Figure.READINGS,
            Figure.LAST_OFFSET,
            Figure.LAST_INDEX);

    /** The partition, as {@link Position#source()} gives it. */
    public long source;

    public double min = Double.POSITIVE_INFINITY;

    /** The time of the minimum, the earliest on a tie. */
    public long minAt;

    public double max = Double.NEGATIVE_INFINITY;
    public double sum;

    /** The value of the newest reading, the highest on a tie. */
    public double latest;

    public long latestAt = Long.MIN_VALUE;
    public long readings;

    /** How many of the readings the reconciler added. */
    public long reconciled;

    /** The offset of the last reading that the sensors job folded, or -1 if it folded none. */
    public long lastOffset = -1;

    /** That reading's index within its message. */
    public int lastIndex;

    /** The figures of one late reading. */
    static Figures ofLate(Reading reading) {
        Figures figures = new Figures();
        figures.fold(reading.ts(), reading.temperature(), -1, 0);
        figures.source = reading.position().source();
        figures.reconciled = 1;
        return figures;
    }

    /** The number of bytes that {@link #write} takes. */
    static int bytes(List<Figure> form) {
        return form.stream()
                .mapToInt(figure -> figure.type == ColumnType.INTEGER ? Integer.BYTES : Long.BYTES)
                .sum();
    }

    static Figures read(ByteBuffer in, List<Figure> form) {
        Figures figures = new Figures();
        for (Figure figure : form) {
            figures.setBits(figure, figure.type == ColumnType.INTEGER ? in.getInt() : in.getLong());
        }
        return figures;
    }

    final void write(ByteBuffer out, List<Figure> form) {
        for (Figure figure : form) {
            if (figure.type == ColumnType.INTEGER) {
                out.putInt((int) bits(figure));
            } else {
                out.putLong(bits(figure));
            }
        }
    }

    /** Folds in the partition's next reading. */
    final void fold(long time, double value, long offset, int index) {
        lower(value, time);
        newer(value, time);
        max = value > max ? value : max;
        sum += value;
        readings++;
        lastOffset = offset;
        lastIndex = index;
    }

    /** Adds the other's readings to these figures, and returns them. */
    final Figures add(Figures other) {
        lower(other.min, other.minAt);
        newer(other.latest, other.latestAt);
        max = Math.max(max, other.max);
        sum += other.sum;
        readings += other.readings;
        reconciled += other.reconciled;
        if (!covers(other.lastOffset, other.lastIndex)) {
            lastOffset = other.lastOffset;
            lastIndex = other.lastIndex;
        }
        return this;
    }

    /** A copy, as the share of the given source. */
    final Figures copyAs(long newSource) {
        Figures copy = new Figures().add(this);
        copy.source = newSource;
        return copy;
    }

    /** New figures of both, with this one's source. A store changes no figures in place, since it may write them again. */
    final Figures plus(Figures other) {
        return copyAs(source).add(other);
    }

    /** Whether the sensors job had read the partition up to this position when it made these figures. */
    final boolean covers(long offset, int index) {
        return offset < lastOffset || (offset == lastOffset && index <= lastIndex);
    }

    /** Of two shares of one source, the one that reaches further wins, and then the one that folded more readings. */
    final boolean supersedes(Figures other) {
        return !other.covers(lastOffset, lastIndex)
                || (covers(other.lastOffset, other.lastIndex)
                        && readings - reconciled > other.readings - other.reconciled);
    }

    /** The figure as a long, which for a {@link ColumnType#FLOAT} holds the bits of the double. */
    final long bits(Figure figure) {
        return switch (figure) {
            case SOURCE -> source;
            case MIN -> Double.doubleToRawLongBits(min);
            case MIN_AT -> minAt;
            case MAX -> Double.doubleToRawLongBits(max);
            case SUM -> Double.doubleToRawLongBits(sum);
            case LATEST -> Double.doubleToRawLongBits(latest);
            case LATEST_AT -> latestAt;
            case READINGS -> readings;
            case RECONCILED -> reconciled;
            case LAST_OFFSET -> lastOffset;
            case LAST_INDEX -> lastIndex;
        };
    }

    final void setBits(Figure figure, long bits) {
        switch (figure) {
            case SOURCE -> source = bits;
            case MIN -> min = Double.longBitsToDouble(bits);
            case MIN_AT -> minAt = bits;
            case MAX -> max = Double.longBitsToDouble(bits);
            case SUM -> sum = Double.longBitsToDouble(bits);
            case LATEST -> latest = Double.longBitsToDouble(bits);
            case LATEST_AT -> latestAt = bits;
            case READINGS -> readings = bits;
            case RECONCILED -> reconciled = bits;
            case LAST_OFFSET -> lastOffset = bits;
            case LAST_INDEX -> lastIndex = (int) bits;
        }
    }

    private void lower(double value, long time) {
        if (value < min || (value == min && time < minAt)) {
            min = value;
            minAt = time;
        }
    }

    private void newer(double value, long time) {
        if (time > latestAt || (time == latestAt && value > latest)) {
            latest = value;
            latestAt = time;
        }
    }
}
