package io.lowwater.orders;

import io.lowwater.core.Limits;
import io.lowwater.orders.OrderRecord.Kind;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** The records that a join holds for one order id, and the rows that it has yet to hand on. */
final class HeldOrder {
    private static final JoinRow[] NO_ROWS = {};

    final String id;

    private final HeldRecords records = new HeldRecords();
    private @Nullable List<JoinRow> added;
    private @Nullable List<JoinRow> removed;

    /** The ids of the change-data rows, whose time is no part of their identity. */
    private @Nullable Set<String> rowIds;

    /** The records that have been held on each side, released ones included. */
    private int orders;

    private int partners;

    private long revision = OrderChange.UNKNOWN;
    /** Whether a record has been released that a later one could still replace or pair with. */
    private boolean incomplete;

    HeldOrder(String id) {
        this.id = id;
    }

    /** Holds the record, unless another version of it is held. */
    boolean hold(Held held) {
        if (held.record.kind() == Kind.ROW) {
            rowIds = rowIds == null ? new HashSet<>(4) : rowIds;
            if (!rowIds.add(held.record.id())) {
                return false;
            }
        }
        if (!records.add(held)) {
            return false;
        }
        orders += held.record.isLeft() ? 1 : 0;
        partners += held.record.isLeft() ? 0 : 1;
        if (incomplete) {
            revision = newRevision();
        }
        return true;
    }

    /** Whether the order stays within {@link Limits#PAIRS} with the record. */
    boolean hasRoomFor(OrderRecord record) {
        return Limits.holdsPairs(orders + (record.isLeft() ? 1 : 0), partners + (record.isLeft() ? 0 : 1));
    }

    /**
     * Drops the record from memory. If a later record could still replace it or pair with it, this object no longer knows
     * the whole order. Its later changes then claim a revision that PostgreSQL never had, which makes the store join them
     * with the stored rows.
     */
    void release(Held held, boolean expired) {
        records.remove(held);
        incomplete |= !expired || rowIds != null;
        if (rowIds != null) {
            rowIds.remove(held.record.id());
        }
    }

    boolean isEmpty() {
        return records.isEmpty();
    }

    /** The records on the other side with a time in the range, both ends included. */
    Collection<Held> opposite(OrderRecord record, long from, long to) {
        return records.between(!record.isLeft(), from, to);
    }

    /** Adds a row to the next change. Returns whether it is the first. */
    boolean add(JoinRow row) {
        boolean first = added == null;
        added = added == null ? new ArrayList<>(4) : added;
        added.add(row);
        return first;
    }

    /** Takes back a row with the next change. */
    void remove(JoinRow row) {
        removed = removed == null ? new ArrayList<>(1) : removed;
        removed.add(row);
    }

    OrderChange takeChange() {
        long previous = revision;
        revision = newRevision();
        OrderChange change = new OrderChange(id, previous, revision, array(added), array(removed));
        added = null;
        removed = null;
        return change;
    }

    private static JoinRow[] array(@Nullable List<JoinRow> rows) {
        return rows == null ? NO_ROWS : rows.toArray(NO_ROWS);
    }

    /** Random, so that a replay or a second copy of the job never builds on this one's rows. */
    private static long newRevision() {
        return ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE);
    }
}
