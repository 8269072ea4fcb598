package io.lowwater.orders;

/** A record that a join holds until the watermark passes its expiry. */
final class Held {
    /** What PostgreSQL has, or is about to get, of the record. */
    enum Stored {
        NOTHING,
        UNMATCHED,
        PAIR
    }

    final HeldOrder order;
    final OrderRecord record;
    final long expiry;
    Stored stored = Stored.NOTHING;

    /** The next record that expires in the same millisecond, in the circular list that {@link ExpiryQueue} keeps. */
    Held next = this;

    Held(HeldOrder order, OrderRecord record, long expiry) {
        this.order = order;
        this.record = record;
        this.expiry = expiry;
    }
}
