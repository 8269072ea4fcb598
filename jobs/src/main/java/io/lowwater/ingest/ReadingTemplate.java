package io.lowwater.ingest;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The text around the strings and numbers of one reading, which its sender most likely repeats. A message with the same
 * text has the same fields in the same places, so only its values need to be read.
 */
final class ReadingTemplate {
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
            head = Words.at(text, 0);
            headMask = Words.first(-1, text.length);
            tail = Words.at(text, Math.max(0, text.length - Long.BYTES));
        }

        /** The place after the text, if it is there. */
        int skip(byte[] bytes, int at, int to) {
            int end = at + text.length;
            boolean there = end <= to
                    && (Words.at(bytes, at) & headMask) == head
                    && (text.length <= Long.BYTES || Words.at(bytes, end - Long.BYTES) == tail)
                    && (text.length <= 2 * Long.BYTES || Arrays.equals(bytes, at, end, text, 0, text.length));
            return there ? end : FastJson.GIVE_UP;
        }
    }

    private record Slot(Text before, Role role) {}

    // What the last message that fitted held.
    int idFrom;
    int idTo;
    long time;
    double value;

    private final ReadingRules rules;
    private final Slot[] slots;
    private final Text last;

    private ReadingTemplate(ReadingRules rules, Slot[] slots, Text last) {
        this.rules = rules;
        this.slots = slots;
        this.last = last;
    }

    /** The template of a document that was accepted, or null unless its id is a string and the other two are numbers. */
    static @Nullable ReadingTemplate of(ReadingRules rules, Json json, int id, int time, int value) {
        byte[] bytes = json.bytes();
        boolean usual = json.type(id) == Json.Type.STRING
                && json.type(value) == Json.Type.NUMBER
                && (!rules.needsOwnTime() || (json.type(time) == Json.Type.NUMBER && time != value));
        if (bytes == null || !usual) {
            return null;
        }
        List<Slot> slots = new ArrayList<>();
        int at = json.start(Json.ROOT);
        for (int node = 0; node < json.size(); node++) {
            Role role = null;
            if (json.type(node) == Json.Type.STRING) {
                role = node == id ? Role.ID : Role.OTHER_STRING;
            } else if (node == value) {
                role = Role.VALUE;
            } else if (json.type(node) == Json.Type.NUMBER) {
                role = node == time && rules.needsOwnTime() ? Role.TIME : Role.OTHER_NUMBER;
            }
            if (role != null) {
                slots.add(new Slot(new Text(bytes, at, json.start(node)), role));
                at = json.end(node);
            }
        }
        return new ReadingTemplate(rules, slots.toArray(Slot[]::new), new Text(bytes, at, json.end(Json.ROOT)));
    }

    /** Returns false if the bytes do not fit, or if a value is unusual in any way. */
    boolean read(byte[] bytes, int from, int to, long timestamp) {
        int at = from;
        for (Slot slot : slots) {
            at = slot.before.skip(bytes, at, to);
            if (at == FastJson.GIVE_UP || at == to) {
                return false;
            }
            if (slot.role == Role.ID) {
                at = id(bytes, at, to);
            } else if (slot.role == Role.TIME) {
                at = time(bytes, at);
            } else if (slot.role == Role.VALUE) {
                at = value(bytes, at, to);
            } else {
                at = slot.role == Role.OTHER_STRING
                        ? FastJson.stringEnd(bytes, at, to)
                        : FastJson.numberEnd(bytes, at, to);
            }
            if (at == FastJson.GIVE_UP) {
                return false;
            }
        }
        time = rules.usualTime(time, value, timestamp);
        return last.skip(bytes, at, to) == to && time != Batcher.UNUSUAL;
    }

    /** Each of these returns the place after the value. An id that starts with a space may be blank. */
    private int id(byte[] bytes, int from, int to) {
        idFrom = from;
        idTo = FastJson.stringEnd(bytes, from, to);
        return idTo > from && idTo - from <= Limits.ID_BYTES && bytes[from] != ' ' ? idTo : FastJson.GIVE_UP;
    }

    /** With a fraction or an exponent, the text after the digits does not fit. */
    private int time(byte[] bytes, int from) {
        long whole = 0;
        int at = from;
        int digits;
        do {
            long word = Words.at(bytes, at);
            digits = Words.digits(word);
            whole = Words.append(whole, word, digits);
            at += digits;
        } while (digits == Long.BYTES);
        if (at == from || at - from > FastNumbers.WHOLE_DIGITS || bytes[from] == '0') {
            return FastJson.GIVE_UP;
        }
        time = rules.times.ofWhole(whole);
        return at;
    }

    /** Fewer than eight digits on each side of the point, at one pass; or else any number that is quick to read. */
    private int value(byte[] bytes, int from, int to) {
        boolean negative = bytes[from] == '-';
        int at = negative ? from + 1 : from;
        long word = Words.at(bytes, at);
        int digits = Words.digits(word);
        if (digits > 0
                && digits < Long.BYTES
                && (digits == 1 || (byte) word != '0')
                && (byte) (word >>> (Byte.SIZE * digits)) == '.') {
            long fraction = Words.at(bytes, at + digits + 1);
            int scale = Words.digits(fraction);
            if (scale > 0 && scale < Long.BYTES) {
                long unscaled = Words.append(Words.append(0, word, digits), fraction, scale);
                value = FastNumbers.scaled(negative ? -unscaled : unscaled, scale);
                return at + digits + 1 + scale;
            }
        }
        int end = FastJson.numberEnd(bytes, from, to);
        value = end == FastJson.GIVE_UP ? Double.NaN : FastNumbers.reading(bytes, from, end);
        return end;
    }
}
