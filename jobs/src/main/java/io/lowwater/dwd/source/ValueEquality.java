package io.lowwater.dwd.source;

import io.lowwater.core.Limits;
import io.lowwater.dwd.fields.Cells;
import io.lowwater.format.JsonValue;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Tells whether a stored value means what the source's does. Connectors, their options, and even a snapshot and the log spell one value
 * in different ways, so each kind of column has a rule of its own.
 *
 * @param zone the zone of the stream's times that are written without one
 */
public record ValueEquality(ZoneId zone) {
    /** An absent value equals null. */
    public boolean holds(ValueKind kind, JsonValue source, JsonValue stored) {
        if (isNull(kind, source) || isNull(kind, stored)) {
            return isNull(kind, source) && isNull(kind, stored);
        }
        if (kind == ValueKind.SET) {
            return labels(source).equals(labels(stored));
        }
        if (kind == ValueKind.JSON) {
            return isSameJson(
                    Cells.parse(source).orElse(source), Cells.parse(stored).orElse(stored));
        }
        if (source.isContainer() || stored.isContainer()) {
            List<JsonValue> elements = source.members();
            return source.isArray()
                    && stored.isArray()
                    && elements.size() == stored.members().size()
                    && IntStream.range(0, elements.size())
                            .allMatch(i -> holds(
                                    kind, elements.get(i), stored.members().get(i)));
        }
        try {
            return source.text().equals(stored.text()) || isSameScalar(kind, source, stored);
        } catch (IllegalArgumentException | ArithmeticException | DateTimeException unreadable) {
            return false;
        }
    }

    private boolean isSameScalar(ValueKind kind, JsonValue source, JsonValue stored) {
        String one = source.text();
        String other = stored.text();
        return switch (kind) {
            case INTEGER, DECIMAL, BOOLEAN -> number(one).compareTo(number(other)) == 0;
            case FLOAT -> Float.parseFloat(one) == Float.parseFloat(other);
            case DOUBLE -> Double.parseDouble(one) == Double.parseDouble(other);
            case BITS -> bits(source).compareTo(bits(stored)) == 0;
            case TIME, TIMESTAMP ->
                SourceValues.shortest(one.replace("Z", "")).equals(SourceValues.shortest(other.replace("Z", "")));
            // Maxwell prints an instant in UTC, and Canal in its own zone. Neither names the zone.
            case INSTANT ->
                instant(one, ZoneOffset.UTC).equals(instant(other, ZoneOffset.UTC))
                        || instant(one, ZoneOffset.UTC).equals(instant(other, zone));
            default -> false;
        };
    }

    /** MySQL's zero date stands for no date. */
    private static boolean isNull(ValueKind kind, JsonValue value) {
        boolean isDate = kind == ValueKind.DATE || kind == ValueKind.TIMESTAMP || kind == ValueKind.INSTANT;
        return value.isNull() || (isDate && value.text().startsWith("0000-00-00"));
    }

    private static boolean isSameJson(JsonValue one, JsonValue other) {
        if (one.isObject() && other.isObject()) {
            return Stream.concat(one.members().stream(), other.members().stream())
                    .map(JsonValue::name)
                    .allMatch(
                            name -> one.get(name).isAbsent() == other.get(name).isAbsent()
                                    && isSameJson(one.get(name), other.get(name)));
        }
        if (one.isArray() && other.isArray()) {
            return one.members().size() == other.members().size()
                    && IntStream.range(0, one.members().size())
                            .allMatch(i -> isSameJson(
                                    one.members().get(i), other.members().get(i)));
        }
        if (one.isNumber() && other.isNumber() && Limits.isNumber(one.text()) && Limits.isNumber(other.text())) {
            return number(one.text()).compareTo(number(other.text())) == 0;
        }
        return one.isString() == other.isString() && one.text().equals(other.text());
    }

    private static BigDecimal number(String text) {
        return text.equals("true") ? BigDecimal.ONE : text.equals("false") ? BigDecimal.ZERO : new BigDecimal(text);
    }

    private static BigDecimal bits(JsonValue value) {
        return value.isString() && value.text().matches("[01]+")
                ? new BigDecimal(new BigInteger(value.text(), 2))
                : number(value.text());
    }

    private static Instant instant(String text, ZoneId otherwise) {
        String iso = text.replace(' ', 'T');
        return iso.matches(".*T.*[Z+-].*")
                ? OffsetDateTime.parse(iso).toInstant()
                : LocalDateTime.parse(iso).atZone(otherwise).toInstant();
    }

    private static String labels(JsonValue set) {
        return set.isArray()
                ? set.members().stream().map(JsonValue::text).collect(Collectors.joining(","))
                : set.text();
    }
}
