package io.lowwater.cli.input;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import com.fasterxml.jackson.databind.JsonNode;
import io.lowwater.config.Settings;
import io.lowwater.format.JsonObject;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Writes one kind's rows as the jobs read them, the same whatever form the file had. A value that makes no sense is
 * passed on as it is, for the decoder to refuse.
 */
final class Messages {
    private static final Pattern JSON_NUMBER = Pattern.compile("-?(0|[1-9]\\d*)(\\.\\d+)?([eE][-+]?\\d+)?");

    private final Kind kind;
    private final List<String> fields;
    private final List<String> keys;
    private final Notation notation;

    Messages(Kind kind, Settings settings, Notation notation) {
        this.kind = kind;
        this.notation = notation;
        fields = kind.fields();
        keys = fields.stream()
                .map(field -> escaped(kind.inputName(settings, field)))
                .toList();
    }

    /**
     * Writes the row.
     *
     * @param defaultSensor the sensor of a reading without a column for one, or nothing
     * @param routed whether its column {@code stream} chose this kind, and so is no field of the record
     */
    String json(Row.Cells row, ColumnMap columns, String defaultSensor, boolean routed) {
        JsonObject json = new JsonObject();
        for (int i = 0; i < fields.size(); i++) {
            String field = fields.get(i);
            JsonNode cell = columns.cell(field, row);
            if (field.equals("sensor_id") && !columns.has(field) && !defaultSensor.isEmpty()) {
                json.text(keys.get(i), defaultSensor);
            }
            if (cell == null) {
                continue;
            }
            if (cell.isContainerNode() || cell.isBoolean()) {
                json.raw(keys.get(i), cell.toString());
            } else if (field.equals("ts")) {
                JsonNode sensor = columns.cell("sensor_id", row);
                json.text(keys.get(i), notation.times().read(cell, sensor == null ? "" : sensor.asText()));
            } else if (Kind.isNumber(field)) {
                number(
                        json,
                        keys.get(i),
                        cell.isNumber()
                                ? cell.asText()
                                : notation.numbers().read(cell.asText().strip()));
            } else {
                json.text(keys.get(i), Kind.isId(field) ? notation.ids().read(field, cell.asText()) : cell.asText());
            }
        }
        if (kind != Kind.READINGS) {
            addOthers(json, row, columns, routed);
        }
        return json.toString();
    }

    private void number(JsonObject json, String key, String text) {
        String number = text.startsWith("+") ? text.substring(1) : text;
        if (!JSON_NUMBER.matcher(number).matches()) {
            json.text(key, text);
        } else if (kind == Kind.READINGS
                && number.length() < 30
                && Double.parseDouble(number) != 0
                && Double.isFinite(Double.parseDouble(number))) {
            json.number(key, Double.parseDouble(number));
        } else {
            json.raw(key, number);
        }
    }

    private void addOthers(JsonObject json, Row.Cells row, ColumnMap columns, boolean routed) {
        Set<String> taken = new HashSet<>(keys);
        for (int i = 0; i < row.cells().size(); i++) {
            JsonNode cell = row.cells().get(i);
            String name = i < row.names().size() ? row.names().get(i) : "";
            if (columns.uses(i)
                    || (routed && name.equals(RowColumns.STREAM))
                    || (cell.isTextual() && cell.asText().isEmpty())) {
                continue;
            }
            // A nameless column, or one whose name is taken, must neither vanish nor replace another.
            String key = escaped(name.isEmpty() ? "column" : name);
            key = !name.isEmpty() && taken.add(key) ? key : key + "_" + (i + 1);
            json.raw(key, cell.toString());
        }
    }

    private static String escaped(String name) {
        return new String(JsonStringEncoder.getInstance().quoteAsString(name));
    }
}
