package io.lowwater.cli.input;

import com.fasterxml.jackson.databind.JsonNode;
import io.lowwater.format.JsonObject;
import java.util.regex.Pattern;

/** How a file writes its numbers, times and ids. */
record Notation(NumberNotation numbers, TimeNotation times, IdNotation ids) {
    private static final Pattern JSON_NUMBER = Pattern.compile("-?(0|[1-9]\\d*)(\\.\\d+)?([eE][-+]?\\d+)?");

    /**
     * A field's cell as the JSON that the jobs read. A value that makes no sense is passed on as it is, for the decoder to refuse.
     *
     * @param series what the row's times follow one another in, such as its sensor
     */
    String json(String field, JsonNode cell, String series) {
        if (cell.isContainerNode() || cell.isBoolean()) {
            return cell.toString();
        }
        if (field.equals("ts")) {
            return quoted(times.read(cell, series));
        }
        if (!Kind.isNumber(field)) {
            return quoted(Kind.isId(field) ? ids.read(field, cell.asText()) : cell.asText());
        }
        return number(cell);
    }

    /** A declared field's cell as the JSON that the jobs read. Only text can be in the file's own notation. */
    String json(DeclaredField field, JsonNode cell) {
        if (!cell.isTextual() || cell.asText().isBlank()) {
            return cell.toString();
        }
        return switch (field.form()) {
            case KEY -> quoted(ids.read(field.name(), cell.asText()));
            case NUMBER -> number(cell);
            case TIME -> quoted(times.readOtherTime(cell.asText().strip()));
            case DATE -> quoted(times.readDate(cell.asText().strip()));
            case AS_WRITTEN -> cell.toString();
        };
    }

    private String number(JsonNode cell) {
        String text =
                cell.isNumber() ? cell.asText() : numbers.read(cell.asText().strip());
        String number = text.startsWith("+") ? text.substring(1) : text;
        return JSON_NUMBER.matcher(number).matches() ? number : quoted(text);
    }

    private static String quoted(String text) {
        return '"' + JsonObject.escaped(text) + '"';
    }
}
