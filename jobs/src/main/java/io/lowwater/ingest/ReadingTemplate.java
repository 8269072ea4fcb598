package io.lowwater.ingest;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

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

    private record Slot(byte[] before, Role role) {}

    private final ReadingRules rules;
    private final Slot[] slots;
    private final byte[] last;

    private ReadingTemplate(ReadingRules rules, Slot[] slots, byte[] last) {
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
                slots.add(new Slot(Arrays.copyOfRange(bytes, at, json.start(node)), role));
                at = json.end(node);
            }
        }
        return new ReadingTemplate(
                rules, slots.toArray(Slot[]::new), Arrays.copyOfRange(bytes, at, json.end(Json.ROOT)));
    }

    /** Returns null if the bytes do not fit, or if a value is unusual in any way. */
    @Nullable
    Reading read(Message message, byte[] bytes, int from, int to, int index) {
        String id = "";
        long time = 0;
        double value = 0;
        int at = from;
        for (Slot slot : slots) {
            int start = at + slot.before.length;
            if (start >= to || !Arrays.equals(bytes, at, start, slot.before, 0, slot.before.length)) {
                return null;
            }
            boolean quoted = slot.role == Role.ID || slot.role == Role.OTHER_STRING;
            at = quoted ? FastJson.stringEnd(bytes, start, to) : FastJson.numberEnd(bytes, start, to);
            if (at == FastJson.GIVE_UP) {
                return null;
            }
            if (slot.role == Role.ID && at - start <= Limits.ID_BYTES) {
                id = new String(bytes, start, at - start, ISO_8859_1);
            } else if (slot.role == Role.TIME) {
                long whole = FastNumbers.whole(bytes, start, at);
                time = whole == FastNumbers.UNUSUAL ? Long.MAX_VALUE : rules.times.ofWhole(whole);
            } else if (slot.role == Role.VALUE) {
                value = FastNumbers.reading(bytes, start, at);
            }
        }
        boolean usual = Arrays.equals(bytes, at, to, last, 0, last.length)
                && !id.isBlank()
                && Limits.holdsTime(time)
                && !Double.isNaN(value);
        return usual ? rules.reading(id, time, value, message, index) : null;
    }
}
