package io.lowwater.cli.input;

import com.fasterxml.jackson.databind.JsonNode;
import io.lowwater.config.Settings;
import io.lowwater.format.JsonObject;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Writes the rows of orders, lines or payments as the jobs read them, the same whatever form the file had. A value that makes no sense is
 * passed on as it is, for the decoder to refuse.
 */
final class OrderMessages {

    private final List<String> fields;
    private final List<String> keys;
    private final Notation notation;

    OrderMessages(Kind kind, Settings settings, Notation notation) {

        this.notation = notation;
        fields = kind.standardFields();
        keys = fields.stream()
                .map(field -> JsonObject.escaped(kind.inputName(settings, field)))
                .toList();
    }

    /**
     * Writes the row.
     *
     * @param routed whether its column {@code stream} chose this kind, and so is no field of the record
     */
    String json(Row.Cells row, ColumnMap columns, boolean routed) {
        JsonObject json = new JsonObject();
        for (int i = 0; i < fields.size(); i++) {
            String field = fields.get(i);
            JsonNode cell = columns.cell(field, row);
            if (cell != null) {
                json.raw(keys.get(i), notation.json(field, cell, ""));
            }
        }
        columns.declared().forEach((column, field) -> {
            if (row.isContainer(column) || !row.text(column).isEmpty()) {
                json.raw(
                        JsonObject.escaped(field.name()),
                        notation.json(field, row.cells().get(column)));
            }
        });
        addOthers(json, row, columns, routed);
        return json.toString();
    }

    private void addOthers(JsonObject json, Row.Cells row, ColumnMap columns, boolean routed) {
        Set<String> taken = new HashSet<>(keys);
        columns.declared().values().forEach(field -> taken.add(JsonObject.escaped(field.name())));
        for (int i = 0; i < row.cells().size(); i++) {
            JsonNode cell = row.cells().get(i);
            String name = i < row.names().size() ? row.names().get(i) : "";
            if (columns.uses(i)
                    || (routed && name.equals(RowColumns.STREAM))
                    || (cell.isTextual() && cell.asText().isEmpty())) {
                continue;
            }
            // A nameless column, or one whose name is taken, must neither vanish nor replace another.
            String key = JsonObject.escaped(name.isEmpty() ? "column" : name);
            key = !name.isEmpty() && taken.add(key) ? key : key + "_" + (i + 1);
            json.raw(key, cell.toString());
        }
    }
}
