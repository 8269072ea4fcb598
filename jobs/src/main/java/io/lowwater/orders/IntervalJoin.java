package io.lowwater.orders;

import io.lowwater.core.Times;
import io.lowwater.orders.Held.Stored;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Pairs the records of two streams that have the same key, many to many, in either order of arrival.
 *
 * <p>What it holds is only a cache: at each checkpoint every record is in PostgreSQL or on the late topic, and a change
 * that builds on less than PostgreSQL knows is joined again there. So it needs no saved state.
 */
public final class IntervalJoin {
    /** Why a record is left to the reconciler. */
    public enum Reason {
        BEHIND_WATERMARK,
        ANOTHER_VERSION,
        WITHDRAWAL,
        TOO_MANY_PAIRS
    }

    /** Where the join's results go. */
    public interface Output {
        void change(OrderChange change);

        void late(OrderRecord record, Reason reason);

        /** Called as the record is dropped, once the watermark has passed every partner that it could have. */
        default void expired(OrderRecord record, boolean matched) {}
    }

    private final Join join;
    private final Output output;

    /** Whether one side is change data and the other plain. */
    private final boolean mixesKinds;

    private final Map<String, HeldOrder> orders = new HashMap<>();
    private final ExpiryQueue byExpiry = new ExpiryQueue();

    /** The records that had no partner as they came, since the last {@link #flushAll}. */
    private final List<Held> waiting = new ArrayList<>();

    private final List<HeldOrder> changed = new ArrayList<>();
    private int maxHeld;
    private long weight;
    private long watermark = Times.NONE;

    public IntervalJoin(Join join, int maxHeld, Output output) {
        this.join = join;
        this.maxHeld = maxHeld;
        this.output = output;
        mixesKinds =
                join.left().source().isChangeData() != join.right().source().isChangeData();
    }

    public long watermark() {
        return watermark;
    }

    /** Sets the most records to hold. One with many other fields counts as several. */
    void limit(int records) {
        maxHeld = records;
    }

    /** The number of records held. */
    public int held() {
        return byExpiry.size();
    }

    /** The number of orders with rows that wait for {@link #flush}. */
    int unflushed() {
        return changed.size();
    }

    public void add(OrderRecord record) {
        if (record.isWithdrawal() || record.ts() < watermark) {
            output.late(record, record.isWithdrawal() ? Reason.WITHDRAWAL : Reason.BEHIND_WATERMARK);
            return;
        }
        long latest = join.latestPartner(record);
        HeldOrder order = orders.computeIfAbsent(record.orderId(), HeldOrder::new);
        if (!order.hasRoomFor(record)) {
            output.late(record, Reason.TOO_MANY_PAIRS);
            return;
        }
        // The record is held for as long as a partner, or a repeat of the record, can still be on time.
        Held held = new Held(order, record, Math.max(latest, record.ts()));
        if (!order.hold(held)) {
            output.late(record, Reason.ANOTHER_VERSION);
            return;
        }
        for (Held other : order.opposite(record, join.earliestPartner(record), latest)) {
            if (other.stored == Stored.UNMATCHED) {
                order.remove(JoinRow.unmatched(other.record));
            }
            other.stored = Stored.PAIR;
            held.stored = Stored.PAIR;
            addRow(order, JoinRow.pair(record, other.record));
        }
        if (record.kind() == OrderRecord.Kind.ROW || mixesKinds) {
            withdrawFormerPairs(order, record);
        }
        if (held.stored == Stored.NOTHING) {
            waiting.add(held);
        }
        byExpiry.add(held);
        weight += record.weight();
        while (weight > maxHeld) {
            release(byExpiry.remove(), false);
        }
    }

    public void advance(long newWatermark) {
        watermark = Math.max(watermark, newWatermark);
        while (byExpiry.hasBefore(watermark)) {
            Held held = byExpiry.remove();
            output.expired(held.record, held.stored == Stored.PAIR);
            release(held, true);
        }
    }

    /** Emits the rows made so far. */
    public void flush() {
        changed.forEach(order -> output.change(order.takeChange()));
        changed.clear();
        if (waiting.size() > 2 * held()) {
            waiting.removeIf(held -> held.stored != Stored.NOTHING);
        }
    }

    /** Like {@link #flush}, but also emits an unmatched row for each record that still waits for a partner. */
    void flushAll() {
        waiting.forEach(this::addIfUnmatched);
        waiting.clear();
        flush();
    }

    /**
     * Takes back the pairs that the record would be in if a change-data row had another time. A run that was killed may have published them without storing them,
     * and a replay brings only the newest version of each row.
     */
    private void withdrawFormerPairs(HeldOrder order, OrderRecord record) {
        for (Collection<Held> outside : List.of(
                order.opposite(record, Times.NONE, join.earliestPartner(record) - 1),
                order.opposite(record, join.latestPartner(record) + 1, -Times.NONE))) {
            outside.forEach(other -> order.remove(JoinRow.pair(record, other.record)));
        }
    }

    private void release(Held held, boolean expired) {
        weight -= held.record.weight();
        addIfUnmatched(held);
        held.order.release(held, expired);
        if (held.order.isEmpty()) {
            orders.remove(held.order.id);
        }
    }

    private void addIfUnmatched(Held held) {
        if (held.stored == Stored.NOTHING) {
            held.stored = Stored.UNMATCHED;
            addRow(held.order, JoinRow.unmatched(held.record));
        }
    }

    private void addRow(HeldOrder order, JoinRow row) {
        if (order.add(row)) {
            changed.add(order);
        }
    }
}
