package io.lowwater.result;

import io.lowwater.config.OrderStream;
import io.lowwater.ingest.JsonObject;
import io.lowwater.ingest.OrderRecord;

/** A join's rows as JSON, with the columns of its relation. */
public final class DwdMessages {
    private DwdMessages() {}

    /** The row's identity. Neither field is ever null, so together they can be a primary key in Flink SQL. */
    public static JsonObject key(JoinRow.Key key) {
        String pairId = side(key.orderKey()) + ":" + side(key.partnerKey()) + ":" + key.partnerId();
        return new JsonObject().text("order_id", key.orderId()).text("pair_id", pairId);
    }

    /** Adds every column but {@code order_id}. */
    public static JsonObject columns(JsonObject json, OrderStream partners, JoinRow row) {
        OrderRecord order = row.order();
        json.text("order_time", order == null ? null : IsoTime.of(order.ts()))
                .text("user_id", order == null ? null : order.label())
                .number("total_amount", order == null ? null : order.amount())
                .raw("order_extra", order == null ? null : order.extra());
        OrderRecord partner = row.partner();
        boolean lines = partners == OrderStream.LINES;
        json.text(partners.idField(), partner == null ? null : partner.id())
                .text(lines ? "line_time" : "payment_time", partner == null ? null : IsoTime.of(partner.ts()))
                .text(partners.labelField(), partner == null ? null : partner.label());
        if (lines) {
            json.number("quantity", partner == null ? null : partner.quantity());
        }
        return json.number("amount", partner == null ? null : partner.amount())
                .raw(lines ? "line_extra" : "payment_extra", partner == null ? null : partner.extra());
    }

    private static String side(long key) {
        if (key == JoinRow.NO_SIDE) {
            return "none";
        }
        return key == Long.MAX_VALUE ? "row" : Long.toString(key);
    }
}
