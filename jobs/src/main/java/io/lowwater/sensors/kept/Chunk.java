package io.lowwater.sensors.kept;

import io.lowwater.core.Position;
import io.lowwater.postgres.CopyRows;
import io.lowwater.postgres.Sql;
import io.lowwater.sensors.reading.Reading;
import java.nio.ByteBuffer;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;

/**
 * A row of {@code reading_chunks}: a few readings of one sensor from one hour, in order of time. A row for each value would take ten times the room.
 *
 * @param id 0 for a chunk that is not stored yet
 */
record Chunk(long id, List<KeptReading> readings) {
    /** No chunk crosses the start of an hour, which bounds the search for those that overlap a time. */
    static final long HOUR = 3_600_000;

    /** So many values fit a row that PostgreSQL neither compresses nor moves out of line. */
    static final int MOST_VALUES = 120;

    static final String WRITTEN = "sensor_id, first_at, last_at, last_offset, measures, millis, numbers, positions";
    static final String READ = "c.id, c.sensor_id, to_millis(c.first_at), c.measures, c.millis, c.numbers, c.positions";

    /** What {@link #isSmall} tells, as a condition on the row {@code c}. */
    static final String IS_SMALL = "2 * cardinality(array_remove(c.numbers, null)) < " + MOST_VALUES;

    // These flags take the lowest bits of each position's first number.
    private static final int LATE = 1;
    private static final int HAS_INDEX = 2;
    private static final int HAS_PARTITION = 4;
    private static final int FLAG_BITS = 3;

    /** The most bytes of one position: three numbers of seven bits to a byte. */
    private static final int POSITION_BYTES = 30;

    /** Cuts one sensor's readings, which are in order of time, into chunks. */
    static List<Chunk> of(List<KeptReading> sorted) {
        List<Chunk> chunks = new ArrayList<>();
        int from = 0;
        int values = 0;
        for (int i = 0; i <= sorted.size(); i++) {
            Reading next = i < sorted.size() ? sorted.get(i).reading() : null;
            if (i > from
                    && (next == null
                            || values + next.values().length > MOST_VALUES
                            || hourOf(next.ts())
                                    != hourOf(sorted.get(from).reading().ts()))) {
                chunks.add(new Chunk(0, sorted.subList(from, i)));
                from = i;
                values = 0;
            }
            values += next == null ? 0 : next.values().length;
        }
        return chunks;
    }

    static long hourOf(long time) {
        return time - Math.floorMod(time, HOUR);
    }

    /** Reads the columns of {@link #READ}, which come first in the row. */
    static Chunk read(ResultSet row) throws SQLException {
        String sensorId = row.getString(2);
        long first = row.getLong(3);
        String[] measures = (String[]) row.getArray(4).getArray();
        Integer[] millis = (Integer[]) row.getArray(5).getArray();
        double[] numbers = Sql.doubles(row.getArray(6));
        ByteBuffer positions = ByteBuffer.wrap(row.getBytes(7));
        List<KeptReading> readings = new ArrayList<>(millis.length);
        long partitionId = 0;
        long offset = 0;
        for (int i = 0; i < millis.length; i++) {
            long head = getNumber(positions);
            long step = head >>> FLAG_BITS;
            offset += (step >>> 1) ^ -(step & 1);
            partitionId = (head & HAS_PARTITION) == 0 ? partitionId : getNumber(positions);
            int index = (head & HAS_INDEX) == 0 ? 0 : (int) getNumber(positions);
            Reading.Value[] values = Reading.present(
                    measures, Arrays.copyOfRange(numbers, i * measures.length, (i + 1) * measures.length));
            readings.add(new KeptReading(
                    new Reading(sensorId, first + millis[i], values, Position.in(partitionId, offset, index)),
                    (head & LATE) != 0));
        }
        return new Chunk(row.getLong(1), readings);
    }

    String sensorId() {
        return readings.get(0).reading().sensorId();
    }

    long lastAt() {
        return readings.get(readings.size() - 1).reading().ts();
    }

    /** Whether it is worth writing again together with new readings. */
    boolean isSmall() {
        return 2 * KeptReading.countValues(readings) < MOST_VALUES;
    }

    /** Whether one of these readings, which are in order of time, is from this chunk's hour. */
    boolean sharesHourWith(List<KeptReading> others) {
        return Collections.binarySearch(others, readings.get(0), Comparator.comparingLong(kept -> hourOf(kept.ts())))
                >= 0;
    }

    /** Writes the columns of {@link #WRITTEN}. */
    void write(CopyRows out) {
        List<String> measures = new ArrayList<>();
        long lastOffset = 0;
        for (KeptReading kept : readings) {
            lastOffset = Math.max(lastOffset, kept.reading().position().offset());
            for (Reading.Value value : kept.reading().values()) {
                if (!measures.contains(value.measure())) {
                    measures.add(value.measure());
                }
            }
        }
        long first = readings.get(0).reading().ts();
        int[] millis = new int[readings.size()];
        double[] numbers = new double[millis.length * measures.size()];
        for (int i = 0; i < millis.length; i++) {
            Reading reading = readings.get(i).reading();
            millis[i] = (int) (reading.ts() - first);
            for (int measure = 0; measure < measures.size(); measure++) {
                numbers[i * measures.size() + measure] = reading.number(measures.get(measure));
            }
        }
        out.text(sensorId()).time(first).time(lastAt()).bigint(lastOffset);
        out.texts(measures).integers(millis).float8s(numbers).bytes(positions());
    }

    /**
     * Each position is its offset's distance from the one before, in zigzag form above the flags, then its partition if that has changed, and then
     * its index unless that is 0. Most take two bytes. A release fixes this form.
     */
    private byte[] positions() {
        ByteBuffer out = ByteBuffer.allocate(readings.size() * POSITION_BYTES);
        Position before = Position.in(0, 0, 0);
        for (KeptReading kept : readings) {
            Position position = kept.reading().position();
            long step = position.offset() - before.offset();
            int flags = (kept.late() ? LATE : 0)
                    | (position.index() == 0 ? 0 : HAS_INDEX)
                    | (position.partitionId() == before.partitionId() ? 0 : HAS_PARTITION);
            putNumber(out, (((step << 1) ^ (step >> (Long.SIZE - 1))) << FLAG_BITS) | flags);
            if ((flags & HAS_PARTITION) != 0) {
                putNumber(out, position.partitionId());
            }
            if ((flags & HAS_INDEX) != 0) {
                putNumber(out, position.index());
            }
            before = position;
        }
        return Arrays.copyOf(out.array(), out.position());
    }

    private static void putNumber(ByteBuffer out, long number) {
        long rest = number;
        for (; (rest & ~0x7FL) != 0; rest >>>= 7) {
            out.put((byte) (rest | 0x80));
        }
        out.put((byte) rest);
    }

    private static long getNumber(ByteBuffer in) {
        long number = 0;
        for (int shift = 0; ; shift += 7) {
            byte next = in.get();
            number |= (next & 0x7FL) << shift;
            if (next >= 0) {
                return number;
            }
        }
    }
}
