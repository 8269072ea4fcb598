package io.lowwater.orders;

import io.lowwater.ingest.OrderRecord;
import io.lowwater.ingest.OrderRecord.Kind;
import io.lowwater.result.JoinRow;
import io.lowwater.result.OrderChange;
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

    private long revision = OrderChange.UNKNOWN;
    private boolean forgetful;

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
        if (forgetful) {
            revision = newRevision();
        }
        return true;
    }

    /**
     * Lets the record go. If a later record could still replace it or pair with it, all later changes build on a
     * revision that never was, so that PostgreSQL's rows decide.
     */
    void release(Held held, boolean expired) {
        records.remove(held);
        forgetful |= !expired || rowIds != null;
        if (rowIds != null) {
            rowIds.remove(held.record.id());
        }
    }

    boolean isEmpty() {
        return records.isEmpty();
    }

    /** The records on the other side with a time in the range, both ends included. */
    Collection<Held> opposite(OrderRecord record, long from, long to) {
        return records.between(!record.isOrder(), from, to);
    }

    /** Adds a row to the next change. Returns whether it is the first. */
    boolean add(JoinRow row) {
        boolean first = added == null;
        added = added == null ? new ArrayList<>(4) : added;
        added.add(row);
        return first;
    }

    /** Takes back a single that an earlier change added. */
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
