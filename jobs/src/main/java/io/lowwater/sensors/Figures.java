package io.lowwater.sensors;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.lowwater.core.Position;
import io.lowwater.sensors.kept.KeptReading;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The figures of some readings from one Kafka partition: those of a pane, or that partition's share of a window.
 *
 * <p>A stored share holds every reading up to its last offset, which the sensors job folded, and then the late readings
 * beyond that offset, which the reconciler added. The fields are public because Flink serializes the class as a POJO.
 *
 * <p>A reading's measures share its position, so one offset serves them all. The inherited figures are those of the temperature, which has
 * columns of its own in {@code window_rows} and may have no values. The other measures are in {@link #others}.
 */
public class Figures extends MeasureFigures {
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

    private static final MeasureFigures[] NO_OTHERS = {};

    /** The partition, as {@link Position#source()} gives it. */
    public long source;

    /** The measures other than the temperature that have values. */
    public MeasureFigures[] others = NO_OTHERS;

    /** The offset of the last reading that the sensors job folded, or -1 if it folded none. */
    public long lastOffset = -1;

    /** That reading's index within its message. */
    public int lastIndex;

    /** The figures of one late reading. */
    static Figures ofLate(Reading reading) {
        Figures figures = new Figures();
        for (Reading.Value value : reading.values()) {
            MeasureFigures one = figures.of(value.measure());
            one.foldValue(reading.ts(), value.number());
            one.reconciled = 1;
        }
        figures.source = reading.position().source();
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

    /** The number of bytes that {@link #writeOthers} takes. */
    final int bytesOfOthers() {
        return Short.BYTES
                + Stream.of(others)
                        .mapToInt(other -> 1 + other.measure.length() + NUMBERS * Double.BYTES)
                        .sum();
    }

    /** Writes the number of other measures, and the name and the figures of each. A release fixes this form. */
    final void writeOthers(ByteBuffer out) {
        out.putShort((short) others.length);
        for (MeasureFigures other : others) {
            out.put((byte) other.measure.length()).put(other.measure.getBytes(US_ASCII));
            other.putNumbers(out.asDoubleBuffer());
            out.position(out.position() + NUMBERS * Double.BYTES);
        }
    }

    final void readOthers(ByteBuffer in) {
        for (int left = in.getShort(); left > 0; left--) {
            byte[] name = new byte[in.get()];
            in.get(name);
            of(new String(name, US_ASCII).intern()).takeNumbers(in.asDoubleBuffer());
            in.position(in.position() + NUMBERS * Double.BYTES);
        }
    }

    /** The figures of the measure, which are added if there are none yet. */
    final MeasureFigures of(String name) {
        if (measure.equals(name)) {
            return this;
        }
        for (MeasureFigures other : others) {
            if (other.measure.equals(name)) {
                return other;
            }
        }
        MeasureFigures added = new MeasureFigures();
        added.measure = name;
        others = Arrays.copyOf(others, others.length + 1);
        others[others.length - 1] = added;
        return added;
    }

    /** The figures of each measure that has values. */
    public final List<MeasureFigures> measures() {
        return Stream.concat(Stream.<MeasureFigures>of(this), Stream.of(others))
                .filter(one -> one.readings > 0)
                .toList();
    }

    final boolean isEmpty() {
        return readings == 0 && others.length == 0;
    }

    /** How many values of the other measures the reconciler added. */
    final long othersReconciled() {
        long values = 0;
        for (MeasureFigures other : others) {
            values += other.reconciled;
        }
        return values;
    }

    /** Figures without values, of the same partition and up to the same offset. */
    final Figures withoutValues() {
        Figures copy = new Figures();
        copy.source = source;
        copy.lastOffset = lastOffset;
        copy.lastIndex = lastIndex;
        return copy;
    }

    /** A copy with only the measures that pass the test. */
    final Figures only(Predicate<String> test) {
        Figures copy = withoutValues();
        measures().stream().filter(one -> test.test(one.measure)).forEach(one -> copy.of(one.measure)
                .addValues(one));
        return copy;
    }

    /** Folds in the partition's next reading, which has a number for each of the measures, and NaN for an absent one. */
    final void fold(long time, String[] names, double[] values, long offset, int index) {
        for (int i = 0; i < names.length; i++) {
            if (!Double.isNaN(values[i])) {
                of(names[i]).foldValue(time, values[i]);
            }
        }
        lastOffset = offset;
        lastIndex = index;
    }

    /** Folds in a kept reading. A recounted row has no shares, so its position does not matter. */
    final void foldKept(KeptReading kept) {
        for (Reading.Value value : kept.reading().values()) {
            MeasureFigures figures = of(value.measure());
            figures.foldValue(kept.reading().ts(), value.number());
            figures.reconciled += kept.late() ? 1 : 0;
        }
    }

    /** Adds the other's readings to these figures, and returns them. */
    final Figures add(Figures other) {
        addValues(other);
        for (MeasureFigures one : other.others) {
            of(one.measure).addValues(one);
        }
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
                || (covers(other.lastOffset, other.lastIndex) && folded() > other.folded());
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

    /** How many values the sensors job folded. */
    private long folded() {
        return measures().stream()
                .mapToLong(one -> one.readings - one.reconciled)
                .sum();
    }
}
