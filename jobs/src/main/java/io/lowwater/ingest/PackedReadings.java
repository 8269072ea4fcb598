package io.lowwater.ingest;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.AbstractList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/** Readings as entries in one array of bytes, the form in which they cross the network. None needs an object on the way. */
public final class PackedReadings extends AbstractList<Reading> {
    /** The length of a watermark's entry. */
    public static final int WATERMARK_BYTES = 40;

    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    // Places in an entry, which starts with the time. A watermark is an entry without an id.
    private static final int VALUE = 8;
    private static final int GENERATION_AND_PARTITION = 16;
    private static final int OFFSET = 24;
    private static final int INDEX_AND_ID_LENGTH = 32;
    private static final int ID = WATERMARK_BYTES;

    private byte[] bytes;
    private int[] ends;
    private int[] hashes;
    private int size;

    /** What entries hold. */
    public interface Visitor {
        void reading(String sensorId, long time, double value, int generation, int partition, long offset, int index);

        void watermark(long watermark);
    }

    PackedReadings(int readings, int length) {
        bytes = new byte[length + Long.BYTES];
        ends = new int[readings + 1];
        hashes = new int[readings + 1];
    }

    /** The list itself, unless Flink has copied it. */
    public static PackedReadings of(List<Reading> readings) {
        if (readings instanceof PackedReadings packed) {
            return packed;
        }
        PackedReadings packed = new PackedReadings(readings.size(), 0);
        readings.forEach(packed::add);
        return packed;
    }

    /** Visits the entries from a place to the end of the array. */
    public static void read(byte[] entries, int from, IdCache ids, Visitor visitor) {
        for (int at = from; at < entries.length; ) {
            long time = (long) LONGS.get(entries, at);
            long sizes = (long) LONGS.get(entries, at + INDEX_AND_ID_LENGTH);
            if ((int) sizes == 0) {
                visitor.watermark(time);
            } else {
                long source = (long) LONGS.get(entries, at + GENERATION_AND_PARTITION);
                visitor.reading(
                        ids.get(entries, at + ID, (int) sizes),
                        time,
                        Double.longBitsToDouble((long) LONGS.get(entries, at + VALUE)),
                        high(source),
                        (int) source,
                        (long) LONGS.get(entries, at + OFFSET),
                        high(sizes));
            }
            at += ID + (int) sizes;
        }
    }

    public static void putWatermark(ByteBuffer out, long watermark) {
        byte[] entry = new byte[WATERMARK_BYTES];
        LONGS.set(entry, 0, watermark);
        out.put(entry);
    }

    @Override
    public boolean add(Reading reading) {
        byte[] id = reading.sensorId().getBytes(UTF_8);
        Position position = reading.position();
        long source = both(position.generation(), position.partition());
        int at = begin(reading.ts(), reading.temperature(), source, position.offset(), position.index(), id.length);
        System.arraycopy(id, 0, bytes, at, id.length);
        hashes[size++] = reading.sensorId().hashCode();
        return true;
    }

    /** Adds the reading that the template has just found in a message. */
    void add(byte[] message, ReadingTemplate found, int generation, int partition, long offset) {
        int length = found.idTo - found.idFrom;
        int at = begin(found.time, found.value, both(generation, partition), offset, 0, length);
        int hash = 0;
        for (int done = 0; done < length; done += Long.BYTES) {
            long word = Words.at(message, found.idFrom + done);
            LONGS.set(bytes, at + done, word);
            hash = Words.hash(hash, word, Math.min(length - done, Long.BYTES));
        }
        hashes[size++] = hash;
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public Reading get(int i) {
        int at = start(Objects.checkIndex(i, size));
        long source = (long) LONGS.get(bytes, at + GENERATION_AND_PARTITION);
        int index = high((long) LONGS.get(bytes, at + INDEX_AND_ID_LENGTH));
        return new Reading(
                new String(bytes, at + ID, length(i) - ID, UTF_8),
                (long) LONGS.get(bytes, at),
                Double.longBitsToDouble((long) LONGS.get(bytes, at + VALUE)),
                new Position(high(source), (int) source, (long) LONGS.get(bytes, at + OFFSET), index));
    }

    /** The hash code of a reading's sensor id. */
    public int idHash(int i) {
        return hashes[i];
    }

    /** The length of a reading's entry. */
    public int length(int i) {
        return ends[i] - start(i);
    }

    public void copy(int i, ByteBuffer out) {
        out.put(bytes, start(i), length(i));
    }

    /** An empty list, with room for as much again. */
    PackedReadings next() {
        return new PackedReadings(size, start(size) + start(size) / 32);
    }

    /** Writes the next entry up to its id. Returns the id's place, which has room for a whole last word. */
    private int begin(long time, double value, long source, long offset, int index, int idLength) {
        int at = start(size);
        if (size == ends.length || bytes.length - at < ID + idLength + Long.BYTES) {
            grow(at + ID + idLength);
        }
        byte[] out = bytes;
        LONGS.set(out, at, time);
        LONGS.set(out, at + VALUE, Double.doubleToRawLongBits(value));
        LONGS.set(out, at + GENERATION_AND_PARTITION, source);
        LONGS.set(out, at + OFFSET, offset);
        LONGS.set(out, at + INDEX_AND_ID_LENGTH, both(index, idLength));
        ends[size] = at + ID + idLength;
        return at + ID;
    }

    private int start(int i) {
        return i == 0 ? 0 : ends[i - 1];
    }

    private void grow(int length) {
        bytes = Arrays.copyOf(bytes, Math.max(bytes.length, 2 * length));
        ends = Arrays.copyOf(ends, 2 * size + 2);
        hashes = Arrays.copyOf(hashes, ends.length);
    }

    private static long both(int high, int low) {
        return ((long) high << Integer.SIZE) | Integer.toUnsignedLong(low);
    }

    private static int high(long both) {
        return (int) (both >>> Integer.SIZE);
    }
}
