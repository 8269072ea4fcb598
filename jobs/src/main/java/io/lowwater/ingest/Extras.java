package io.lowwater.ingest;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import io.lowwater.ingest.Refusal.Reason;
import java.math.BigDecimal;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** Writes a record's other fields as JSON that {@code jsonb} is sure to accept. */
final class Extras {
    private final Json json;
    private final IntPredicate used;
    private final StringBuilder out = new StringBuilder();

    private Extras(Json json, IntPredicate used) {
        this.json = json;
        this.used = used;
    }

    /** The object's members but for the used nodes, or null if none is left. */
    static @Nullable String of(Json json, int object, IntPredicate used, Columns columns) {
        for (int member = json.first(object); member != Json.ABSENT; member = json.next(object, member)) {
            if (!used.test(member)) {
                Extras extras = new Extras(json, used);
                return extras.container(object, columns) ? extras.finish() : null;
            }
        }
        return null;
    }

    /** Returns false for a container that held nothing but used nodes. */
    private boolean container(int node, Columns columns) {
        boolean object = json.isObject(node);
        out.append(object ? '{' : '[');
        int empty = out.length();
        for (int member = json.first(node); member != Json.ABSENT; member = json.next(node, member)) {
            if (used.test(member)) {
                continue;
            }
            int mark = out.length();
            out.append(mark > empty ? "," : "");
            if (object) {
                string("a field's name", json.name(member));
                out.append(':');
            }
            if (!value(member, columns)) {
                out.setLength(mark);
            }
            checkSize(out.length() > Limits.EXTRA_BYTES);
        }
        boolean kept = out.length() > empty || json.first(node) == Json.ABSENT;
        out.append(object ? '}' : ']');
        return kept;
    }

    private boolean value(int node, Columns columns) {
        String name = json.name(node).isEmpty() ? "an array" : Refusal.quote(json.name(node));
        String declared = json.isNull(node) ? null : columns.declaredNumber(json, node);
        if (declared != null) {
            number(name, declared);
        } else if (json.isContainer(node)) {
            return container(node, Columns.PLAIN);
        } else if (json.type(node) == Json.Type.STRING) {
            string(name, json.text(node));
        } else if (json.type(node) == Json.Type.NUMBER) {
            number(name, json.text(node));
        } else {
            out.append(json.isNull(node) ? "null" : json.text(node));
        }
        return true;
    }

    private void string(String name, String text) {
        out.append('"');
        JsonStringEncoder.getInstance().quoteAsString(Texts.storable(name, text), out);
        out.append('"');
    }

    /** Written out in full as {@code jsonb} does, so that the size limit holds for what is read back. */
    private void number(String name, String text) {
        BigDecimal number = Numbers.isNumber(text) ? new BigDecimal(text) : null;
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
        checkSize(Texts.exceeds(text, Limits.EXTRA_BYTES));
        return text;
    }

    private static void checkSize(boolean exceeded) {
        if (exceeded) {
            throw Reason.TOO_LARGE.because("the other fields take more than " + Limits.EXTRA_BYTES + " bytes");
        }
    }
}
