package io.lowwater.orders.fields;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import io.lowwater.core.Limits;
import io.lowwater.format.Field;
import io.lowwater.format.JsonValue;
import io.lowwater.format.Refusal;
import io.lowwater.format.Refusal.Reason;
import java.math.BigDecimal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes a record's other fields as JSON that {@code jsonb} is sure to accept. */
public final class OtherFields {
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

    /** Whether the value, taken alone, may stand among the other fields. */
    public static boolean accepts(JsonValue value) {
        try {
            new OtherFields(List.of()).value(value);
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
