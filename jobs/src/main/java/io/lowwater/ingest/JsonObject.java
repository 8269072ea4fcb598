package io.lowwater.ingest;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import com.fasterxml.jackson.core.io.NumberOutput;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/** Writes one flat JSON object, at a fraction of the cost of a generator for each message. */
public final class JsonObject {
    private final StringBuilder out = new StringBuilder(256).append('{');

    public JsonObject text(String name, @Nullable String value) {
        if (value == null) {
            return raw(name, null);
        }
        JsonStringEncoder.getInstance().quoteAsString(value, name(name).append('"'));
        out.append('"');
        return this;
    }

    public JsonObject number(String name, long value) {
        name(name).append(value);
        return this;
    }

    public JsonObject number(String name, double value) {
        return raw(name, NumberOutput.toString(value, true));
    }

    public JsonObject number(String name, @Nullable BigDecimal value) {
        return raw(name, value == null ? null : value.toPlainString());
    }

    /** Adds a value that is JSON already. */
    public JsonObject raw(String name, @Nullable String json) {
        name(name).append(json);
        return this;
    }

    public byte[] bytes() {
        return toString().getBytes(UTF_8);
    }

    @Override
    public String toString() {
        String json = out.append('}').toString();
        out.setLength(out.length() - 1);
        return json;
    }

    private StringBuilder name(String name) {
        return out.append(out.length() > 1 ? ",\"" : "\"").append(name).append("\":");
    }
}
