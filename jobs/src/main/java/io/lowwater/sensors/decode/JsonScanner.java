package io.lowwater.sensors.decode;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HexFormat;

/**
 * Passes over JSON in UTF-8 without building anything. Each method takes the index where something starts, and returns the index after it or
 * {@link #NO_MATCH}. What it passes, the JSON parser accepts too. It leaves a little to the parser, such as {@code NaN}.
 */
final class JsonScanner {
    static final int NO_MATCH = -1;

    private static final long TRUE = SwarBytes.at("true".getBytes(UTF_8), 0);
    private static final long FALSE = SwarBytes.at("false".getBytes(UTF_8), 0);
    private static final long NULL = SwarBytes.at("null".getBytes(UTF_8), 0);

    private JsonScanner() {}

    /** Passes any value in which at most so many objects and arrays lie within one another. */
    static int valueEnd(byte[] bytes, int from, int to, int nesting) {
        if (from >= to) {
            return NO_MATCH;
        }
        return switch (bytes[from]) {
            case '"' -> stringEnd(bytes, from, to);
            case '{' -> containerEnd(bytes, from, to, '}', nesting);
            case '[' -> containerEnd(bytes, from, to, ']', nesting);
            case 't' -> wordEnd(bytes, from, to, TRUE, 4);
            case 'f' -> wordEnd(bytes, from, to, FALSE, 5);
            case 'n' -> wordEnd(bytes, from, to, NULL, 4);
            default -> numberEnd(bytes, from, to);
        };
    }

    /** Passes a string with both its quotes. */
    static int stringEnd(byte[] bytes, int from, int to) {
        if (from >= to || bytes[from] != '"') {
            return NO_MATCH;
        }
        int at = unescapedEnd(bytes, from + 1, to);
        while (at < to && bytes[at] == '\\') {
            int next = escapeEnd(bytes, at, to);
            if (next == NO_MATCH) {
                return NO_MATCH;
            }
            at = unescapedEnd(bytes, next, to);
        }
        return at < to && bytes[at] == '"' ? at + 1 : NO_MATCH;
    }

    /** Passes a string's text up to a quote, a backslash, a control character or bytes that are not UTF-8. It always matches. */
    static int unescapedEnd(byte[] bytes, int from, int to) {
        int at = asciiEnd(bytes, from, to);
        while (at < to && bytes[at] < 0) {
            int next = characterEnd(bytes, at, to);
            if (next == NO_MATCH) {
                break;
            }
            at = asciiEnd(bytes, next, to);
        }
        return at;
    }

    /** Like {@link #unescapedEnd}, but it also stops at a character beyond ASCII. */
    static int asciiEnd(byte[] bytes, int from, int to) {
        int at = from;
        int plain;
        do {
            plain = SwarBytes.plainBytes(SwarBytes.at(bytes, at));
            at += plain;
        } while (plain == Long.BYTES && at < to);
        return Math.min(at, to);
    }

    /** Passes a number up to its exponent. */
    static int decimalEnd(byte[] bytes, int from, int to) {
        int first = bytes[from] == '-' ? from + 1 : from;
        int at = first < to && bytes[first] == '0' ? first + 1 : digitsEnd(bytes, first, to);
        return at != NO_MATCH && at < to && bytes[at] == '.' ? digitsEnd(bytes, at + 1, to) : at;
    }

    static int numberEnd(byte[] bytes, int from, int to) {
        int at = decimalEnd(bytes, from, to);
        if (at == NO_MATCH || at + 1 >= to || (bytes[at] != 'e' && bytes[at] != 'E')) {
            return at;
        }
        return digitsEnd(bytes, bytes[at + 1] == '+' || bytes[at + 1] == '-' ? at + 2 : at + 1, to);
    }

    /** Passes any white space. It always matches. */
    static int spaceEnd(byte[] bytes, int from, int to) {
        int at = from;
        while (at < to
                && bytes[at] <= ' '
                && (bytes[at] == ' ' || bytes[at] == '\n' || bytes[at] == '\r' || bytes[at] == '\t')) {
            at++;
        }
        return at;
    }

    /** Passes a member's key and its colon, with the white space around that. */
    static int keyEnd(byte[] bytes, int from, int to) {
        int end = stringEnd(bytes, from, to);
        int colon = end == NO_MATCH ? to : spaceEnd(bytes, end, to);
        return colon < to && bytes[colon] == ':' ? spaceEnd(bytes, colon + 1, to) : NO_MATCH;
    }

    private static int containerEnd(byte[] bytes, int from, int to, char closing, int nesting) {
        if (nesting == 0) {
            return NO_MATCH;
        }
        int at = spaceEnd(bytes, from + 1, to);
        if (at < to && bytes[at] == closing) {
            return at + 1;
        }
        while (true) {
            int value = closing == '}' ? keyEnd(bytes, at, to) : at;
            int end = value == NO_MATCH ? NO_MATCH : valueEnd(bytes, value, to, nesting - 1);
            at = end == NO_MATCH ? to : spaceEnd(bytes, end, to);
            if (at == to || bytes[at] != ',') {
                return at < to && bytes[at] == closing ? at + 1 : NO_MATCH;
            }
            at = spaceEnd(bytes, at + 1, to);
        }
    }

    private static int wordEnd(byte[] bytes, int from, int to, long word, int length) {
        return from + length <= to && SwarBytes.first(SwarBytes.at(bytes, from), length) == word
                ? from + length
                : NO_MATCH;
    }

    private static int escapeEnd(byte[] bytes, int from, int to) {
        if (from + 6 <= to && bytes[from + 1] == 'u') {
            for (int at = from + 2; at < from + 6; at++) {
                if (!HexFormat.isHexDigit(bytes[at])) {
                    return NO_MATCH;
                }
            }
            return from + 6;
        }
        return from + 2 <= to && "\"\\/bfnrt".indexOf(bytes[from + 1]) >= 0 ? from + 2 : NO_MATCH;
    }

    /** Passes one character beyond ASCII. UTF-8 allows only its shortest form, and no surrogate. */
    private static int characterEnd(byte[] bytes, int from, int to) {
        int lead = bytes[from] & 0xFF;
        int length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
        if (lead < 0xC2 || lead > 0xF4 || from + length > to) {
            return NO_MATCH;
        }
        int codePoint = lead & (0x7F >> length);
        for (int at = from + 1; at < from + length; at++) {
            if ((bytes[at] & 0xC0) != 0x80) {
                return NO_MATCH;
            }
            codePoint = (codePoint << 6) | (bytes[at] & 0x3F);
        }
        boolean valid = length == 4
                ? Character.isSupplementaryCodePoint(codePoint)
                : length == 2 || (codePoint >= 0x800 && !Character.isSurrogate((char) codePoint));
        return valid ? from + length : NO_MATCH;
    }

    private static int digitsEnd(byte[] bytes, int from, int to) {
        int at = from;
        int digits;
        do {
            digits = SwarBytes.digits(SwarBytes.at(bytes, at));
            at += digits;
        } while (digits == Long.BYTES && at < to);
        return at == from || at > to ? NO_MATCH : at;
    }
}
