package io.lowwater.sensors;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonStreamContext;
import com.fasterxml.jackson.core.JsonToken;
import io.lowwater.config.SensorSettings;
import io.lowwater.core.Limits;
import io.lowwater.core.Times;
import io.lowwater.format.Decoder;
import io.lowwater.format.JsonSelection;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.CharBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The fast path for readings. A sender repeats the text around its values, as in {@code {"sensor_id":"…","ts":…}}. A message
 * with the same text has the same fields in the same places, so only its values need to be read, with no JSON parser.
 * Anything beyond plain ASCII strings and short numbers is left to the parser.
 */
final class ReadingTemplate {
    private static final int NO_MATCH = -1;

    /** The most digits that always fit a long. */
    private static final int LONG_DIGITS = 18;

    /** Up to 15 digits and each of these powers are exact doubles, so their quotient is rounded correctly. */
    private static final double[] POWERS_OF_10 = {
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15
    };

    private enum Role {
        ID,
        TIME,
        VALUE,
        OTHER_STRING,
        OTHER_NUMBER
    }

    /** Text that must be there. It holds no NUL, so the zeros beyond a message's end never match it. */
    private static final class Text {
        private final byte[] text;
        private final long head;
        private final long headMask;
        private final long tail;

        Text(byte[] bytes, int from, int to) {
            text = Arrays.copyOfRange(bytes, from, to);
            head = SwarBytes.at(text, 0);
            headMask = SwarBytes.first(-1, text.length);
            tail = SwarBytes.at(text, Math.max(0, text.length - Long.BYTES));
        }

        /** The index after the text, if it is there. */
        int skip(byte[] bytes, int at, int to) {
            int end = at + text.length;
            boolean there = end <= to
                    && (SwarBytes.at(bytes, at) & headMask) == head
                    && (text.length <= Long.BYTES || SwarBytes.at(bytes, end - Long.BYTES) == tail)
                    && (text.length <= 2 * Long.BYTES || Arrays.equals(bytes, at, end, text, 0, text.length));
            return there ? end : NO_MATCH;
        }
    }

    /** The measure is an index of {@link #values}, and only a {@link Role#VALUE} has one. */
    private record Slot(Text before, Role role, int measure) {}

    // These hold the values of the last message that matched.
    int idFrom;
    int idTo;
    long time;

    /** One for each measure; NaN for those that the template lacks. */
    final double[] values;

    private final @Nullable Times times;
    private final Slot[] slots;
    private final Text last;

    private ReadingTemplate(@Nullable Times times, Slot[] slots, Text last, int measures) {
        values = new double[measures];
        Arrays.fill(values, Double.NaN);
        this.times = times;
        this.slots = slots;
        this.last = last;
    }

