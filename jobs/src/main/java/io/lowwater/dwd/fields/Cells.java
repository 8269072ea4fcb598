package io.lowwater.dwd.fields;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.config.ColumnType;
import io.lowwater.config.StreamColumn;
import io.lowwater.core.Limits;
import io.lowwater.core.Times;
import io.lowwater.format.Field;
import io.lowwater.format.JsonObject;
import io.lowwater.format.JsonSelection;
import io.lowwater.format.JsonValue;
import io.lowwater.format.Refusal;
import io.lowwater.format.Refusal.Reason;
import io.lowwater.postgres.CopyRows;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Converts the values of typed columns. In memory each is a cell of text: a number in plain digits, a date in ISO form, a
 * {@code timestamptz} in epoch milliseconds, and {@code jsonb} as JSON. Dates and times may also be {@code infinity} or {@code -infinity}.
 */
public final class Cells {
    private static final Pattern DATE =
            Pattern.compile("(\\d{4})[-/](\\d\\d?)[-/](\\d\\d?)([T ]00:00(:00(\\.0+)?)?Z?)?");
    private static final Map<String, String> BOOLEANS =
            Map.of("true", "true", "t", "true", "1", "true", "false", "false", "f", "false", "0", "false");

    private Cells() {}

    /** The cell of a value, or null for no value. It throws a {@link Refusal} that names the column if the value does not fit. */
    public static @Nullable String of(StreamColumn column, JsonValue given, Times times) {
        if (isNoValue(column.type(), given)) {
            return null;
        }
        try {
            if ((given.isContainer() && column.type() != ColumnType.JSONB) || !OtherFields.accepts(given)) {
                throw misfit(column, given);
            }
            return convert(column, given, times);
        } catch (Refusal | ArithmeticException | DateTimeException e) {
            throw misfit(column, given);
        }
    }

    /** Whether the value is null. So is blank text in any column but one of text, and MySQL's zero date. */
    public static boolean isNoValue(ColumnType type, JsonValue given) {
        if (given.isNull() || type == ColumnType.TEXT || !given.isString()) {
            return given.isNull();
        }
        return given.text().isBlank() || (isTemporal(type) && given.text().startsWith("0000-00-00"));
    }

    /** The value as users read it, from which {@link #of} gives the cell again. */
    public static JsonValue value(ColumnType type, String name, String cell) {
        return switch (type) {
            case TEXT, DATE, TIMESTAMPTZ -> JsonValue.ofString(name, literal(type, cell));
            case BIGINT, NUMERIC -> JsonValue.ofNumber(name, new BigDecimal(cell));
            case BOOLEAN -> JsonValue.ofBoolean(name, Boolean.parseBoolean(cell));
            case JSONB -> JsonSelection.EVERYTHING.read(cell.getBytes(UTF_8)).named(name);
        };
    }

    /** Adds the value to a message. */
    public static void add(JsonObject message, String name, ColumnType type, @Nullable String cell) {
        if (cell != null && (type == ColumnType.TEXT || isTemporal(type))) {
            message.text(name, literal(type, cell));
        } else {
            message.raw(name, cell);
        }
    }

    /** The text that PostgreSQL casts to the value. */
    public static String literal(ColumnType type, String cell) {
        return type == ColumnType.TIMESTAMPTZ && !isInfinite(cell) ? Times.iso(Long.parseLong(cell)) : cell;
    }

    /** Writes the value for a binary {@code COPY}, in which the greatest and least numbers stand for the infinite times. */
    public static CopyRows copy(ColumnType type, @Nullable String cell, CopyRows out) {
        if (cell == null) {
            return out.nulls(1);
        }
        return switch (type) {
            case TEXT -> out.text(cell);
            case BIGINT -> out.bigint(Long.parseLong(cell));
            case NUMERIC -> out.numeric(new BigDecimal(cell));
            case BOOLEAN -> out.bool(Boolean.parseBoolean(cell));
            case DATE ->
                isInfinite(cell)
                        ? out.integer(cell.startsWith("-") ? Integer.MIN_VALUE : Integer.MAX_VALUE)
                        : out.date(LocalDate.parse(cell));
            case TIMESTAMPTZ ->
                isInfinite(cell)
                        ? out.bigint(cell.startsWith("-") ? Long.MIN_VALUE : Long.MAX_VALUE)
                        : out.time(Long.parseLong(cell));
            case JSONB -> out.jsonb(cell);
        };
    }

