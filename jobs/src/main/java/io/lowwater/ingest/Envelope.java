package io.lowwater.ingest;

import io.lowwater.ingest.Refusal.Reason;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One message of change data, whichever tool wrote it.
 *
 * @param rows empty if the message changes no row
 */
record Envelope(String database, String table, Operation operation, List<Row> rows, Columns columns) {

    private static final Envelope NOTHING = new Envelope("", "", Operation.INSERT, List.of(), Columns.PLAIN);

    /** The codes of {@link java.sql.Types} that Canal gives to numeric columns. */
    private static final Set<String> NUMERIC_TYPES = Set.of("-6", "-5", "2", "3", "4", "5", "6", "7", "8");

    /** A snapshot's row counts as an insert. */
    enum Operation {
        INSERT,
        UPDATE,
        DELETE
    }

    /** The nodes of the row, and of the values that an update replaced. */
    record Row(int values, int old) {}

    static Envelope maxwell(Json json) {
        String type = required(json, Json.ROOT, "type", "Maxwell");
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
                text(json, Json.ROOT, "database"),
                required(json, Json.ROOT, "table", "Maxwell"),
                operation,
                List.of(new Row(json.get(Json.ROOT, "data"), json.get(Json.ROOT, "old"))),
                Columns.PLAIN);
    }

    static Envelope canal(Json json) {
        String type = required(json, Json.ROOT, "type", "Canal");
        int data = json.get(Json.ROOT, "data");
        if (text(json, Json.ROOT, "isDdl").equals("true") || (type.equals("QUERY") && json.isNull(data))) {
            return NOTHING;
        }
        Operation operation =
                switch (type) {
                    case "INSERT", "INIT" -> Operation.INSERT;
                    case "UPDATE" -> Operation.UPDATE;
                    case "DELETE" -> Operation.DELETE;
                    default -> throw unknown("Canal", "type", type);
                };
        if (json.type(data) != Json.Type.ARRAY) {
            throw Reason.BAD_ENVELOPE.because("a Canal message holds an array in data; check orders.format");
        }
        List<Row> rows = new ArrayList<>();
        int olds = json.get(Json.ROOT, "old");
        int old = json.first(olds);
        for (int row = json.first(data); row != Json.ABSENT; row = json.next(data, row)) {
            rows.add(new Row(row, old));
            old = json.next(olds, old);
        }
        int types = json.get(Json.ROOT, "sqlType");
        Columns columns = new Columns() {
            @Override
            public @Nullable String declaredNumber(Json document, int node) {
                boolean numeric = NUMERIC_TYPES.contains(text(document, types, document.name(node)));
                return numeric && Numbers.isNumber(document.text(node)) ? document.text(node) : null;
            }
        };
        return new Envelope(
                text(json, Json.ROOT, "database"),
                required(json, Json.ROOT, "table", "Canal"),
                operation,
                rows,
                columns);
    }

    static Envelope debezium(Json json, @Nullable Integer decimalScale) {
        int wrapped = json.get(Json.ROOT, "payload");
        int payload = wrapped == Json.ABSENT ? Json.ROOT : wrapped;
        if (json.isNull(payload) || isDebeziumNotice(json, payload)) {
            return NOTHING;
        }
        String op = required(json, payload, "op", "Debezium");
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
        int source = json.get(payload, "source");
        int before = json.get(payload, "before");
        return new Envelope(
                text(json, source, "db"),
                required(json, payload, "source.table", "Debezium"),
                operation,
                List.of(new Row(operation == Operation.DELETE ? before : json.get(payload, "after"), before)),
                new DebeziumColumns(json, json.get(Json.ROOT, "schema"), decimalScale));
    }

    /** A schema change, a transaction's boundary or a heartbeat. */
    private static boolean isDebeziumNotice(Json json, int payload) {
        int first = json.first(payload);
        return json.get(payload, "ddl") != Json.ABSENT
                || json.get(payload, "event_count") != Json.ABSENT
                || (first != Json.ABSENT && json.name(first).equals("ts_ms") && json.next(payload, first) < 0);
    }

    private static String text(Json json, int object, String name) {
        return json.text(json.get(object, name));
    }

    private static String required(Json json, int object, String path, String tool) {
        int node = json.find(object, path);
        if (json.type(node) != Json.Type.STRING) {
            throw Reason.BAD_ENVELOPE.because("a " + tool + " message has the field " + path + "; check orders.format");
        }
        return json.text(node);
    }

    private static Refusal unknown(String tool, String field, String value) {
        return Reason.BAD_ENVELOPE.because(
                field + " is " + Refusal.quote(value) + ", which " + tool + " does not send; check orders.format");
    }
}
