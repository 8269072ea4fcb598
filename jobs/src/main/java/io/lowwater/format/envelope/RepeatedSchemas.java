package io.lowwater.format.envelope;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import io.lowwater.format.Decoder;
import io.lowwater.format.JsonSelection;
import io.lowwater.format.JsonValue;
import io.lowwater.format.Refusal;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;

/**
 * The fast path for Debezium's JSON. Each message of a table starts with the same schema, which is four fifths of its bytes. That is
 * parsed once, and afterwards only compared. An instance serves one thread.
 */
final class RepeatedSchemas {
    private static final int MOST_SCHEMAS = 16;
    private static final int LONGEST_MESSAGE = 64 << 10;

    /** A topic with more tables than there is room for would otherwise parse every schema twice. */
    private static final int MISSES_PER_REPLACEMENT = 64;

    private static final String START = "{\"schema\":{";
    private static final byte[] STAND_IN = "{\"schema\":null".getBytes(UTF_8);

    /** A message's bytes up to the end of its schema, and what is selected of that. */
    @SuppressWarnings("ArrayRecordComponent") // The bytes are private, and never changed.
    private record Schema(byte[] start, JsonValue value) {}

    private final JsonSelection selection;
    private final Deque<Schema> known = new ArrayDeque<>();
    private int misses;

    RepeatedSchemas(JsonSelection selection) {
        this.selection = selection;
    }

    /** Gives what the selection reads in the element, or throws the same {@link Refusal}. */
    JsonValue read(Decoder.Element element) {
        for (Schema schema : known) {
            int end = element.from() + schema.start.length;
            if (end < element.to()
                    && Arrays.equals(element.bytes(), element.from(), end, schema.start, 0, schema.start.length)) {
                return withSchema(schema, element);
            }
        }
        CharBuffer text = element.text();
        JsonValue message = selection.read(text);
        if (text.length() <= LONGEST_MESSAGE
                && text.toString().startsWith(START)
                && (known.size() < MOST_SCHEMAS || ++misses % MISSES_PER_REPLACEMENT == 0)) {
            remember(text);
        }
        return message;
    }

    private JsonValue withSchema(Schema schema, Decoder.Element element) {
        int from = element.from() + schema.start.length;
        byte[] rest = Arrays.copyOf(STAND_IN, STAND_IN.length + element.to() - from);
        System.arraycopy(element.bytes(), from, rest, STAND_IN.length, element.to() - from);
        try {
            List<JsonValue> members = new ArrayList<>(selection
                    .read(UTF_8.newDecoder().decode(ByteBuffer.wrap(rest)))
                    .members());
            members.set(0, schema.value);
            return JsonValue.ofObject("", members);
        } catch (CharacterCodingException | Refusal broken) {
            // The refusal must name the place in the whole message.
            return selection.read(element.text());
        }
    }

    /** The schema is parsed again on its own, since a value holds on to the whole text that it was read from. */
    private void remember(CharBuffer text) {
        try (JsonParser parser = JsonSelection.parser(text)) {
            parser.nextToken();
            parser.nextValue();
            String start = text.subSequence(
                            0, (int) parser.skipChildren().currentLocation().getCharOffset())
                    .toString();
            if (known.size() == MOST_SCHEMAS) {
                known.removeFirst();
            }
            known.add(new Schema(
                    start.getBytes(UTF_8),
                    selection.read((start + "}").getBytes(UTF_8)).get("schema")));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
