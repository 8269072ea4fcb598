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

    /** Orders one side's records by time, and then by id. */
    record Place(long time, String id) implements Comparable<Place> {
        @Override
        public int compareTo(Place other) {
            return time != other.time ? Long.compare(time, other.time) : id.compareTo(other.id);
        }
    }

    final HeldOrder order;
    final OrderRecord record;
    final long expiry;
    Stored stored = Stored.NOTHING;

    Held(HeldOrder order, OrderRecord record, long expiry) {
        this.order = order;
        this.record = record;
        this.expiry = expiry;
    }

    Place place() {
        return new Place(record.ts(), record.id());
    }
}
