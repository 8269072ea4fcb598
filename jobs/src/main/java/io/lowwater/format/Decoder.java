package io.lowwater.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.core.Limits;
import io.lowwater.core.Position;
import io.lowwater.format.Refusal.Reason;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Turns a Kafka message into records. No input makes it throw. An instance serves one thread.
 *
 * <p>A message is one element, or a JSON array of them, perhaps within a {@link Framing}. This class splits it, and a subclass
 * decodes each element. Whatever a message holds, the memory that it takes and the dead letters that it makes stay within the {@link Limits}.
 */
public abstract class Decoder<T> {
    private final Framing framing;
    private final boolean keepsRefused;

    /** Takes what becomes of each record: it is accepted, refused or skipped. */
    public interface Outcomes<T> {
        void accept(T record);

        /**
         * Takes a record that is not counted as accepted: what a refused or skipped change still
         * does to its row. It comes just before the original's own outcome, and shares its position.
         */
        default void implied(T record) {
            accept(record);
        }

        void refuse(DeadLetter letter);

        /** Notes a refused record for which an earlier dead letter of the same message stands. */
        default void refuseWithoutLetter() {}

        /** Notes a tombstone, an empty array, DDL, another table's change or a filtered row. */
        void skip(Position position);
    }

    /**
     * The bytes of one element in its message.
     *
     * @param bytes the whole message as text, which differs from its value if that is framed
     * @param index the index of its first record within the message
     * @param inArray whether the message is an array of such elements
     */
    public record Element(Message message, byte[] bytes, int from, int to, int index, boolean inArray) {
        public boolean isObject() {
            return bytes[from] == '{';
        }

        public Position position() {
            return message.position(index);
        }

        /** What its dead letter keeps: its own bytes within an array, or else the whole message as it was sent. */
        public byte[] payload() {
            return inArray ? Arrays.copyOfRange(bytes, from, to) : Objects.requireNonNull(message.value());
        }

        /** The element as text, or a {@link Refusal} if it is not UTF-8. */
        public CharBuffer text() {
            ByteBuffer in = ByteBuffer.wrap(bytes, from, to - from);
            try {
                return UTF_8.newDecoder().decode(in);
            } catch (CharacterCodingException e) {
                throw Reason.BAD_TEXT.because(
                        "not UTF-8 near byte " + (in.position() - from + 1) + "; send UTF-8 text");
            }
        }
    }

    protected Decoder(Framing framing) {
        this(framing, /* keepsRefused= */ true);
    }

    /** Unless it keeps what it refuses, the dead letters of whole messages and elements have neither payload nor key. */
    protected Decoder(Framing framing, boolean keepsRefused) {
        this.framing = framing;
        this.keepsRefused = keepsRefused;
    }

    /**
     * Reports an outcome for each record in the message, in order, and at least one for the message. A reading with both good and bad values has two. If the message
     * needs a schema registry that is away, this throws before it reports any, and may be called again.
     */
    public final void decode(Message message, Outcomes<T> outcomes) {
        byte[] value = message.value();
        if (value == null) {
            skipEmpty(message, outcomes);
            return;
        }
        MessageOutcomes<T> held = new MessageOutcomes<>(
                (refusal, index) -> letter(refusal, message, index, value).shortened());
        try {
            checkSize("the message", value);
            checkSize("the message's key", message.key());
            Framing.Unframed unframed = framing.unframe(message, value);
            if (unframed == null) {
                decodeText(message, value, held);
            } else {
                decodeText(unframed.message(), unframed.text(), held);
            }
        } catch (Refusal refusal) {
            outcomes.refuse(letter(refusal, message, 0, value).shortened());
            return;
        } catch (MessageOutcomes.TooManyRecords e) {
            outcomes.refuse(letter(tooManyRecords(), message, 0, value).shortened());
            return;
        }
        held.reportTo(outcomes);
    }

    /** The refusal of a whole message that has more than {@link Limits#MESSAGE_RECORDS}. */
    public static Refusal tooManyRecords() {
        return Reason.TOO_LARGE.because("the message has more than " + Limits.MESSAGE_RECORDS
                + " records, so none of them is read; send them in several messages");
    }

