package io.lowwater.format.envelope;

import io.lowwater.core.Limits;
import io.lowwater.format.JsonSelection;
import io.lowwater.format.JsonValue;
import io.lowwater.format.Refusal;
import io.lowwater.format.Refusal.Reason;
import java.nio.CharBuffer;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.Base64;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Decodes Debezium's logical types by the message's schema. A wall-clock time becomes text without a zone. */
final class DebeziumTypes implements ColumnTypes {
    private static final long NANOS_PER_SECOND = 1_000_000_000;

    /** The days that Debezium sends for PostgreSQL's infinite dates. */
    private static final Map<String, String> INFINITE_DATES =
            Map.of("-5877611-06-21", "infinity", "-5877611-06-22", "-infinity");

    /** The schema's list of the row's columns. */
    private final JsonValue columns;

    DebeziumTypes(JsonValue columns) {
        this.columns = columns;
    }

    /** The entry for a field in a schema's list of fields. */
    static JsonValue entry(JsonValue fields, String name) {
        for (JsonValue entry : fields.members()) {
            if (entry.get("field").text().equals(name)) {
                return entry;
            }
        }
        return JsonValue.ABSENT;
    }

    @Override
    public JsonValue decode(JsonValue column, boolean isId) {
        JsonValue schema = entry(columns, column.name());
        try {
            return decode(column, schema, isId);
        } catch (IllegalArgumentException | ArithmeticException | DateTimeException e) {
            throw Reason.BAD_ENVELOPE.because(
                    column.name() + " is " + Refusal.quote(column.text()) + ", which is no value of its type "
                            + Refusal.quote(schema.get("name").text()));
        }
    }

    private static JsonValue decode(JsonValue value, JsonValue schema, boolean isId) {
        String name = value.name();
        if (value.isNull()) {
            return value;
        }
        if (value.isArray()) {
            return JsonValue.ofArray(
                    name,
                    value.members().stream()
                            .map(item -> decode(item, schema.get("items"), false))
                            .toList());
        }
        String type = schema.get("name").text();
        return switch (type.substring(type.lastIndexOf('.') + 1)) {
            case "Decimal" ->
                value.isNumber()
                        ? EncodedDecimals.ofNumber(value, isId)
                        : EncodedDecimals.ofBase64(
                                value,
                                Integer.parseInt(schema.find("parameters.scale").text()),
                                isId);
            case "VariableScaleDecimal" -> EncodedDecimals.ofStruct(value, isId);
            case "Date" -> date(value);
            case "Timestamp" -> timestamp(value, ChronoUnit.MILLIS);
            case "MicroTimestamp" -> timestamp(value, ChronoUnit.MICROS);
            case "NanoTimestamp" -> timestamp(value, ChronoUnit.NANOS);
            case "Time" -> time(value, ChronoUnit.MILLIS);
            case "MicroTime" -> time(value, ChronoUnit.MICROS);
            case "NanoTime" -> time(value, ChronoUnit.NANOS);
            // The mode isostring ends these with a Z, although the source has no zone for them.
            case "IsoDate", "IsoTime", "IsoTimestamp" ->
                JsonValue.ofString(name, value.text().replaceFirst("Z$", ""));
            case "MicroDuration" ->
                JsonValue.ofString(
                        name,
                        Duration.of((long) Double.parseDouble(value.text()), ChronoUnit.MICROS)
                                .toString());
            case "Bits" ->
                bits(value, Integer.parseInt(schema.find("parameters.length").text()));
            case "Json" -> json(value);
            default -> value;
        };
    }

    /** A date comes as days since 1970. */
    static JsonValue date(JsonValue value) {
        String date = LocalDate.ofEpochDay(Long.parseLong(value.text())).toString();
        return JsonValue.ofString(value.name(), INFINITE_DATES.getOrDefault(date, date));
    }

    /** Whether the number is one of those that stand for PostgreSQL's infinite timestamps. They lie near the ends of a long, whatever the unit. */
    static boolean isInfinite(JsonValue number) {
        return number.text().length() >= 19 && number.text().matches("-?9223372036\\d{9}");
    }

    static JsonValue infinity(JsonValue number) {
        return JsonValue.ofString(number.name(), number.text().startsWith("-") ? "-infinity" : "infinity");
    }

    private static JsonValue timestamp(JsonValue value, ChronoUnit unit) {
        if (isInfinite(value)) {
            return infinity(value);
        }
        long number = Long.parseLong(value.text());
        LocalDateTime time = LocalDateTime.ofInstant(Instant.EPOCH.plus(number, unit), ZoneOffset.UTC);
        return JsonValue.ofString(value.name(), DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(time));
    }

    /** MySQL's TIME is a duration, which may be negative or longer than a day. */
    private static JsonValue time(JsonValue value, ChronoUnit unit) {
        Duration signed = Duration.of(Long.parseLong(value.text()), unit);
        Duration time = signed.abs();
        String fraction = Long.toString(NANOS_PER_SECOND + time.toNanosPart())
                .replaceFirst("1", ".")
                .replaceFirst("\\.?0*$", "");
        return JsonValue.ofString(
                value.name(),
                String.format(
                        Locale.ROOT,
                        "%s%02d:%02d:%02d%s",
                        signed.isNegative() ? "-" : "",
                        time.toHours(),
                        time.toMinutesPart(),
                        time.toSecondsPart(),
                        fraction));
    }

    /** The bytes come with the lowest first. A column of varying length declares the greatest integer as its length. */
    private static JsonValue bits(JsonValue value, int length) {
        BitSet bits = BitSet.valueOf(Base64.getDecoder().decode(value.text()));
        StringBuilder text = new StringBuilder();
        for (int bit = Math.max(bits.length(), length <= Limits.ID_BYTES ? length : 1) - 1; bit >= 0; bit--) {
            text.append(bits.get(bit) ? '1' : '0');
        }
        return JsonValue.ofString(value.name(), text.toString());
    }

    /** A document that would nest too deeply within its stored row stays text. The two brackets stand for that row. */
    private static JsonValue json(JsonValue value) {
        try {
            JsonValue wrapped =
                    JsonSelection.EVERYTHING.read(CharBuffer.wrap(("[[" + value.text() + "]]").toCharArray()));
            List<JsonValue> documents = wrapped.members().get(0).members();
            return value.isString() && documents.size() == 1 ? documents.get(0).named(value.name()) : value;
        } catch (Refusal notJson) {
            return value;
        }
    }
}