    /** An expression that selects a stored value as its cell. A double holds the milliseconds exactly up to the year 9999. */
    public static String select(ColumnType type, String column) {
        return type == ColumnType.TIMESTAMPTZ
                ? "case when isfinite(%1$s) then (date_part('epoch', %1$s) * 1000)::bigint::text else %1$s::text end"
                        .formatted(column)
                : column + "::text";
    }

    /** Whether the value is text that may hold an object or an array, which is how connectors send a JSON column. */
    static boolean looksLikeJson(JsonValue value) {
        String text = value.isString() ? value.text().stripLeading() : "";
        return text.startsWith("{") || text.startsWith("[");
    }

    /** The object or the array that the text holds, if it holds one. */
    public static Optional<JsonValue> parse(JsonValue text) {
        try {
            return looksLikeJson(text)
                    ? Optional.of(JsonSelection.EVERYTHING.read(text.text().getBytes(UTF_8)))
                    : Optional.empty();
        } catch (Refusal notJson) {
            return Optional.empty();
        }
    }

    private static boolean isTemporal(ColumnType type) {
        return type == ColumnType.DATE || type == ColumnType.TIMESTAMPTZ;
    }

    private static boolean isInfinite(String text) {
        return text.equals("infinity") || text.equals("-infinity");
    }

    private static @Nullable String convert(StreamColumn column, JsonValue given, Times times) {
        if (isTemporal(column.type()) && isInfinite(given.text())) {
            return given.text();
        }
        Field field = new Field(column.name(), "");
        return switch (column.type()) {
            case TEXT -> given.text();
            // Debezium may send MySQL's tinyint(1) as a boolean.
            case BIGINT ->
                given.isString() || given.isNumber()
                        ? Long.toString(field.decimal(given).longValueExact())
                        : given.text().equals("true") ? "1" : "0";
            case NUMERIC -> field.decimal(given).toPlainString();
            case BOOLEAN ->
                Optional.ofNullable(BOOLEANS.get(given.text().strip().toLowerCase(Locale.ROOT)))
                        .orElseThrow(() -> misfit(column, given));
            case DATE -> {
                Matcher parts = DATE.matcher(given.text().strip());
                if (!parts.matches() || parts.group(1).equals("0000")) {
                    throw misfit(column, given);
                }
                yield LocalDate.of(
                                Integer.parseInt(parts.group(1)),
                                Integer.parseInt(parts.group(2)),
                                Integer.parseInt(parts.group(3)))
                        .toString();
            }
            case TIMESTAMPTZ -> Long.toString(field.time(times, given));
            case JSONB ->
                OtherFields.text(parse(given)
                        .filter(json -> json.depth() < Limits.NESTING)
                        .orElse(given));
        };
    }

    private static Refusal misfit(StreamColumn column, JsonValue given) {
        String expected =
                switch (column.type()) {
                    case TEXT -> "text without a NUL, a number or a boolean";
                    case BIGINT -> "a whole number of at most 64 bits";
                    case NUMERIC ->
                        "a number of at most " + Limits.DECIMAL_DIGITS + " digits before and after the point";
                    case BOOLEAN -> "true, false, 1 or 0";
                    case DATE -> "a date such as 2024-05-01";
                    case TIMESTAMPTZ -> "an epoch number or a time such as 2024-05-01T12:30:00Z";
                    case JSONB -> "JSON that PostgreSQL can store";
                };
        return Reason.BAD_COLUMN.because(
                "the column " + column.name() + " is " + column.type().word() + ", but its value is "
                        + Refusal.quote(given.text()) + "; expected " + expected);
    }
}
