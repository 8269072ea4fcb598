package io.lowwater.ingest;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import io.lowwater.ingest.Refusal.Reason;
import java.io.IOException;
import java.io.UncheckedIOException;

/** Reads any JSON document, with Jackson. */
final class PlainJson {
    // Jackson's shared table of names can overflow, which would make a record's fate depend on earlier records.
    // NaN is let through so that the refusal names its field. Limits.RECORD_BYTES bounds every length.
    private static final JsonFactory FACTORY = JsonFactory.builder()
            .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNumberLength(Limits.RECORD_BYTES)
                    .maxNameLength(Limits.RECORD_BYTES)
                    .build())
            .build();

    private PlainJson() {}

    static void read(byte[] bytes, int from, int to, Json json) {
        String text = Texts.utf8(bytes, from, to);
        json.reset(text);
        try (JsonParser parser = FACTORY.createParser(text)) {
            if (parser.nextToken() == null) {
                throw Reason.MALFORMED.because("the record is empty");
            }
            value(parser, "", 1, json);
            if (parser.nextToken() != null) {
                throw Reason.MALFORMED.because("more follows the first JSON value; send several records as an array");
            }
        } catch (JsonProcessingException e) {
            throw Reason.MALFORMED.because("not JSON: " + gist(e));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void value(JsonParser parser, String name, int depth, Json json) throws IOException {
        JsonToken token = parser.currentToken();
        int node =
                json.open(type(token), name, (int) parser.currentTokenLocation().getCharOffset());
        if (token.isScalarValue()) {
            json.setText(node, parser.getText());
        } else if (depth > Limits.NESTING) {
            throw Reason.TOO_LARGE.because("the record is nested more than " + Limits.NESTING + " deep");
        } else {
            while (!parser.nextValue().isStructEnd()) {
                value(parser, token == JsonToken.START_OBJECT ? parser.currentName() : "", depth + 1, json);
            }
        }
        json.close(node, (int) parser.currentLocation().getCharOffset());
    }

    private static Json.Type type(JsonToken token) {
        return switch (token) {
            case START_OBJECT -> Json.Type.OBJECT;
            case START_ARRAY -> Json.Type.ARRAY;
            case VALUE_STRING -> Json.Type.STRING;
            case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT -> Json.Type.NUMBER;
            case VALUE_TRUE, VALUE_FALSE -> Json.Type.BOOLEAN;
            default -> Json.Type.NULL;
        };
    }

    /** Jackson's message, without its advice to programmers. */
    private static String gist(JsonProcessingException e) {
        String message = e.getOriginalMessage().split(" \\((?:start marker|for |not recognized)|: enable `", 2)[0];
        return e.getLocation() == null
                ? message
                : message + ", near character " + (e.getLocation().getCharOffset() + 1);
    }
}
