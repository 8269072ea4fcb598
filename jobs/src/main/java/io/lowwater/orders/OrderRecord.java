package io.lowwater.orders;

import io.lowwater.config.StreamId;
import io.lowwater.core.Position;
import java.io.Serializable;
import java.math.BigDecimal;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/**
 * One version of a stream's record, or its copy in a declared join, which {@link DeclaredSide} makes.
 *
 * @param orderId what it is joined on: the order's id or, in a copy, the join's key. A declared stream or a dimension has its own id here.
 * @param id the line's or the payment's id, or in a copy the record's own id; otherwise empty
 * @param key what identifies the record together with its ids: the time of a plain record, or for a change-data row, a number
 *     from {@link #FIRST_ROW_KEY} on. A copy has a hash of the original's identity, in the same range.
 * @param ts event time in epoch milliseconds; 0 in a withdrawal, and for a dimension
 * @param label an order's {@code user_id}, a line's {@code sku_id} or a payment's {@code method}
 * @param amount an order's {@code total_amount}, or else the {@code amount}
 * @param extra the other fields, as a JSON object that {@code jsonb} accepts; null if there are none
 * @param timestamp the Kafka message's timestamp; for a change-data row, no less than that of the row's earlier versions
 * @param columns the {@link TypedValues}; null if there are none
 * @param placement null unless it is a copy
 */
public record OrderRecord(
        StreamId stream,
        Kind kind,
        String orderId,
        String id,
        long key,
        long ts,
        @Nullable String label,
        @Nullable BigDecimal quantity,
        @Nullable BigDecimal amount,
        @Nullable String extra,
        long timestamp,
        Position position,
        @Nullable String columns,
        @Nullable Placement placement) {

    /** The {@link #key} of a change-data row whose primary key is among its ids. */
    public static final long ROW_KEY = Long.MAX_VALUE;

    /** The other change-data rows have a hash of their primary key, from here on. No time is as great. */
    public static final long FIRST_ROW_KEY = 1L << 62;

    /** About the memory that a record without other fields takes while a join holds it. */
    static final int HELD_BYTES = 512;

    /** Of two versions with one identity, the greater wins. A truncate withdraws a row at the row's own version. */
    public static final Comparator<OrderRecord> BY_VERSION = Comparator.comparingLong(OrderRecord::timestamp)
            .thenComparingInt(record -> record.position().partition())
            .thenComparingLong(record -> record.position().offset())
            .thenComparingInt(record -> record.position().index())
            .thenComparingInt(record -> record.position().generation())
            .thenComparing(OrderRecord::isWithdrawal);

    /** The declared join that a copy is for, and its side there. */
    public record Placement(String join, boolean isLeft) implements Serializable {}

    public static OrderRecord withdrawal(
            StreamId stream, String orderId, String id, long key, long timestamp, Position position) {
        return new OrderRecord(
                stream, Kind.WITHDRAWAL, orderId, id, key, 0, null, null, null, null, timestamp, position, null, null);
    }

    OrderRecord withExtra(@Nullable String other) {
        return new OrderRecord(
                stream, kind, orderId, id, key, ts, label, quantity, amount, other, timestamp, position, columns,
                placement);
    }

    OrderRecord at(@Nullable Placement other) {
        return new OrderRecord(
                stream, kind, orderId, id, key, ts, label, quantity, amount, extra, timestamp, position, columns,
                other);
    }

    /** Its memory, in units of {@link #HELD_BYTES}. */
    int weight() {
        return 1 + ((extra == null ? 0 : extra.length()) + (columns == null ? 0 : columns.length())) / HELD_BYTES;
    }

    /** Whether it is of its join's left side, which in the built-in joins is that of the orders. */
    public boolean isLeft() {
        return placement == null ? stream.equals(StreamId.ORDERS) : placement.isLeft();
    }

    public boolean isWithdrawal() {
        return kind == Kind.WITHDRAWAL;
    }

    /** What identifies the record, and what it does to older versions. */
    public enum Kind {
        /** A plain record, identified by its ids and its time. */
        EVENT,
        /** A change-data row, whose time may change without making it another record. */
        ROW,
        /** The end of a change-data row under these ids. Nothing else of it is set. */
        WITHDRAWAL;

        /** The kind of a record with this key, which has a time unless it is a withdrawal. */
        public static Kind of(long key, boolean hasTime) {
            if (!hasTime) {
                return WITHDRAWAL;
            }
            return key >= FIRST_ROW_KEY ? ROW : EVENT;
        }
    }
}
