package io.lowwater.ingest;

import io.lowwater.ingest.Decoder.Outcomes;
import io.lowwater.ingest.Refusal.Reason;
import java.util.Arrays;

/**
 * Cuts a message into its records. An array is cut by its brackets and quotes alone, so that a record which no parser
 * accepts costs only itself.
 */
final class Batch {
    private Batch() {}

    /** Decodes what stands alone in a message, or is one element of its array. */
    interface Element<T> {
        /**
         * Reports an outcome for each record between the two places, or else throws a {@link Refusal} before any.
         *
         * @param index the first record's index
         * @return the number of records, at least 1
         */
        int decode(Message message, byte[] bytes, int from, int to, int index, Outcomes<T> outcomes);
    }

    static <T> void decode(Message message, Element<T> element, Outcomes<T> outcomes) {
        byte[] bytes = message.value();
        if (bytes == null) {
            outcomes.skip(message.position(0));
            return;
        }
        int from = Texts.skipSpace(bytes, hasByteOrderMark(bytes) ? 3 : 0, bytes.length);
        int to = Texts.trimEnd(bytes, from, bytes.length);
        if (from < to && bytes[from] == '[') {
            array(message, bytes, from, to, element, outcomes);
            return;
        }
        try {
            checkSize(from, to);
            element.decode(message, bytes, from, to, 0, outcomes);
        } catch (Refusal refusal) {
            outcomes.refuse(refusal.letter(message, 0, bytes));
        }
    }

    /** Whether only white space and a byte order mark come before the place, and so no array's bracket. */
    static boolean isFirst(byte[] bytes, int at) {
        return at == Texts.skipSpace(bytes, hasByteOrderMark(bytes) ? 3 : 0, bytes.length);
    }

    private static <T> void array(
            Message message, byte[] bytes, int from, int to, Element<T> element, Outcomes<T> outcomes) {
        if (Texts.skipSpace(bytes, from + 1, to) == to - 1 && bytes[to - 1] == ']') {
            outcomes.skip(message.position(0));
            return;
        }
        int index = 0;
        int mark = from;
        while (mark < to && bytes[mark] != ']') {
            int start = Texts.skipSpace(bytes, mark + 1, to);
            mark = nextMark(bytes, start, to);
            int end = Texts.trimEnd(bytes, start, mark);
            try {
                if (mark == to) {
                    throw Reason.MALFORMED.because("the array is cut off, or a bracket or a quote is not closed");
                }
                checkSize(start, end);
                index += element.decode(message, bytes, start, end, index, outcomes);
            } catch (Refusal refusal) {
                outcomes.refuse(refusal.letter(message, index++, Arrays.copyOfRange(bytes, start, end)));
            }
        }
        if (mark + 1 < to) {
            outcomes.refuse(Reason.MALFORMED
                    .because("more follows the array")
                    .letter(message, index, Arrays.copyOfRange(bytes, mark + 1, to)));
        }
    }

    /** The place of the comma or bracket that ends an element, or {@code to}. */
    private static int nextMark(byte[] bytes, int from, int to) {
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

    private static void checkSize(int from, int to) {
        if (from == to) {
            throw Reason.MALFORMED.because("the record is empty");
        }
        if (to - from > Limits.RECORD_BYTES) {
            throw Reason.TOO_LARGE.because("the record is longer than " + Limits.RECORD_BYTES + " bytes");
        }
    }

    private static boolean hasByteOrderMark(byte[] bytes) {
        return bytes.length >= 3 && bytes[0] == (byte) 0xEF && bytes[1] == (byte) 0xBB && bytes[2] == (byte) 0xBF;
    }
}
