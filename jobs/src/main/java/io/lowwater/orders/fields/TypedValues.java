package io.lowwater.orders.fields;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.config.ColumnType;
import io.lowwater.config.EpochUnit;
import io.lowwater.config.SideColumns.Typed;
import io.lowwater.core.Limits;
import io.lowwater.core.Times;
import io.lowwater.format.Field;
import io.lowwater.format.JsonSelection;
import io.lowwater.format.JsonValue;
import io.lowwater.format.Refusal;
import io.lowwater.format.Refusal.Reason;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads the values of typed columns. A record carries them as one JSON object with a member for each column, in which a date
 * is ISO text and a {@code timestamptz} is epoch milliseconds. Late messages have that object too, so a release fixes its form.
 */
public final class TypedValues {
    static final Times MILLIS = EpochUnit.MS.times(ZoneOffset.UTC);

    private static final Pattern DATE =
            Pattern.compile("(\\d{4})[-/](\\d\\d?)[-/](\\d\\d?)([T ]00:00(:00(\\.0+)?)?Z?)?");
    private static final Map<String, Boolean> BOOLEANS =
            Map.of("true", true, "t", true, "1", true, "false", false, "f", false, "0", false);

    private TypedValues() {}

    /** The object of the row's values, or null without columns. It throws a {@link Refusal} that names a column whose value does not fit. */
    public static @Nullable String of(List<Typed> columns, JsonValue row, Times times) {
        if (columns.isEmpty()) {
            return null;
        }
        List<JsonValue> values = columns.stream()
                .map(column -> value(column, row.get(column.field()), times))
                .toList();
        String json = OtherFields.of(JsonValue.ofObject("", values), List.of());
        if (json != null && Field.exceeds(json, Limits.COLUMNS_BYTES)) {
            JsonValue largest = Collections.max(values, Comparator.comparingInt(value -> value.toJson().length));
            throw Reason.TOO_LARGE.because("the typed columns take more than " + Limits.COLUMNS_BYTES + " bytes, and "
                    + largest.name() + " the most; leave it among the other fields");
        }
        return json;
    }

    /** The value in the form that a record carries, or a {@link Refusal}. Blank text is null in any column but one of text. */
    public static JsonValue value(Typed column, JsonValue given, Times times) {
        String name = column.field();
        if (given.isNull()
                || (column.type() != ColumnType.TEXT
                        && given.isString()
                        && given.text().isBlank())) {
            return JsonValue.ofNull(name);
        }
        try {
            JsonValue value = convert(column, given, times);
            if (!OtherFields.accepts(value) || (given.isContainer() && column.type() != ColumnType.JSONB)) {
                throw misfit(column, given);
            }
            return value;
        } catch (Refusal | IllegalArgumentException | ArithmeticException | DateTimeException e) {
            throw misfit(column, given);
        }
    }

    /**
     * The members of a record's object, in the order of the columns. One that it lacks is null. So is one that does not fit,
     * which a late message has if it was written under other settings.
     */
    public static List<JsonValue> read(List<Typed> columns, @Nullable String json) {
        if (columns.isEmpty()) {
            return List.of();
        }
        JsonValue object = json == null ? JsonValue.ABSENT : JsonSelection.EVERYTHING.read(json.getBytes(UTF_8));
        List<JsonValue> values = new ArrayList<>(columns.size());
        for (Typed column : columns) {
            try {
                values.add(value(column, object.get(column.field()), MILLIS));
            } catch (Refusal misfit) {
                values.add(JsonValue.ofNull(column.field()));
            }
        }
        return values;
    }

    /** The value as users read it, which for a time is ISO text. */
    public static JsonValue shown(Typed column, JsonValue value) {
        return column.type() == ColumnType.TIMESTAMPTZ && !value.isNull()
                ? JsonValue.ofString(value.name(), Times.iso(Long.parseLong(value.text())))
                : value;
    }

    static boolean looksLikeJson(JsonValue value) {
        String text = value.isString() ? value.text().stripLeading() : "";
        return text.startsWith("{") || text.startsWith("[");
    }

    /** The object or the array that the text holds, if it holds one. */
    static Optional<JsonValue> parse(JsonValue text) {
        try {
            return looksLikeJson(text)
                    ? Optional.of(JsonSelection.EVERYTHING.read(text.text().getBytes(UTF_8)))
                    : Optional.empty();
        } catch (Refusal notJson) {
            return Optional.empty();
        }
    }

    private static JsonValue convert(Typed column, JsonValue given, Times times) {
        String name = column.field();
        Field field = new Field(name, "");
        return switch (column.type()) {
            case TEXT -> JsonValue.ofString(name, given.text());
            case BIGINT ->
                JsonValue.ofNumber(name, BigDecimal.valueOf(field.decimal(given).longValueExact()));
            case NUMERIC -> JsonValue.ofNumber(name, field.decimal(given));
            case BOOLEAN -> {
                Boolean flag = BOOLEANS.get(given.text().strip().toLowerCase(Locale.ROOT));
                if (flag == null) {
                    throw misfit(column, given);
                }
                yield JsonValue.ofBoolean(name, flag);
            }
            case DATE -> {
                Matcher parts = DATE.matcher(given.text().strip());
                if (!parts.matches()) {
                    throw misfit(column, given);
                }
                long midnight = MILLIS.parse(parts.group(1) + "-" + parts.group(2) + "-" + parts.group(3));
                yield JsonValue.ofString(
                        name,
                        LocalDate.ofInstant(Instant.ofEpochMilli(midnight), ZoneOffset.UTC)
                                .toString());
            }
            case TIMESTAMPTZ -> JsonValue.ofNumber(name, BigDecimal.valueOf(field.time(times, given)));
            case JSONB ->
                parse(given)
                        .filter(json -> json.depth() < Limits.NESTING)
                        .orElse(given)
                        .named(name);
        };
    }

    private static Refusal misfit(Typed column, JsonValue given) {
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
                "the column " + column.field() + " is " + column.type().word() + ", but its value is "
                        + Refusal.quote(given.text()) + "; expected " + expected);
    }
}
