package io.lowwater.sensors.window;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.lowwater.config.Measure;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInput;
import java.io.DataInputStream;
import java.io.DataOutput;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;

/**
 * The stored forms of {@link Figures}: the columns of {@code window_rows}, its column {@code parts}, and a pane in saved state. A
 * release fixes each of them. They all set the temperature apart from the other measures, which figures in memory do not.
 */
public final class FiguresCodec {
    /** How many numbers a measure other than the temperature takes. */
    private static final int NUMBERS = 8;

    /** Starts {@code parts} if each share in it is followed by its other measures. No share's partition id is negative. */
    private static final long WITH_OTHERS = -1;

    private static final MeasureFigures NO_VALUES = new MeasureFigures();

    private FiguresCodec() {}

    /** The values of the columns {@link Figure#STORED}, in that order. A float is given as its bits. */
    public static long[] columns(Figures figures) {
        MeasureFigures temperature = temperature(figures);
        long[] columns = new long[Figure.STORED.size()];
        for (int i = 0; i < columns.length; i++) {
            columns[i] = Figure.STORED.get(i).get(figures, temperature);
        }
        return columns;
    }

    /** Reads what {@link #columns} gives, as the figures of this measure. */
    public static Figures ofColumns(long[] columns, String measure) {
        return of(Figure.STORED, columns, measure);
    }

    /** The measures that the columns {@code other_measures} and {@code other_figures} hold. */
    public static List<MeasureFigures> others(Figures figures) {
        List<MeasureFigures> others = new ArrayList<>();
        for (MeasureFigures one : figures.measures) {
            if (!one.measure.equals(Measure.TEMPERATURE)) {
                others.add(one);
            }
        }
        return others;
    }

    /** The measures' figures in the order that {@code measure_windows} relies on. Every time and count is an exact double. */
    public static double[] numbers(List<MeasureFigures> others) {
        DoubleBuffer out = DoubleBuffer.allocate(others.size() * NUMBERS);
        for (MeasureFigures one : others) {
            out.put(one.min)
                    .put((double) one.minAt)
                    .put(one.max)
                    .put(one.sum)
                    .put(one.latest)
                    .put((double) one.latestAt)
                    .put((double) one.readings)
                    .put((double) one.reconciled);
        }
        return out.array();
    }

    /** Adds the measures of these names, whose figures are what {@link #numbers} gives. */
    public static void addOthers(Figures figures, String[] names, double[] numbers) {
        DoubleBuffer in = DoubleBuffer.wrap(numbers);
        for (String name : names) {
            MeasureFigures one = figures.findOrAdd(name);
            one.min = in.get();
            one.minAt = (long) in.get();
            one.max = in.get();
            one.sum = in.get();
            one.latest = in.get();
            one.latestAt = (long) in.get();
            one.readings = (long) in.get();
            one.reconciled = (long) in.get();
        }
    }

    /** The column {@code parts} of a row with these shares. */
    public static byte[] toParts(Collection<Figures> shares) {
        boolean withOthers = shares.stream().anyMatch(share -> !others(share).isEmpty());
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (DataOutputStream out = new DataOutputStream(bytes)) {
            if (withOthers) {
                out.writeLong(WITH_OTHERS);
            }
            for (Figures share : shares) {
                write(out, Figure.STORED, share);
                if (withOthers) {
                    writeOthers(out, others(share));
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    public static List<Figures> ofParts(byte[] parts) {
        boolean withOthers = ByteBuffer.wrap(parts).getLong() == WITH_OTHERS;
        List<Figures> shares = new ArrayList<>();
        try (DataInputStream in = new DataInputStream(new ByteArrayInputStream(parts))) {
            in.skipNBytes(withOthers ? Long.BYTES : 0);
            while (in.available() > 0) {
                Figures share = read(in, Figure.STORED);
                if (withOthers) {
                    readOthers(in, share);
                }
                shares.add(share);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return shares;
    }

    /** Writes a pane into saved state. */
    static void savePane(DataOutput out, Figures pane) throws IOException {
        write(out, Figure.SAVED, pane);
        List<MeasureFigures> others = others(pane);
        int bytes = Short.BYTES;
        for (MeasureFigures one : others) {
            bytes += 1 + one.measure.length() + NUMBERS * Double.BYTES;
        }
        out.writeInt(bytes);
        writeOthers(out, others);
    }

    /** The first version of the state has no other measures. */
    static Figures restorePane(DataInput in, boolean withOthers) throws IOException {
        Figures pane = read(in, Figure.SAVED);
        if (withOthers) {
            // The number of bytes that follow is not needed to read them.
            in.readInt();
            readOthers(in, pane);
        }
        return pane;
    }

    private static MeasureFigures temperature(Figures figures) {
        return Objects.requireNonNullElse(figures.find(Measure.TEMPERATURE), NO_VALUES);
    }

    private static Figures of(List<Figure> form, long[] bits, String measure) {
        Figures figures = new Figures();
        MeasureFigures one = new MeasureFigures();
        one.measure = measure;
        for (int i = 0; i < bits.length; i++) {
            form.get(i).set(figures, one, bits[i]);
        }
        if (one.readings > 0) {
            figures.measures = new MeasureFigures[] {one};
        }
        return figures;
    }

    private static void write(DataOutput out, List<Figure> form, Figures figures) throws IOException {
        MeasureFigures temperature = temperature(figures);
        for (Figure figure : form) {
            if (figure.type() == Figure.Type.INTEGER) {
                out.writeInt((int) figure.get(figures, temperature));
            } else {
                out.writeLong(figure.get(figures, temperature));
            }
        }
    }

    private static Figures read(DataInput in, List<Figure> form) throws IOException {
        long[] bits = new long[form.size()];
        for (int i = 0; i < bits.length; i++) {
            bits[i] = form.get(i).type() == Figure.Type.INTEGER ? in.readInt() : in.readLong();
        }
        return of(form, bits, Measure.TEMPERATURE);
    }

    private static void writeOthers(DataOutput out, List<MeasureFigures> others) throws IOException {
        out.writeShort(others.size());
        for (MeasureFigures one : others) {
            out.writeByte(one.measure.length());
            out.write(one.measure.getBytes(US_ASCII));
            for (double number : numbers(List.of(one))) {
                out.writeDouble(number);
            }
        }
    }

    private static void readOthers(DataInput in, Figures figures) throws IOException {
        for (int left = in.readShort(); left > 0; left--) {
            byte[] name = new byte[in.readByte()];
            in.readFully(name);
            double[] numbers = new double[NUMBERS];
            for (int i = 0; i < NUMBERS; i++) {
                numbers[i] = in.readDouble();
            }
            addOthers(figures, new String[] {new String(name, US_ASCII).intern()}, numbers);
        }
    }
}