    /** Reports the outcomes of a whole message, which is text by now. A {@link Refusal} that it throws takes the place of all of them. */
    protected void decodeText(Message message, byte[] bytes, Outcomes<T> outcomes) {
        int from = skipSpace(bytes, hasByteOrderMark(bytes) ? 3 : 0, bytes.length);
        int to = trimEnd(bytes, from, bytes.length);
        if (from < to && bytes[from] == '[') {
            decodeArray(message, bytes, from, to, outcomes);
            return;
        }
        Element element = new Element(message, bytes, from, to, 0, false);
        try {
            checkNotEmpty(from, to);
            decodeElement(element, outcomes);
        } catch (Refusal refusal) {
            outcomes.refuse(letter(refusal, message, 0, element.payload()));
        }
    }

    /**
     * Reports an outcome for each record in the element, or else throws a {@link Refusal} before it reports any.
     *
     * @return the number of records: the rows of a change, the readings of a gateway, or else 1
     */
    protected abstract int decodeElement(Element element, Outcomes<T> outcomes);

    /** The key of a tombstone as text, which it is not as sent if it is framed. */
    protected final byte @Nullable [] keyAsText(Message tombstone) {
        return framing.key(tombstone);
    }

    /** Reports a tombstone or an empty array. */
    protected void skipEmpty(Message message, Outcomes<T> outcomes) {
        outcomes.skip(message.position(0));
    }

    /** Splits by brackets and quotes alone, so that an element which no parser accepts costs only itself. */
    private void decodeArray(Message message, byte[] bytes, int from, int to, Outcomes<T> outcomes) {
        if (skipSpace(bytes, from + 1, to) == to - 1 && bytes[to - 1] == ']') {
            skipEmpty(message, outcomes);
            return;
        }
        int index = 0;
        int delimiter = from;
        while (delimiter < to && bytes[delimiter] != ']') {
            int start = skipSpace(bytes, delimiter + 1, to);
            delimiter = nextDelimiter(bytes, start, to);
            int end = trimEnd(bytes, start, delimiter);
            try {
                if (delimiter == to) {
                    throw Reason.MALFORMED.because("the array is cut off, or a bracket or a quote is not closed");
                }
                checkNotEmpty(start, end);
                index += decodeElement(new Element(message, bytes, start, end, index, true), outcomes);
            } catch (Refusal refusal) {
                outcomes.refuse(letter(refusal, message, index++, Arrays.copyOfRange(bytes, start, end)));
            }
        }
        if (delimiter + 1 < to) {
            outcomes.refuse(letter(
                    Reason.MALFORMED.because("more follows the array"),
                    message,
                    index,
                    Arrays.copyOfRange(bytes, delimiter + 1, to)));
        }
    }

    private DeadLetter letter(Refusal refusal, Message message, int index, byte[] payload) {
        return keepsRefused ? refusal.letter(message, index, payload) : refusal.letterWithoutContent(message, index);
    }

    /** The index of the comma or bracket that ends an element, or {@code to} if there is none. */
    private static int nextDelimiter(byte[] bytes, int from, int to) {
        int depth = 0;
        for (int at = from; at < to; at++) {
            byte b = bytes[at];
            if (b == '"') {
                at++;
                while (at < to && bytes[at] != '"') {
                    at += bytes[at] == '\\' ? 2 : 1;
                }
            } else if (b == '{' || b == '[') {
                depth++;
            } else if (depth == 0 && (b == ',' || b == ']')) {
                return at;
            } else if (depth > 0 && (b == '}' || b == ']')) {
                depth--;
            }
        }
        return to;
    }

    private static void checkNotEmpty(int from, int to) {
        if (from == to) {
            throw Reason.MALFORMED.because("the record is empty");
        }
    }

    private static void checkSize(String subject, byte @Nullable [] bytes) {
        if (bytes != null && bytes.length > Limits.RECORD_BYTES) {
            throw Reason.TOO_LARGE.because(subject + " is longer than " + Limits.RECORD_BYTES + " bytes");
        }
    }

    private static boolean hasByteOrderMark(byte[] bytes) {
        return bytes.length >= 3 && bytes[0] == (byte) 0xEF && bytes[1] == (byte) 0xBB && bytes[2] == (byte) 0xBF;
    }

    private static int skipSpace(byte[] bytes, int from, int to) {
        int at = from;
        while (at < to && isSpace(bytes[at])) {
            at++;
        }
        return at;
    }

    private static int trimEnd(byte[] bytes, int from, int to) {
        int end = to;
        while (end > from && isSpace(bytes[end - 1])) {
            end--;
        }
        return end;
    }

    private static boolean isSpace(byte b) {
        return b == ' ' || b == '\n' || b == '\r' || b == '\t';
    }
}
