package io.lowwater.cli.traffic;

import io.lowwater.cli.input.Kind;
import io.lowwater.cli.kafka.Outgoing;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamDeclaration;
import io.lowwater.config.StreamSettings;
import io.lowwater.config.StreamSettings.RowFilter;
import io.lowwater.core.Times;
import io.lowwater.format.JsonObject;
import java.math.BigDecimal;
import java.util.Map;

/** Writes new order-side rows in the pipeline's format, under its table and field names. */
record Changes(Settings settings) {

    /** The values are by standard field name: text, or a {@link BigDecimal}. */
    Outgoing insert(StreamDeclaration stream, String orderId, long time, Map<String, Object> values) {
        Kind kind = new Kind(stream);
        StreamSettings own = settings.dwd().stream(stream);
        JsonObject row = new JsonObject()
                .text(kind.inputName(settings, "order_id"), orderId)
                .text(kind.inputName(settings, "ts"), Times.iso(time));
        for (String field : stream.fields()) {
            Object value = values.get(field);
            if (value instanceof BigDecimal number) {
                row.number(kind.inputName(settings, field), number);
            } else if (value != null) {
                row.text(kind.inputName(settings, field), value.toString());
            }
        }
        RowFilter filter = own.filter();
        if (filter != null && !filter.negated()) {
            row.text(filter.field(), filter.example());
        }
        int dot = own.table().indexOf('.');
        String database = dot < 0 ? "shop" : own.table().substring(0, dot);
        String table = own.table().substring(dot + 1);
        JsonObject message =
                switch (settings.orders().format()) {
                    case JSON -> row;
                    case MAXWELL -> from(database, table).text("type", "insert").raw("data", row.toString());
                    case CANAL -> from(database, table).text("type", "INSERT").raw("data", "[" + row + "]");
                    case DEBEZIUM ->
                        new JsonObject()
                                .text("op", "c")
                                .raw("after", row.toString())
                                .raw(
                                        "source",
                                        new JsonObject()
                                                .text("db", database)
                                                .text("table", table)
                                                .toString());
                };
        return new Outgoing(own.topic(), orderId, message.bytes());
    }

    private static JsonObject from(String database, String table) {
        return new JsonObject().text("database", database).text("table", table);
    }
}
