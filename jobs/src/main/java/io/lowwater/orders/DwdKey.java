package io.lowwater.orders;

import io.lowwater.format.JsonObject;

/** The key of a message on a DWD topic. Neither field is ever null, so together they can be a primary key in Flink SQL. */
public record DwdKey(String orderId, String pairId) {
    /** A release fixes the form of {@code pair_id}, since consumers keep rows under it. */
    static DwdKey of(JoinRow.Key key) {
        return new DwdKey(key.orderId(), side(key.orderKey()) + ":" + side(key.partnerKey()) + ":" + key.partnerId());
    }

    /** The key as JSON, with which the message's value starts too. */
    JsonObject json() {
        return new JsonObject().text("order_id", orderId).text("pair_id", pairId);
    }

    private static String side(long key) {
        if (key == JoinRow.NO_SIDE) {
            return "none";
        }
        return key == OrderRecord.ROW_KEY ? "row" : Long.toString(key);
    }
}
