package io.lowwater.dwd.fields;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import io.lowwater.core.Limits;
import io.lowwater.format.Field;
import io.lowwater.format.JsonValue;
import io.lowwater.format.Refusal;
import io.lowwater.format.Refusal.Reason;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Writes a record's other fields as JSON that {@code jsonb} is sure to accept. */
public final class OtherFields {
    /** The one member of the object that stands for a value which could not be decoded. It holds the cause. Its NUL keeps it out of every column. */
    public static final String UNDECODABLE = "\0 undecodable";

    private final List<JsonValue> used;
    private final StringBuilder out = new StringBuilder();

    private OtherFields(List<JsonValue> used) {
        this.used = used;
    }

    /** The object without the used values, which may be nested in it, or null if nothing is left. */
    public static @Nullable String of(JsonValue object, List<JsonValue> used) {
        if (used.containsAll(object.members())) {
            return null;
        }
        OtherFields others = new OtherFields(used);
        return others.container(object) ? others.finish() : null;
    }

    /** Like {@link #of}, but it leaves out the members that PostgreSQL cannot hold, and then the largest until the rest fit. It names each to the consumer. */
    public static @Nullable String storable(JsonValue object, List<JsonValue> used, Consumer<String> leftOut) {
        try {
            return of(object, used);
        } catch (Refusal notAll) {
            Map<Integer, String> texts = new HashMap<>();
            NavigableSet<Integer> left = new TreeSet<>();
            for (int i = 0; i < object.members().size(); i++) {
                try {
                    texts.put(
                            i,
                            Objects.requireNonNullElse(
                                    of(
                                            JsonValue.ofObject(
                                                    "", List.of(object.members().get(i))),
                                            used),
                                    ""));
                } catch (Refusal notThis) {
                    left.add(i);
                }
            }
            left.addAll(largestBeyond(texts, Limits.EXTRA_BYTES));
            List<JsonValue> gone = new ArrayList<>(used);
            for (int i : left) {
                gone.add(object.members().get(i));
                leftOut.accept(object.members().get(i).name());
            }
            return of(object, gone);
        }
    }

    /** The keys of the longest texts, which must go for the rest to take at most so many bytes. */
    public static List<Integer> largestBeyond(Map<Integer, String> texts, int bytes) {
        // A character takes at most six bytes in a message, as an escape.
        if (6L * texts.values().stream().mapToInt(String::length).sum() <= bytes) {
            return List.of();
        }
        Map<Integer, Integer> sizes = new TreeMap<>();
        texts.forEach((key, text) -> sizes.put(
                key,
                text.getBytes(UTF_8).length
                        + 5 * (int) text.chars().filter(c -> c < ' ').count()));
        List<Integer> largest = sizes.keySet().stream()
                .sorted(Comparator.comparing(sizes::get).reversed())
                .toList();
        int count = 0;
        for (long total = sizes.values().stream().mapToLong(size -> size).sum(); total > bytes; count++) {
            total -= sizes.getOrDefault(largest.get(count), 0);
        }
        return largest.subList(0, count);
    }

    /** What stands for a column that could not be decoded. It is left out of the other fields, and does not fit any typed column. */
    public static JsonValue undecodable(String name, Refusal cause) {
        return JsonValue.ofObject(name, List.of(JsonValue.ofString(UNDECODABLE, cause.detail())));
    }

    /** One value as JSON that {@code jsonb} accepts, or a {@link Refusal}. */
    static String text(JsonValue value) {
        OtherFields one = new OtherFields(List.of());
        one.value(value);
        return one.out.toString();
    }

    /** Whether the value, taken alone, may stand among the other fields. */
    static boolean accepts(JsonValue value) {
        try {
            text(value);
            return true;
        } catch (Refusal refusal) {
            return false;
        }
    }

    /** Returns false for a container that held nothing but used values. */
    private boolean container(JsonValue container) {
        boolean object = container.isObject();
        out.append(object ? '{' : '[');
        int empty = out.length();
        for (JsonValue member : container.members()) {
            if (used.contains(member)) {
                continue;
            }
            int before = out.length();
            out.append(before > empty ? "," : "");
            if (object) {
                string("a field's name", member.name());
                out.append(':');
            }
            if (!value(member)) {
                out.setLength(before);
            }
            checkSize(out.length() > Limits.EXTRA_BYTES);
        }
        boolean kept = out.length() > empty || container.members().isEmpty();
        out.append(object ? '}' : ']');
        return kept;
    }

    private boolean value(JsonValue value) {
        String name = value.name().isEmpty() ? "an array" : Refusal.quote(value.name());
        if (value.isContainer()) {
            return container(value);
        } else if (value.isString()) {
            string(name, value.text());
        } else if (value.isNumber()) {
            number(name, value.text());
        } else {
            out.append(value.isNull() ? "null" : value.text());
        }
        return true;
    }

    private void string(String name, String text) {
        out.append('"');
        JsonStringEncoder.getInstance().quoteAsString(Field.storable(name, text), out);
        out.append('"');
    }

    /** Writes the number without an exponent, as {@code jsonb} does, so that the size limit holds for what is read back. */
    private void number(String name, String text) {
        BigDecimal number = Limits.isNumber(text) ? new BigDecimal(text) : null;
        if (number == null
                || number.scale() > Limits.EXTRA_EXPONENT
                || (long) number.precision() - number.scale() > Limits.EXTRA_EXPONENT) {
            throw Reason.BAD_NUMBER.because(name + " holds " + Refusal.quote(text) + "; expected a finite number of "
                    + "at most " + Limits.EXTRA_EXPONENT + " digits before and after the point, or text");
        }
        out.append(number.toPlainString());
    }

    private String finish() {
        String text = out.toString();
        checkSize(Field.exceeds(text, Limits.EXTRA_BYTES));
        return text;
    }

    private static void checkSize(boolean exceeded) {
        if (exceeded) {
            throw Reason.TOO_LARGE.because("the other fields take more than " + Limits.EXTRA_BYTES + " bytes");
        }
    }
}
