package io.lowwater.postgres;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.LocalDate;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyIn;
import org.postgresql.core.Oid;
import org.postgresql.util.ByteConverter;

/** Streams rows to {@code COPY} in its binary format, which PostgreSQL takes at twice the rate of an insert. */
public final class CopyRows {
    private static final byte[] SIGNATURE = "PGCOPY\n\377\r\n\0".getBytes(ISO_8859_1);
    private static final long POSTGRES_EPOCH_MILLIS = 946_684_800_000L;
    private static final byte JSONB_VERSION = 1;
    private static final int CHUNK = 64 << 10;

    /** More than a row's fields of fixed length take. */
    private static final int SPARE = 8 << 10;

    private ByteBuffer buffer = ByteBuffer.allocate(2 * CHUNK);

    /** Writes one row's fields. */
    public interface Encoder<T> {
        void encode(T row, CopyRows out);
    }

    public <T> void copy(Connection connection, String table, String columns, Iterable<T> rows, Encoder<T> encoder)
            throws SQLException {
        short fields = (short) columns.split(",", -1).length;
        CopyIn copy = connection
                .unwrap(PGConnection.class)
                .getCopyAPI()
                .copyIn("copy " + table + " (" + columns + ") from stdin (format binary)");
        buffer.clear().put(SIGNATURE).putInt(0).putInt(0);
        for (T row : rows) {
            buffer.putShort(fields);
            encoder.encode(row, this);
            if (buffer.position() > CHUNK) {
                send(copy);
            }
        }
        buffer.putShort((short) -1);
        send(copy);
        copy.endCopy();
    }

    public CopyRows nulls(int count) {
        for (int i = 0; i < count; i++) {
            buffer.putInt(-1);
        }
        return this;
    }

    public CopyRows bigint(long value) {
        buffer.putInt(Long.BYTES).putLong(value);
        return this;
    }

    public CopyRows integer(int value) {
        buffer.putInt(Integer.BYTES).putInt(value);
        return this;
    }

    public CopyRows interval(long millis) {
        buffer.putInt(2 * Long.BYTES).putLong(millis * 1000).putLong(0);
        return this;
    }

    public CopyRows float8(double value) {
        return bigint(Double.doubleToRawLongBits(value));
    }

    public CopyRows bool(boolean value) {
        buffer.putInt(1).put((byte) (value ? 1 : 0));
        return this;
    }

    public CopyRows time(long millis) {
        return bigint((millis - POSTGRES_EPOCH_MILLIS) * 1000);
    }

    public CopyRows date(LocalDate date) {
        return integer((int)
                (date.toEpochDay() - POSTGRES_EPOCH_MILLIS / Duration.ofDays(1).toMillis()));
    }

    public CopyRows bytes(byte @Nullable [] value) {
        if (value == null) {
            return nulls(1);
        }
        room(value.length).putInt(value.length).put(value);
        return this;
    }

    public CopyRows text(@Nullable String value) {
        return bytes(value == null ? null : value.getBytes(UTF_8));
    }

    public CopyRows numeric(@Nullable BigDecimal value) {
        if (value == null) {
            return nulls(1);
        }
        return Numerics.putUsual(value, buffer) ? this : bytes(ByteConverter.numeric(value));
    }

    public CopyRows jsonb(@Nullable String value) {
        if (value == null) {
            return nulls(1);
        }
        byte[] text = value.getBytes(UTF_8);
        room(text.length).putInt(1 + text.length).put(JSONB_VERSION).put(text);
        return this;
    }

    /** An array of text; null if it would be empty. */
    public CopyRows texts(List<String> values) {
        if (values.isEmpty()) {
            return nulls(1);
        }
        int start = beginArray(Oid.TEXT, values.size());
        values.forEach(this::text);
        return endArray(start);
    }

    /** An array in which NaN stands for null; null if it would be empty. */
    public CopyRows float8s(double[] values) {
        if (values.length == 0) {
            return nulls(1);
        }
        int start = beginArray(Oid.FLOAT8, values.length);
        for (double value : values) {
            if (Double.isNaN(value)) {
                nulls(1);
            } else {
                float8(value);
            }
        }
        return endArray(start);
    }

    public CopyRows integers(int[] values) {
        int start = beginArray(Oid.INT4, values.length);
        for (int value : values) {
            integer(value);
        }
        return endArray(start);
    }

    /** Writes a place for the length, one dimension, a flag for nulls that PostgreSQL ignores, the type, and the bounds. */
    private int beginArray(int elementType, int elements) {
        int start = room(elements * (Integer.BYTES + Long.BYTES)).position();
        buffer.putInt(0)
                .putInt(1)
                .putInt(0)
                .putInt(elementType)
                .putInt(elements)
                .putInt(1);
        return start;
    }

    private CopyRows endArray(int start) {
        buffer.putInt(start, buffer.position() - start - Integer.BYTES);
        return this;
    }

    private void send(CopyIn copy) throws SQLException {
        copy.writeToCopy(buffer.array(), 0, buffer.position());
        buffer.clear();
    }

    private ByteBuffer room(int bytes) {
        if (buffer.remaining() < bytes + SPARE) {
            buffer = ByteBuffer.allocate(buffer.capacity() + bytes + SPARE).put(buffer.flip());
        }
        return buffer;
    }
}
