package io.lowwater.orders;

import io.lowwater.ingest.OrderRecord;

/** A record that a join holds until the watermark passes its expiry. */
final class Held {
    /** What PostgreSQL has, or is about to get, of the record. */
    enum Stored {
        NOTHING,
        SINGLE,
        PAIR
    }

    final HeldOrder order;
    final OrderRecord record;
    final long expiry;
    Stored stored = Stored.NOTHING;

    /** The next in its ring of the {@link ExpiryQueue}. */
    Held next = this;

    Held(HeldOrder order, OrderRecord record, long expiry) {
        this.order = order;
        this.record = record;
        this.expiry = expiry;
    }
}
