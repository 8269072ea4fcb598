package io.lowwater.sensors.decode;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.core.Position;
import io.lowwater.flink.PartitionDecoder;
import io.lowwater.sensors.reading.Reading;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.function.LongConsumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/**
 * A batch of readings as entries in one array of bytes, the form in which they also cross the network. A reading that takes
 * the fast path thus never becomes an object.
 *
 * <p>An entry is four little-endian longs, the sensor's id in UTF-8, and a double for each of the pipeline's measures, which is NaN for an absent one. An entry of the longs alone is a punctuated watermark. The record is public because Flink serializes it where operator chaining is turned off.
 *
 * @param ends where each entry ends in the bytes
 * @param idHashes the {@link String#hashCode} of each entry's id
 */
public record PackedReadings(byte[] bytes, int[] ends, int[] idHashes, int size) {
    public static final int WATERMARK_BYTES = 32;

    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    // These are the offsets of an entry's parts.
    private static final int TIME = 0;
    private static final int PARTITION_ID = 8;
    private static final int OFFSET = 16;
    private static final int INDEX_AND_ID_LENGTH = 24;
    private static final int ID = WATERMARK_BYTES;

    /** Takes a reading's parts, with its partition as {@link Position#partitionId()} gives it. The array of values is reused. */
    public interface ReadingConsumer {
        void accept(String sensorId, long time, double[] values, long partitionId, long offset, int index);
    }

    public static void putWatermark(ByteBuffer out, long watermark) {
        byte[] entry = new byte[WATERMARK_BYTES];
        LONGS.set(entry, TIME, watermark);
        out.put(entry);
    }

    public int length(int entry) {
        return ends[entry] - start(entry);
    }

    public void copy(int entry, ByteBuffer out) {
        out.put(bytes, start(entry), length(entry));
    }

    public String sensorId(int entry) {
        return new String(
                bytes, start(entry) + ID, (int) (long) LONGS.get(bytes, start(entry) + INDEX_AND_ID_LENGTH), UTF_8);
    }

    public long time(int entry) {
        return (long) LONGS.get(bytes, start(entry) + TIME);
    }

    private int start(int entry) {
        return entry == 0 ? 0 : ends[entry - 1];
    }

    /** Decodes one partition's messages into such batches. */
    public static final class Packer extends PartitionDecoder<Reading, PackedReadings> {
        private final ReadingDecoder decoder;
        private final String[] measures;

        private byte[] bytes = {};
        private int[] ends = {};
        private int[] idHashes = {};
        private int size;

        public Packer(ReadingDecoder decoder) {
            super(decoder, Reading::ts);
            this.decoder = decoder;
            measures = decoder.measures();
        }

        @Override
        protected void append(Reading reading) {
            byte[] id = reading.sensorId().getBytes(UTF_8);
            Position position = reading.position();
            int at = begin(reading.ts(), position.partitionId(), position.offset(), position.index(), id.length);
            System.arraycopy(id, 0, bytes, at, id.length);
            for (int i = 0; i < measures.length; i++) {
                putValue(at + id.length, i, reading.number(measures[i]));
            }
            idHashes[size++] = reading.sensorId().hashCode();
        }

        @Override
        protected long tryFastPath(ConsumerRecord<byte[], byte[]> raw, int generation) {
            byte[] message = raw.value();
            ReadingTemplate found = message == null ? null : decoder.matchMessage(message, raw.timestamp());
            if (found == null) {
                return NO_FAST_PATH;
            }
            int length = found.idTo - found.idFrom;
            int at = begin(found.time, Position.partitionId(generation, raw.partition()), raw.offset(), 0, length);
            int hash = 0;
            for (int done = 0; done < length; done += Long.BYTES) {
                long word = SwarBytes.at(message, found.idFrom + done);
                LONGS.set(bytes, at + done, word);
                hash = SwarBytes.hash(hash, word, Math.min(length - done, Long.BYTES));
            }
            for (int i = 0; i < found.values.length; i++) {
                putValue(at + length, i, found.values[i]);
            }
            idHashes[size++] = found.idIsAscii ? hash : found.sensorId(message).hashCode();
            return found.time;
        }

