package io.lowwater.ingest;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.ingest.Refusal.Reason;
import java.util.Arrays;

/** Checks that text is what PostgreSQL can store and index. */
final class Texts {
    private Texts() {}

    static String utf8(byte[] bytes, int from, int to) {
        String text = new String(bytes, from, to - from, UTF_8);
        // The replacement character stands for itself only if the text encodes back to the same bytes.
        if (text.indexOf(0xFFFD) >= 0) {
            byte[] again = text.getBytes(UTF_8);
            int mismatch = Arrays.mismatch(bytes, from, to, again, 0, again.length);
            if (mismatch >= 0) {
                throw Reason.BAD_TEXT.because("not UTF-8 near byte " + (mismatch + 1) + "; send UTF-8 text");
            }
        }
        return text;
    }

    static String id(String field, String text) {
        if (text.isBlank()) {
            throw Reason.BAD_ID.because(field + " is empty");
        }
        return label(field, text);
    }

    static String label(String field, String text) {
        if (exceeds(text, Limits.ID_BYTES)) {
            throw Reason.TOO_LARGE.because(field + " is longer than " + Limits.ID_BYTES + " bytes");
        }
        return storable(field, text);
    }

    static String storable(String field, String text) {
        int i = 0;
        while (i < text.length()) {
            int c = text.codePointAt(i);
            if (c == 0 || (c >= Character.MIN_SURROGATE && c <= Character.MAX_SURROGATE)) {
                throw Reason.BAD_TEXT.because(field + " holds " + (c == 0 ? "a NUL" : "half of a surrogate pair")
                        + ", which PostgreSQL cannot store");
            }
            i += Character.charCount(c);
        }
        return text;
    }

    /** Whether the text takes more than so many bytes in UTF-8, where a char takes three at most. */
    static boolean exceeds(String text, int bytes) {
        return text.length() > bytes / 3 && text.getBytes(UTF_8).length > bytes;
    }

    static boolean isSpace(byte b) {
        return b <= ' ' && (b == ' ' || b == '\n' || b == '\r' || b == '\t');
    }

    /** The first place at or after {@code from} that holds no white space, or {@code to}. */
    static int skipSpace(byte[] bytes, int from, int to) {
        int at = from;
        while (at < to && isSpace(bytes[at])) {
            at++;
        }
        return at;
    }

    /** The end of the range without its trailing white space. */
    static int trimEnd(byte[] bytes, int from, int to) {
        int end = to;
        while (end > from && isSpace(bytes[end - 1])) {
            end--;
        }
        return end;
    }
}