    /**
     * The template of a JSON object that was read as a reading. It is null unless the object is ASCII without escapes, and
     * has its id as a string and its time and values as numbers, each just once.
     *
     * @param valueFields for each measure, the field that holds it in this object, or null
     * @param times reads the reading's own time; null if that is not needed
     */
    static @Nullable ReadingTemplate of(
            Decoder.Element object,
            SensorSettings.Fields fields,
            @Nullable String[] valueFields,
            @Nullable Times times) {
        CharBuffer text = object.text();
        if (text.chars().anyMatch(c -> c == '\\' || c > Byte.MAX_VALUE)) {
            return null;
        }
        List<Slot> slots = new ArrayList<>();
        List<@Nullable String> valuePaths = Arrays.asList(valueFields);
        String idPath = fields.idTemplate().names().get(0);
        int at = object.from();
        try (JsonParser parser = JsonSelection.parser(text)) {
            for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
                if (!token.isScalarValue()) {
                    continue;
                }
                String path = path(parser.getParsingContext());
                boolean string = token == JsonToken.VALUE_STRING;
                Role role = path.equals(idPath)
                        ? Role.ID
                        : valuePaths.contains(path)
                                ? Role.VALUE
                                : path.equals(fields.ts()) && times != null
                                        ? Role.TIME
                                        : string ? Role.OTHER_STRING : Role.OTHER_NUMBER;
                if (role == Role.ID ? !string : (role == Role.VALUE || role == Role.TIME) && !token.isNumeric()) {
                    return null;
                }
                if (string || token.isNumeric()) {
                    int start =
                            object.from() + (int) parser.currentTokenLocation().getCharOffset() + (string ? 1 : 0);
                    slots.add(new Slot(
                            new Text(object.bytes(), at, start),
                            role,
                            role == Role.VALUE ? valuePaths.indexOf(path) : -1));
                    at = start + parser.getTextLength();
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        List<Role> roles = slots.stream().map(Slot::role).toList();
        boolean eachOnce = Collections.frequency(roles, Role.ID) == 1
                && IntStream.range(0, valueFields.length)
                        .allMatch(measure -> slots.stream()
                                        .filter(slot -> slot.measure() == measure)
                                        .count()
                                == (valueFields[measure] == null ? 0 : 1))
                && Collections.frequency(roles, Role.TIME) == (times == null ? 0 : 1);
        return eachOnce
                ? new ReadingTemplate(
                        times,
                        slots.toArray(Slot[]::new),
                        new Text(object.bytes(), at, object.to()),
                        valueFields.length)
                : null;
    }

    /** Reads the values into this object's fields. Returns false if the bytes do not match, or if a value is unusual. */
    boolean match(byte[] bytes, int from, int to) {
        int at = from;
        for (Slot slot : slots) {
            at = slot.before.skip(bytes, at, to);
            if (at == NO_MATCH || at == to) {
                return false;
            }
            if (slot.role == Role.ID) {
                at = id(bytes, at, to);
            } else if (slot.role == Role.TIME) {
                at = time(bytes, at);
            } else if (slot.role == Role.VALUE) {
                at = value(bytes, at, to, slot.measure);
            } else {
                at = slot.role == Role.OTHER_STRING ? stringEnd(bytes, at, to) : numberEnd(bytes, at, to);
            }
            if (at == NO_MATCH) {
                return false;
            }
        }
        return last.skip(bytes, at, to) == to;
    }

    /** The keys that lead to the parser's current value, between dots. A path into an array equals no field's, so a field there gets no template. */
    private static String path(JsonStreamContext context) {
        String key = context.inArray() ? "\0" : context.getCurrentName();
        return context.getParent().inRoot() ? key : path(context.getParent()) + "." + key;
    }

    // Each of the methods below returns the index after what it has read, or NO_MATCH.

    /** An id that starts with a space may be blank, and so is left to the parser. */
    private int id(byte[] bytes, int from, int to) {
        idFrom = from;
        idTo = stringEnd(bytes, from, to);
        return idTo > from && idTo - from <= Limits.ID_BYTES && bytes[from] != ' ' ? idTo : NO_MATCH;
    }

    /** Reads digits alone. If a fraction or an exponent follows them, the template's next text does not match. */
    private int time(byte[] bytes, int from) {
        long whole = 0;
        int at = from;
        int digits;
        do {
            long word = SwarBytes.at(bytes, at);
            digits = SwarBytes.digits(word);
            whole = SwarBytes.append(whole, word, digits);
            at += digits;
        } while (digits == Long.BYTES);
        if (times == null || at == from || at - from > LONG_DIGITS || bytes[from] == '0') {
            return NO_MATCH;
        }
        time = times.ofWhole(whole);
        return at;
    }

    private int value(byte[] bytes, int from, int to, int measure) {
        int end = numberEnd(bytes, from, to);
        if (end == NO_MATCH || end - from >= POWERS_OF_10.length) {
            return NO_MATCH;
        }
        long digits = 0;
        int scale = 0;
        for (int at = from; at < end; at++) {
            if (bytes[at] == '.') {
                scale = end - at - 1;
            } else if (bytes[at] != '-') {
                digits = digits * 10 + (bytes[at] - '0');
            }
        }
        values[measure] = (double) (bytes[from] == '-' ? -digits : digits) / POWERS_OF_10[scale];
        return end;
    }

    /** Stops at the quote that ends a string's text. */
    private static int stringEnd(byte[] bytes, int from, int to) {
        int at = from;
        int plain;
        do {
            plain = SwarBytes.plainBytes(SwarBytes.at(bytes, at));
            at += plain;
        } while (plain == Long.BYTES && at < to);
        return at < to && bytes[at] == '"' ? at : NO_MATCH;
    }

    /** Passes a JSON number without an exponent. */
    private static int numberEnd(byte[] bytes, int from, int to) {
        int first = bytes[from] == '-' ? from + 1 : from;
        int at = first < to && bytes[first] == '0' ? first + 1 : digitsEnd(bytes, first, to);
        return at != NO_MATCH && at < to && bytes[at] == '.' ? digitsEnd(bytes, at + 1, to) : at;
    }

    private static int digitsEnd(byte[] bytes, int from, int to) {
        int at = from;
        int digits;
        do {
            digits = SwarBytes.digits(SwarBytes.at(bytes, at));
            at += digits;
        } while (digits == Long.BYTES && at < to);
        return at == from || at > to ? NO_MATCH : at;
    }
}
