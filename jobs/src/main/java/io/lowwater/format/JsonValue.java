package io.lowwater.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonToken;
import io.lowwater.config.StreamSettings.RowFilter;
import io.lowwater.core.Limits;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A value of a JSON document, as far as a {@link JsonSelection} has kept it. Unlike Jackson's tree, it keeps a number as it
 * was written, which ids and exact decimals need. Looking into a value that is {@link #ABSENT} gives {@link #ABSENT}.
 */
public final class JsonValue {
    public static final JsonValue ABSENT = new JsonValue("", JsonToken.VALUE_NULL, "", List.of());

    private static final JsonFactory JSON = new JsonFactory();
    private static final Pattern INDEX = Pattern.compile("\\[(\\d{1,9})]|\\d{1,9}");
    private static final Pattern STEP_INTO_ARRAY = Pattern.compile("\\[\\d+]|\\.\\d+(?=[.\\[]|$)");

    private final String name;
    private final JsonToken token;
    private final CharSequence source;
    private final List<JsonValue> members;

    /** The source is a scalar's text or, for a container that is an element of an array, its JSON. */
    JsonValue(String name, JsonToken token, CharSequence source, List<JsonValue> members) {
        this.name = name;
        this.token = token;
        this.source = source;
        this.members = members;
    }

    public static JsonValue ofString(String name, String text) {
        return new JsonValue(name, JsonToken.VALUE_STRING, text, List.of());
    }

    public static JsonValue ofNumber(String name, BigDecimal number) {
        return new JsonValue(name, JsonToken.VALUE_NUMBER_FLOAT, number.toPlainString(), List.of());
    }

    /** Takes the digits of a whole number, perhaps after a minus. */
    public static JsonValue ofInteger(String name, String digits) {
        return new JsonValue(name, JsonToken.VALUE_NUMBER_INT, digits, List.of());
    }

    public static JsonValue ofBoolean(String name, boolean value) {
        return new JsonValue(
                name, value ? JsonToken.VALUE_TRUE : JsonToken.VALUE_FALSE, Boolean.toString(value), List.of());
    }

    public static JsonValue ofNull(String name) {
        return new JsonValue(name, JsonToken.VALUE_NULL, "", List.of());
    }

    public static JsonValue ofObject(String name, Collection<JsonValue> members) {
        return new JsonValue(name, JsonToken.START_OBJECT, "", List.copyOf(members));
    }

    public static JsonValue ofArray(String name, Collection<JsonValue> elements) {
        return new JsonValue(name, JsonToken.START_ARRAY, "", List.copyOf(elements));
    }

    /** The same value under another key. */
    public JsonValue named(String key) {
        return new JsonValue(key, token, source, members);
    }

    /** The value as JSON in UTF-8, from which {@link JsonSelection} reads the same again. */
    public byte[] toJson() {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream(256);
        try (JsonGenerator out = JSON.createGenerator(bytes)) {
            write(out);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    /** Its key in its object; empty for an element of an array. */
    public String name() {
        return name;
    }

    /** An object's members or an array's elements, in order. */
    public List<JsonValue> members() {
        return members;
    }

    /** The most objects and arrays that lie within one another, this one included. */
    public int depth() {
        return isContainer()
                ? 1 + members.stream().mapToInt(JsonValue::depth).max().orElse(0)
                : 0;
    }

    public boolean isAbsent() {
        return equals(ABSENT);
    }

    /** An absent value counts as null. */
    public boolean isNull() {
        return token == JsonToken.VALUE_NULL;
    }

    public boolean isString() {
        return token == JsonToken.VALUE_STRING;
    }

    /** NaN and the infinities count as numbers, so that their refusal can name the field. */
    public boolean isNumber() {
        return token.isNumeric();
    }

    /** Whether it is a number without a point or an exponent, and of at most 18 characters, so that it fits a long. */
    public boolean isLong() {
        return token == JsonToken.VALUE_NUMBER_INT && source.length() <= 18;
    }

    public boolean isObject() {
        return token == JsonToken.START_OBJECT;
    }

    public boolean isArray() {
        return token == JsonToken.START_ARRAY;
    }

    public boolean isContainer() {
        return token.isStructStart();
    }

    /** A string's value, a number or a boolean as written, the brackets of a container, or nothing for null. */
    public String text() {
        return isObject() ? "{...}" : isArray() ? "[...]" : source.toString();
    }

    /** An element of an array as it was sent, for its dead letter. */
    public byte[] sourceBytes() {
        return source.toString().getBytes(UTF_8);
    }

    /** The member with this key. Of two, the last counts, as in {@code jsonb}. */
    public JsonValue get(String key) {
        for (int i = isObject() ? members.size() - 1 : -1; i >= 0; i--) {
            if (members.get(i).name.equals(key)) {
                return members.get(i);
            }
        }
        return ABSENT;
    }

    /** The member with this key, or else the nested value that the key's dots and indexes lead to, as in {@code a.b[0].c} or {@code a.b.0.c}. */
    public JsonValue find(String path) {
        JsonValue found = isArray() ? element(path) : get(path);
        int end = found.isAbsent() && isContainer() ? stepEnd(path) : -1;
        if (end < 0) {
            return found;
        }
        String step = path.substring(0, end);
        JsonValue inner = isArray() ? element(step) : get(step);
        if (inner.isAbsent() && path.charAt(end) == '[' && path.indexOf('.') > end) {
            // A key may have brackets of its own.
            return get(path.substring(0, path.indexOf('.'))).find(path.substring(path.indexOf('.') + 1));
        }
        return inner.find(path.substring(path.charAt(end) == '.' ? end + 1 : end));
    }

    /** Whether the value passes the filter, as the value of the filter's field. */
    public boolean passes(RowFilter filter) {
        return (isNumber() && Limits.isNumber(text()))
                ? filter.keepsNumber(new BigDecimal(text()))
                : filter.keeps(isNull() ? null : text());
    }

    /** Whether a step of the path may be an index of an array. */
    public static boolean hasIndex(String path) {
        return STEP_INTO_ARRAY.matcher(path).find();
    }

    /** Where the path's first step ends, or -1 if it has only one. */
    private static int stepEnd(String path) {
        int dot = path.indexOf('.');
        int bracket = path.indexOf('[', 1);
        return bracket >= 0 && (dot < 0 || bracket < dot) ? bracket : dot;
    }

    private JsonValue element(String step) {
        Matcher digits = INDEX.matcher(step);
        int index =
                digits.matches() ? Integer.parseInt(Objects.requireNonNullElse(digits.group(1), step)) : members.size();
        return index < members.size() ? members.get(index) : ABSENT;
    }

    private void write(JsonGenerator out) throws IOException {
        if (isObject()) {
            out.writeStartObject();
            for (JsonValue member : members) {
                out.writeFieldName(member.name);
                member.write(out);
            }
            out.writeEndObject();
        } else if (isArray()) {
            out.writeStartArray();
            for (JsonValue element : members) {
                element.write(out);
            }
            out.writeEndArray();
        } else if (isString()) {
            out.writeString(text());
        } else {
            out.writeRawValue(isNull() ? "null" : text());
        }
    }
}