        /** The next batch gets a little more room than this one took, so that it seldom has to grow. */
        @Override
        protected PackedReadings takeRecords() {
            PackedReadings taken = new PackedReadings(bytes, ends, idHashes, size);
            bytes = new byte[used() + used() / 32 + Long.BYTES];
            ends = new int[size + 1];
            idHashes = new int[size + 1];
            size = 0;
            return taken;
        }

        /** Writes the next entry up to its id, and returns the id's offset. The room of the values lets the id be written in whole longs. */
        private int begin(long time, long partitionId, long offset, int index, int idLength) {
            int at = used();
            int end = at + ID + idLength + Double.BYTES * measures.length;
            if (size == ends.length || bytes.length < end) {
                bytes = Arrays.copyOf(bytes, Math.max(bytes.length, 2 * end));
                ends = Arrays.copyOf(ends, size < ends.length ? ends.length : 2 * size + 2);
                idHashes = Arrays.copyOf(idHashes, ends.length);
            }
            byte[] out = bytes;
            LONGS.set(out, at + TIME, time);
            LONGS.set(out, at + PARTITION_ID, partitionId);
            LONGS.set(out, at + OFFSET, offset);
            LONGS.set(out, at + INDEX_AND_ID_LENGTH, ((long) index << Integer.SIZE) | idLength);
            ends[size] = end;
            return at + ID;
        }

        private void putValue(int idEnd, int measure, double value) {
            LONGS.set(bytes, idEnd + Double.BYTES * measure, Double.doubleToRawLongBits(value));
        }

        private int used() {
            return size == 0 ? 0 : ends[size - 1];
        }
    }

    /** Reads entries back. It caches the strings of short ids, which saves making and hashing one for each reading. */
    public static final class Unpacker {
        private static final int SLOT_BITS = 14;
        private static final long MIXER = 0x9E37_79B9_7F4A_7C15L;

        /** For each slot, the bytes of its id as two longs. An id holds no NUL, so zeros can pad it. */
        private final long[] keys = new long[2 << SLOT_BITS];

        private final @Nullable String[] ids = new String[1 << SLOT_BITS];

        private final double[] values;

        public Unpacker(int measures) {
            values = new double[measures];
        }

        public void unpack(byte[] entries, ReadingConsumer readings, LongConsumer watermarks) {
            for (int at = 0; at < entries.length; ) {
                long time = (long) LONGS.get(entries, at + TIME);
                long indexAndIdLength = (long) LONGS.get(entries, at + INDEX_AND_ID_LENGTH);
                int idLength = (int) indexAndIdLength;
                int end = at + ID + idLength;
                if (idLength == 0) {
                    watermarks.accept(time);
                } else {
                    for (int i = 0; i < values.length; i++, end += Double.BYTES) {
                        values[i] = Double.longBitsToDouble((long) LONGS.get(entries, end));
                    }
                    readings.accept(
                            id(entries, at + ID, idLength),
                            time,
                            values,
                            (long) LONGS.get(entries, at + PARTITION_ID),
                            (long) LONGS.get(entries, at + OFFSET),
                            (int) (indexAndIdLength >>> Integer.SIZE));
                }
                at = end;
            }
        }

        private String id(byte[] bytes, int from, int length) {
            if (length > 2 * Long.BYTES) {
                return new String(bytes, from, length, UTF_8);
            }
            long head = SwarBytes.first(SwarBytes.at(bytes, from), length);
            long tail = length > Long.BYTES
                    ? SwarBytes.first(SwarBytes.at(bytes, from + Long.BYTES), length - Long.BYTES)
                    : 0;
            int slot = (int) ((((head ^ (head >>> Integer.SIZE)) * MIXER + tail) * MIXER) >>> (Long.SIZE - SLOT_BITS));
            String id = ids[slot];
            if (id == null || keys[2 * slot] != head || keys[2 * slot + 1] != tail) {
                id = new String(bytes, from, length, UTF_8);
                ids[slot] = id;
                keys[2 * slot] = head;
                keys[2 * slot + 1] = tail;
            }
            return id;
        }
    }
}
