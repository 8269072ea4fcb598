package io.lowwater.orders;

import java.util.stream.Stream;

/**
 * What a join has made of one order's new records. It is right only if PostgreSQL holds nothing for the order but the
 * join's own earlier changes, which the revisions prove.
 *
 * @param previous the revision that the change builds on, or {@link #UNKNOWN} for an order that the join has not seen
 * @param removed records stored without a partner that now have one, and pairs that only the DWD topic can have
 */
public record OrderChange(String orderId, long previous, long revision, JoinRow[] added, JoinRow[] removed) {
    /** Also the revision of an order that someone else has written to. */
    public static final long UNKNOWN = 0;

    public boolean isFirst() {
        return previous == UNKNOWN;
    }

    /** The records of the added rows. */
    public Stream<OrderRecord> records() {
        return Stream.of(added).flatMap(JoinRow::records);
    }
}
