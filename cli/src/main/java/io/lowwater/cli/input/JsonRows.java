package io.lowwater.cli.input;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads JSON lines, where a bad line costs only itself, or else any run of JSON objects and arrays of them. */
final class JsonRows implements Row.Rows {
    private static final ObjectReader JSON = JsonMapper.builder()
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
            .build()
            .reader();
    private static final ObjectReader ONE_VALUE = JSON.with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

    private final Lines lines;
    private final boolean verbatim;
    private final boolean keepsArrays;
    private final Collection<String> paths;
    private final @Nullable JsonParser stream;
    private final Deque<Row> ready = new ArrayDeque<>();
    private long line;

    /**
     * Reads what {@link #recognizes} has accepted.
     *
     * @param verbatim whether objects are envelopes, to be left as they are
     * @param keepsArrays whether an array is one message
     * @param paths names with dots that may lead into nested objects
     */
    JsonRows(Lines lines, boolean verbatim, boolean keepsArrays, Collection<String> paths) throws IOException {
        this.lines = lines;
        this.verbatim = verbatim;
        this.keepsArrays = keepsArrays;
        this.paths = paths;
        boolean oneToALine = lines.sample().stream()
                .filter(text -> !text.isBlank())
                .limit(3)
                .anyMatch(text -> text.matches("\\{.*}\\s*"));
        stream = oneToALine && !lines.start().stripLeading().startsWith("[") ? null : JSON.createParser(lines);
    }

    static boolean recognizes(Lines lines) {
        String start = lines.start().stripLeading();
        return start.substring(0, Math.min(start.length(), 1000)).matches("(?s)\\{.*|\\[\\s*([{\\]].*)?")
                || lines.sample().stream().limit(3).anyMatch(text -> text.matches("\\{\\s*\".*}\\s*"));
    }

    @Override
    public @Nullable Row next() throws IOException {
        if (stream != null) {
            return nextValue(stream);
        }
        while (ready.isEmpty()) {
            String text = lines.readLine();
            if (text == null) {
                return null;
            }
            line++;
            if (!text.isBlank()) {
                parse(text);
            }
        }
        return ready.remove();
    }

    private void parse(String text) {
        try {
            JsonNode value = verbatim ? null : ONE_VALUE.readTree(text);
            if (value == null) {
                ready.add(new Row.Verbatim(line, text));
            } else if (value.isArray()) {
                value.forEach(element -> ready.add(row(line, element)));
            } else {
                ready.add(row(line, value));
            }
        } catch (JsonProcessingException | NumberFormatException notJson) {
            // It may be a bare line. If not, the decoder says what is wrong with it.
            ready.add(new Row.Verbatim(line, text));
        }
    }

    private @Nullable Row nextValue(JsonParser parser) throws IOException {
        try {
            JsonToken token = parser.nextToken();
            while (!keepsArrays && (token == JsonToken.START_ARRAY || token == JsonToken.END_ARRAY)) {
                token = parser.nextToken();
            }
            if (token == null) {
                return null;
            }
            line = parser.currentTokenLocation().getLineNr();
            JsonNode value = JSON.readTree(parser);
            lines.endRecord();
            return row(line, value);
        } catch (JsonProcessingException e) {
            throw new Unclear("the JSON breaks off at line "
                    + parser.currentLocation().getLineNr() + ": "
                    + e.getOriginalMessage().split(" \\((?:start marker|for )", 2)[0]);
        }
    }

    private Row row(long at, JsonNode value) {
        if (verbatim || !(value instanceof ObjectNode object)) {
            return new Row.Verbatim(at, value.toString());
        }
        for (String path : paths) {
            JsonNode nested = object.has(path) ? null : take(object, path);
            if (nested != null) {
                object.set(path, nested);
            }
        }
        List<String> names = new ArrayList<>();
        List<JsonNode> cells = new ArrayList<>();
        object.properties().forEach(member -> {
            names.add(member.getKey());
            cells.add(member.getValue());
        });
        return new Row.Cells(at, names, cells);
    }

    /** Removes the nested value, and the objects that this empties. */
    private static @Nullable JsonNode take(ObjectNode object, String path) {
        int dot = path.indexOf('.');
        if (object.has(path) || dot < 0 || !(object.get(path.substring(0, dot)) instanceof ObjectNode inner)) {
            return object.remove(path);
        }
        JsonNode value = take(inner, path.substring(dot + 1));
        if (value != null && inner.isEmpty()) {
            object.remove(path.substring(0, dot));
        }
        return value;
    }
}
