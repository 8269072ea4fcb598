package io.lowwater.orders;

import io.lowwater.config.OrderStream;
import io.lowwater.core.Position;
import java.math.BigDecimal;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/**
 * One version of an order, a line or a payment.
 *
 * @param id the line's or the payment's id; empty for an order
 * @param key what identifies the record together with its ids: the time of a plain record, or for a change-data row, a number
 *     from {@link #FIRST_ROW_KEY} on
 * @param ts event time in epoch milliseconds; 0 in a withdrawal
 * @param label an order's {@code user_id}, a line's {@code sku_id} or a payment's {@code method}
 * @param amount an order's {@code total_amount}, or else the {@code amount}
 * @param extra the other fields, as a JSON object that {@code jsonb} accepts; null if there are none
 * @param timestamp the Kafka message's timestamp; for a change-data row, no less than that of the row's earlier versions
 */
public record OrderRecord(
        OrderStream stream,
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
        Position position) {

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

    public static OrderRecord withdrawal(
            OrderStream stream, String orderId, String id, long key, long timestamp, Position position) {
        return new OrderRecord(
                stream, Kind.WITHDRAWAL, orderId, id, key, 0, null, null, null, null, timestamp, position);
    }

    OrderRecord withExtra(@Nullable String other) {
        return new OrderRecord(stream, kind, orderId, id, key, ts, label, quantity, amount, other, timestamp, position);
    }

    /** Its memory, in units of {@link #HELD_BYTES}. */
    int weight() {
        return 1 + (extra == null ? 0 : extra.length() / HELD_BYTES);
    }

    public boolean isOrder() {
        return stream == OrderStream.ORDERS;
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
