package io.lowwater.dwd.source;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.config.OrderSettings;
import io.lowwater.core.Limits;
import io.lowwater.dwd.rows.RowReader;
import io.lowwater.format.JsonSelection;
import io.lowwater.format.JsonValue;
import io.lowwater.format.Refusal;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Year;
import java.time.temporal.ChronoUnit;
import java.util.Base64;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Spells a source's values as Lowwater decodes them from one kind of connector. A mended row then looks like the others, and
 * has the key under which its later changes come.
 */
public record SourceValues(OrderSettings.Format format) {
    /** Reads the text of the column's expression. A key must be spelled exactly as in a message, even where that loses its zone. */
    public JsonValue read(SourceColumn column, @Nullable String text, boolean isKey) {
        String name = column.name();
        if (text == null) {
            return JsonValue.ofNull(name);
        }
        if (!column.isArray() && column.kind() != ValueKind.JSON) {
            return scalar(column, text, isKey);
        }
        try {
            JsonValue json = JsonSelection.EVERYTHING.read(text.getBytes(UTF_8));
            if (column.kind() == ValueKind.JSON) {
                return format == OrderSettings.Format.CANAL ? JsonValue.ofString(name, text) : json.named(name);
            }
            return elements(column, json).named(name);
        } catch (Refusal cutOffOrTooDeep) {
            return JsonValue.ofString(name, text.length() >= Dialect.LONGEST_JSON ? RowReader.LEFT_OUT : text);
        }
    }

    /** Whether one of a row's texts is too long to have been read whole. */
    public static boolean isCutOff(@Nullable String[] texts) {
        for (String text : texts) {
            if (text != null && text.length() >= Dialect.LONGEST_JSON) {
                return true;
            }
        }
        return false;
    }

    /** A time with a {@code T}, and without the zeros that end its fraction of a second. */
    static String shortest(String time) {
        int end = time.length();
        int point = time.indexOf('.');
        while (point >= 0 && end > point && (time.charAt(end - 1) == '0' || end == point + 1)) {
            end--;
        }
        return time.substring(0, end).replace(' ', 'T');
    }

    private JsonValue elements(SourceColumn column, JsonValue value) {
        if (value.isArray()) {
            return JsonValue.ofArray(
                    "",
                    value.members().stream()
                            .map(element -> elements(column, element))
                            .toList());
        }
        return value.isNull() ? value : scalar(column, value.text(), false).named("");
    }

    private JsonValue scalar(SourceColumn column, String text, boolean isKey) {
        String name = column.name();
        return switch (column.kind()) {
            case INTEGER -> JsonValue.ofInteger(name, text);
            case DECIMAL, DOUBLE -> number(name, text);
            case FLOAT -> number(name, Float.toString(Float.parseFloat(text)));
            case BOOLEAN -> JsonValue.ofBoolean(name, text.startsWith("t"));
            case BITS -> bits(column, text);
            case SET ->
                format == OrderSettings.Format.MAXWELL
                        ? JsonValue.ofArray(
                                name,
                                Stream.of(text.split(",", -1))
                                        .filter(label -> !label.isEmpty())
                                        .map(label -> JsonValue.ofString("", label))
                                        .toList())
                        : JsonValue.ofString(name, text);
            case DATE, TIMESTAMP, INSTANT ->
                text.startsWith("0000-00-00")
                        ? JsonValue.ofNull(name)
                        : JsonValue.ofString(name, time(column, text, isKey));
            case TIME -> JsonValue.ofString(name, isDebezium() && !text.endsWith("Z") ? shortest(text) : text);
            case INTERVAL ->
                JsonValue.ofString(
                        name,
                        Duration.of(new BigDecimal(text).movePointRight(6).longValue(), ChronoUnit.MICROS)
                                .toString());
            case BINARY -> binary(name, Base64.getMimeDecoder().decode(text));
            case TEXT, JSON, UNKNOWN -> JsonValue.ofString(name, text);
        };
    }

    /** NaN and the infinities stay text. */
    private static JsonValue number(String name, String text) {
        return Limits.isNumber(text) ? JsonValue.ofNumber(name, new BigDecimal(text)) : JsonValue.ofString(name, text);
    }

    private JsonValue bits(SourceColumn column, String digits) {
        if (!isDebezium()) {
            return JsonValue.ofInteger(column.name(), new BigInteger("0" + digits, 2).toString());
        }
        return digits.length() == 1 && column.type().equals("bit")
                ? JsonValue.ofBoolean(column.name(), digits.equals("1"))
                : JsonValue.ofString(column.name(), digits);
    }

    private JsonValue binary(String name, byte[] bytes) {
        return JsonValue.ofString(
                name,
                format == OrderSettings.Format.CANAL
                        ? new String(bytes, StandardCharsets.ISO_8859_1)
                        : Base64.getEncoder().encodeToString(bytes));
    }

    private String time(SourceColumn column, String printed, boolean isKey) {
        boolean isInstant = column.kind() == ValueKind.INSTANT;
        if (printed.endsWith("infinity")) {
            return printed;
        }
        if (!isDebezium()) {
            // PostgreSQL prints an instant with the offset +00, and MySQL with none.
            return isInstant && !isKey ? printed.replace("+00", "") + "Z" : printed;
        }
        String text = printed;
        if (text.endsWith(" BC")) {
            // ISO-8601 has a year 0, which is 1 BC.
            int dash = text.indexOf('-');
            text = Year.of(1 - Integer.parseInt(text.substring(0, dash)))
                            .atDay(1)
                            .toString()
                            .replaceFirst("-01-01$", "")
                    + text.substring(dash, text.length() - " BC".length());
        }
        int offset = text.indexOf('+');
        text = shortest(offset < 0 ? text : text.substring(0, offset));
        if (!isInstant) {
            return text;
        }
        // Debezium writes an instant with all the digits that its column has.
        int point = text.indexOf('.');
        int missing = column.fractionDigits() - (point < 0 ? 0 : text.length() - point - 1);
        return text + (point < 0 && missing > 0 ? "." : "") + "0".repeat(Math.max(0, missing)) + "Z";
    }

    private boolean isDebezium() {
        return format == OrderSettings.Format.DEBEZIUM;
    }
}
