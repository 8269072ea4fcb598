package io.lowwater.sensors.decode;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.lowwater.core.Limits;
import io.lowwater.format.Decoder;
import io.lowwater.format.Message;
import io.lowwater.format.Refusal;
import io.lowwater.format.Refusal.Reason;
import io.lowwater.jq.JqProgram;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Applies {@code sensors.transform} to a message. Each output is a record. An instance serves one thread. */
public final class Transform {
    /** A message with this header is a record already, as those are that Lowwater's commands make of a table's rows. */
    public static final String SKIP_HEADER = "lowwater-record";

    /** What a value counts toward the size of the outputs, beside the characters of its name and its text. */
    private static final int VALUE_SIZE = 8;

    private static final JsonMapper JSON = JsonMapper.builder(JsonFactory.builder()
                    .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
                    .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
                    .disable(JsonWriteFeature.WRITE_NAN_AS_STRINGS)
                    .enable(StreamReadFeature.USE_FAST_DOUBLE_PARSER)
                    .enable(StreamWriteFeature.USE_FAST_DOUBLE_WRITER)
                    .streamReadConstraints(StreamReadConstraints.builder()
                            .maxNestingDepth(Limits.NESTING)
                            .maxTokenCount(Limits.PARSED_VALUES)
                            .build())
                    .build())
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .build();

    private final JqProgram program;
    private final boolean readsKey;
    private final boolean readsHeaders;
    private final SerializerProvider serializers = JSON.getSerializerProviderInstance();

    /** The size of the current message's outputs so far. */
    private long outputSize;

    Transform(String program) {
        this.program = new JqProgram(program);
        readsKey = readsKey(program);
        readsHeaders = program.contains("$headers");
    }

    static boolean readsKey(String program) {
        return program.contains("$key");
    }

    /** The program's outputs for a message with this text, or a {@link Refusal}. */
    List<JsonNode> apply(Message message, byte[] text) {
        JsonNode input = parse(text);
        List<JsonNode> records = new ArrayList<>(1);
        outputSize = 0;
        try {
            program.run(input, variables(message), record -> {
                if (records.size() == Limits.MESSAGE_RECORDS) {
                    throw Decoder.tooManyRecords();
                }
                checkLimits(record, 1);
                records.add(record);
            });
        } catch (Refusal tooLarge) {
            throw tooLarge;
        } catch (RuntimeException e) {
            // The library reports some faults of the input, such as a bad regular expression, by unchecked exceptions.
            throw failure(e);
        }
        return records;
    }

    /** Refuses the message as soon as its outputs, which are all held until the last is made, are larger than a message may be. */
    private void checkLimits(JsonNode value, int depth) {
        outputSize += VALUE_SIZE
                + (value.isTextual() || value.isBigInteger() ? value.asText().length() : 0);
        if (outputSize > Limits.RECORD_BYTES) {
            throw Reason.TOO_LARGE.because(
                    "the transform's outputs are longer than about " + Limits.RECORD_BYTES + " bytes");
        }
        if (!value.isContainerNode()) {
            return;
        }
        if (depth > Limits.NESTING) {
            throw Reason.TOO_LARGE.because(
                    "an output of the transform is nested more than " + Limits.NESTING + " deep");
        }
        if (value.isArray()) {
            value.forEach(element -> checkLimits(element, depth + 1));
        }
        for (Map.Entry<String, JsonNode> member : value.properties()) {
            outputSize += member.getKey().length();
            checkLimits(member.getValue(), depth + 1);
        }
    }

    /** The records as one JSON array. */
    byte[] toJson(List<JsonNode> records) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (JsonGenerator out = JSON.getFactory().createGenerator(bytes)) {
            new ArrayNode(JsonNodeFactory.instance, records).serialize(out, serializers);
        } catch (IOException e) {
            throw failure(e);
        }
        return bytes.toByteArray();
    }

    private static Refusal failure(Exception cause) {
        return Reason.BAD_TRANSFORM.because(
                "the transform has failed on this message: " + Refusal.quote(String.valueOf(cause.getMessage())));
    }

    private static JsonNode parse(byte[] text) {
        try {
            return tree(text);
        } catch (Refusal notJson) {
            String decoded = new String(text, UTF_8);
            if (!Arrays.equals(decoded.getBytes(UTF_8), text)) {
                throw notJson;
            }
            return tree(BareNumbers.quoted(decoded, notJson).getBytes(UTF_8));
        }
    }

    private static JsonNode tree(byte[] text) {
        try {
            JsonNode tree = JSON.readTree(text);
            if (tree.isMissingNode()) {
                throw Reason.MALFORMED.because("the record is empty");
            }
            return tree;
        } catch (StreamConstraintsException e) {
            throw Reason.TOO_LARGE.because("the message has more than " + Limits.PARSED_VALUES
                    + " names, values and brackets, or is nested more than " + Limits.NESTING
                    + " deep, which is too much for a transform; send less in one message");
        } catch (IOException e) {
            throw Reason.MALFORMED.because("not JSON in UTF-8, which a transform needs");
        }
    }

    /** Only the variables that the program mentions. */
    private Map<String, JsonNode> variables(Message message) {
        Map<String, JsonNode> variables = new HashMap<>();
        if (readsKey) {
            variables.put("key", text(message.key()));
        }
        if (readsHeaders) {
            ObjectNode headers = JsonNodeFactory.instance.objectNode();
            message.headers().forEach(header -> headers.set(header.key(), text(header.value())));
            variables.put("headers", headers);
        }
        return variables;
    }

    /** Bytes that are not UTF-8 are null, since two different ones must not become the same id. */
    private static JsonNode text(byte @Nullable [] bytes) {
        try {
            return bytes == null
                    ? NullNode.instance
                    : new TextNode(
                            UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString());
        } catch (CharacterCodingException e) {
            return NullNode.instance;
        }
    }
}
