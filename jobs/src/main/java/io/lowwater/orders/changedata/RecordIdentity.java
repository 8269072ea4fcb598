package io.lowwater.orders.changedata;

import io.lowwater.config.StreamId;
import io.lowwater.orders.OrderRecord;

/** Under which ids and {@link OrderRecord#key} the joins have a source row. */
public record RecordIdentity(String orderId, String id, long key) {
    static RecordIdentity of(OrderRecord record) {
        return new RecordIdentity(record.orderId(), record.id(), record.key());
    }

    OrderRecord withdrawal(StreamId stream, LogPlace place) {
        return OrderRecord.withdrawal(stream, orderId, id, key, place.timestamp(), place.position());
    }
}
