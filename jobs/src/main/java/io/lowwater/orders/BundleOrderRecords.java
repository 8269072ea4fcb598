package io.lowwater.orders;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.core.Position;
import io.lowwater.flink.BundleByShard;
import io.lowwater.flink.ShardBundle;
import io.lowwater.orders.OrderRecord.Kind;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Bundles the records that one join takes, by the shard of their key, in a compact form of its own. */
final class BundleOrderRecords extends BundleByShard<List<OrderRecord>, OrderRecord> {
    private static final long serialVersionUID = 1;
    private static final List<Kind> KINDS = List.of(Kind.values());

    /** The most bytes that a record takes beside its texts. A decimal takes up to 36. */
    private static final int FIXED_BYTES = 2 + 4 * Long.BYTES + 8 * Integer.BYTES + 2 * 36;

    /** Stands in place of a decimal's length, and says that its digits follow as one long. */
    private static final byte COMPACT = -1;

    private static final int COMPACT_DIGITS = 18;

    private final Join join;

    BundleOrderRecords(Join join) {
        this.join = join;
    }

    /** Reads the next record of one of the join's bundles. */
    static OrderRecord next(ByteBuffer in, Join join) {
        Join.Side side = in.get() == 0 ? join.left() : join.right();
        return new OrderRecord(
                side.stream(),
                KINDS.get(in.get()),
                Objects.requireNonNull(getText(in)),
                Objects.requireNonNull(getText(in)),
                in.getLong(),
                in.getLong(),
                getText(in),
                getDecimal(in),
                getDecimal(in),
                getText(in),
                in.getLong(),
                new Position(in.getInt(), in.getInt(), in.getLong(), in.getInt()),
                getText(in),
                side.placement());
    }

    @Override
    protected void process(List<OrderRecord> records) {
        for (OrderRecord record : records) {
            if (join.takes(record)) {
                put(record);
            }
        }
    }

    private void put(OrderRecord record) {
        int texts = size(record.orderId())
                + size(record.id())
                + size(record.label())
                + size(record.extra())
                + size(record.columns());
        ByteBuffer out = buffer(ShardBundle.shardOf(record.orderId().hashCode()), FIXED_BYTES + texts);
        out.put((byte) (record.isLeft() ? 0 : 1)).put((byte) KINDS.indexOf(record.kind()));
        putText(out, record.orderId());
        putText(out, record.id());
        out.putLong(record.key()).putLong(record.ts());
        putText(out, record.label());
        putDecimal(out, record.quantity());
        putDecimal(out, record.amount());
        putText(out, record.extra());
        out.putLong(record.timestamp());
        Position position = record.position();
        out.putInt(position.generation()).putInt(position.partition());
        out.putLong(position.offset()).putInt(position.index());
        putText(out, record.columns());
    }

    /** The most bytes of UTF-8 that the text takes. */
    private static int size(@Nullable String text) {
        return text == null ? 0 : 3 * text.length();
    }

    private static void putText(ByteBuffer out, @Nullable String text) {
        if (text == null) {
            out.putInt(-1);
        } else {
            byte[] bytes = text.getBytes(UTF_8);
            out.putInt(bytes.length).put(bytes);
        }
    }

    @SuppressWarnings("ByteBufferBackingArray") // The buffer wraps a whole array.
    private static @Nullable String getText(ByteBuffer in) {
        int length = in.getInt();
        if (length <= 0) {
            return length == 0 ? "" : null;
        }
        int from = in.position();
        in.position(from + length);
        return new String(in.array(), from, length, UTF_8);
    }

    private static void putDecimal(ByteBuffer out, @Nullable BigDecimal value) {
        if (value == null) {
            out.put((byte) 0);
        } else if (value.precision() <= COMPACT_DIGITS) {
            out.put(COMPACT)
                    .putLong(value.scaleByPowerOfTen(value.scale()).longValue())
                    .put((byte) value.scale());
        } else {
            byte[] digits = value.unscaledValue().toByteArray();
            out.put((byte) digits.length).put(digits).put((byte) value.scale());
        }
    }

    private static @Nullable BigDecimal getDecimal(ByteBuffer in) {
        byte length = in.get();
        if (length == 0) {
            return null;
        }
        if (length == COMPACT) {
            return BigDecimal.valueOf(in.getLong(), in.get());
        }
        byte[] digits = new byte[length];
        in.get(digits);
        return new BigDecimal(new BigInteger(digits), in.get());
    }
}
