package io.lowwater.format;

import io.lowwater.core.Limits;
import io.lowwater.format.Refusal.Reason;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One message of change data, whichever tool wrote it.
 *
 * @param rows empty if the message changes no row
 */
public record Envelope(String database, String table, Operation operation, List<Row> rows, ColumnTypes columns) {
    /** What {@link #debezium} reads. Most of a message is the schema, of which only the columns' logical types matter. */
    public static final JsonSelection DEBEZIUM_PARTS = JsonSelection.narrowedTo(List.of(
            "schema.fields.field",
            "schema.fields.fields.field",
            "schema.fields.fields.name",
            "schema.fields.fields.parameters"));

    private static final Envelope NOTHING = new Envelope("", "", Operation.INSERT, List.of(), ColumnTypes.PLAIN);

    /** The codes of {@link java.sql.Types} that Canal gives to numeric columns. */
    private static final Set<String> NUMERIC_TYPES = Set.of("-6", "-5", "2", "3", "4", "5", "6", "7", "8");

    /** A snapshot's row counts as an insert. */
    public enum Operation {
        INSERT,
        UPDATE,
        DELETE
    }

    /** A row's values, and the values that an update replaced. */
    public record Row(JsonValue values, JsonValue old) {}

    public static Envelope maxwell(JsonValue message) {
        String type = required(message, "type", "Maxwell");
        Operation operation =
                switch (type) {
                    case "insert", "bootstrap-insert" -> Operation.INSERT;
                    case "update" -> Operation.UPDATE;
                    case "delete" -> Operation.DELETE;
                    default -> null;
                };
        if (operation == null) {
            if (!type.matches("(bootstrap|table|database)-.*|heartbeat")) {
                throw unknown("Maxwell", "type", type);
            }
            return NOTHING;
        }
        return new Envelope(
                message.get("database").text(),
                required(message, "table", "Maxwell"),
                operation,
                List.of(new Row(message.get("data"), message.get("old"))),
                ColumnTypes.PLAIN);
    }

    public static Envelope canal(JsonValue message) {
        String type = required(message, "type", "Canal");
        JsonValue data = message.get("data");
        if (message.get("isDdl").text().equals("true") || (type.equals("QUERY") && data.isNull())) {
            return NOTHING;
        }
        Operation operation =
                switch (type) {
                    case "INSERT", "INIT" -> Operation.INSERT;
                    case "UPDATE" -> Operation.UPDATE;
                    case "DELETE" -> Operation.DELETE;
                    default -> throw unknown("Canal", "type", type);
                };
        if (!data.isArray()) {
            throw Reason.BAD_ENVELOPE.because(
                    "the message has no array in data, which Canal always writes; check orders.format");
        }
        List<Row> rows = new ArrayList<>();
        Iterator<JsonValue> old = message.get("old").members().iterator();
        data.members().forEach(row -> rows.add(new Row(row, old.hasNext() ? old.next() : JsonValue.ABSENT)));
        JsonValue types = message.get("sqlType");
        ColumnTypes columns = new ColumnTypes() {
            @Override
            public @Nullable String declaredNumber(JsonValue column) {
                boolean numeric =
                        NUMERIC_TYPES.contains(types.get(column.name()).text());
                return numeric && Limits.isNumber(column.text()) ? column.text() : null;
            }
        };
        return new Envelope(
                message.get("database").text(), required(message, "table", "Canal"), operation, rows, columns);
    }

    public static Envelope debezium(JsonValue message, @Nullable Integer decimalScale) {
        JsonValue payload = message.get("payload").isAbsent() ? message : message.get("payload");
        if (payload.isNull() || isDebeziumNotice(payload)) {
            return NOTHING;
        }
        String op = required(payload, "op", "Debezium");
        if (op.equals("m") || op.equals("t")) {
            return NOTHING;
        }
        Operation operation =
                switch (op) {
                    case "c", "r" -> Operation.INSERT;
                    case "u" -> Operation.UPDATE;
                    case "d" -> Operation.DELETE;
                    default -> throw unknown("Debezium", "op", op);
                };
        JsonValue before = payload.get("before");
        return new Envelope(
                payload.get("source").get("db").text(),
                required(payload, "source.table", "Debezium"),
                operation,
                List.of(new Row(operation == Operation.DELETE ? before : payload.get("after"), before)),
                new DebeziumColumns(message.get("schema"), decimalScale));
    }

    /** Whether the payload is a schema change, a transaction's boundary, or a heartbeat, which has nothing but a time. */
    private static boolean isDebeziumNotice(JsonValue payload) {
        return !payload.get("ddl").isAbsent()
                || !payload.get("event_count").isAbsent()
                || (payload.members().size() == 1 && !payload.get("ts_ms").isAbsent());
    }

    private static String required(JsonValue object, String path, String tool) {
        JsonValue value = object.find(path);
        if (!value.isString()) {
            throw Reason.BAD_ENVELOPE.because(
                    "the message has no " + path + ", which " + tool + " always writes; check orders.format");
        }
        return value.text();
    }

    private static Refusal unknown(String tool, String field, String value) {
        return Reason.BAD_ENVELOPE.because(
                field + " is " + Refusal.quote(value) + ", which " + tool + " does not send; check orders.format");
    }
}
