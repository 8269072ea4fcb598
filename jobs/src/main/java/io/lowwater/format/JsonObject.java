package io.lowwater.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import com.fasterxml.jackson.core.io.NumberOutput;
import java.math.BigDecimal;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Writes one flat JSON object straight to UTF-8, at a fraction of the cost of a generator for each message. */
public final class JsonObject {
    /** More than a long's digits and the marks around a member take. */
    private static final int SPARE = 32;

    private byte[] out = new byte[384];
    private int size;

    /** The text as it stands between the quotes of a JSON string. */
    public static String escaped(String text) {
        return new String(JsonStringEncoder.getInstance().quoteAsString(text));
    }

    public JsonObject text(String name, @Nullable String value) {
        if (value == null) {
            return raw(name, null);
        }
        name(name);
        out[size++] = '"';
        if (!putPlain(value)) {
            put(escaped(value));
        }
        out[size++] = '"';
        return this;
    }

    public JsonObject number(String name, long value) {
        name(name);
        size = NumberOutput.outputLong(value, out, size);
        return this;
    }

    public JsonObject number(String name, double value) {
        return raw(name, NumberOutput.toString(value, true));
    }

    public JsonObject number(String name, @Nullable BigDecimal value) {
        return raw(name, value == null ? null : plain(value));
    }

    /** Adds a value that is JSON already. */
    public JsonObject raw(String name, @Nullable String json) {
        name(name);
        putAny(json == null ? "null" : json);
        return this;
    }

    /** Adds what {@link #members} has given for another object. */
    public JsonObject addMembers(byte[] members) {
        System.arraycopy(members, 0, room(members.length), size, members.length);
        size += members.length;
        return this;
    }

    /** The members so far, each after a comma, for {@link #addMembers}. */
    public byte[] members() {
        return Arrays.copyOf(out, size);
    }

    public byte[] bytes() {
        byte[] bytes = Arrays.copyOf(out, Math.max(size, 1) + 1);
        bytes[0] = '{';
        bytes[bytes.length - 1] = '}';
        return bytes;
    }

    @Override
    public String toString() {
        return new String(bytes(), UTF_8);
    }

    /** {@link BigDecimal#toString} caches its result, which an order's rows share. It has no exponent at these scales. */
    private static String plain(BigDecimal value) {
        return value.scale() >= 0 && value.scale() <= 6 ? value.toString() : value.toPlainString();
    }

    /** Every member starts with a comma. {@link #bytes} overwrites the first one with the opening brace. */
    private void name(String name) {
        out[size++] = ',';
        out[size++] = '"';
        putAny(name);
        out[size++] = '"';
        out[size++] = ':';
    }

    private void putAny(String text) {
        if (!putPlain(text)) {
            put(text);
        }
    }

    /** Adds the text only if it is ASCII that needs no escape. */
    private boolean putPlain(String text) {
        int length = text.length();
        byte[] to = room(length);
        int from = size;
        for (int i = 0; i < length; i++) {
            char c = text.charAt(i);
            if (c < ' ' || c > '~' || c == '"' || c == '\\') {
                return false;
            }
            to[from + i] = (byte) c;
        }
        size = from + length;
        return true;
    }

    private void put(String text) {
        byte[] bytes = text.getBytes(UTF_8);
        System.arraycopy(bytes, 0, room(bytes.length), size, bytes.length);
        size += bytes.length;
    }

    private byte[] room(int bytes) {
        if (out.length - size < bytes + SPARE) {
            out = Arrays.copyOf(out, 2 * out.length + bytes);
        }
        return out;
    }
}
