package io.lowwater.ingest;

import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/** Reads the usual numbers straight from a document's bytes, and leaves all others to {@link Numbers}. */
final class FastNumbers {
    static final long UNUSUAL = -1;

    static final int WHOLE_DIGITS = 18;

    /** Up to here both the digits and the power of ten are exact doubles, so their quotient rounds correctly. */
    private static final int EXACT_DIGITS = 15;

    private static final double[] POWERS = {
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15
    };

    private FastNumbers() {}

    /** The node's value if it is nothing but digits, or else {@link #UNUSUAL}. */
    static long whole(Json json, int node) {
        byte[] bytes = json.bytes();
        int from = json.start(node);
        int to = json.end(node);
        if (bytes == null || from == to || to - from > WHOLE_DIGITS) {
            return UNUSUAL;
        }
        long value = 0;
        for (int at = from; at < to; at += Long.BYTES) {
            long word = Words.at(bytes, at);
            int digits = Math.min(to - at, Long.BYTES);
            if (Words.digits(word) < digits) {
                return UNUSUAL;
            }
            value = Words.append(value, word, digits);
        }
        return value;
    }

    /** The node's value if it is a short JSON number, or else null. */
    static @Nullable BigDecimal decimal(Json json, int node) {
        byte[] bytes = json.bytes();
        int from = json.start(node);
        int to = json.end(node);
        if (bytes == null || json.type(node) != Json.Type.NUMBER || to - from > WHOLE_DIGITS) {
            return null;
        }
        return BigDecimal.valueOf(unscaled(bytes, from, to), scale(bytes, from, to));
    }

    /** The node's value if it is a short JSON number, or else NaN. */
    static double reading(Json json, int node) {
        byte[] bytes = json.bytes();
        boolean number = json.type(node) == Json.Type.NUMBER;
        return bytes == null || !number ? Double.NaN : reading(bytes, json.start(node), json.end(node));
    }

    /** The same for a number that {@link FastJson} has accepted. */
    static double reading(byte[] bytes, int from, int to) {
        if (to - from > EXACT_DIGITS) {
            return Double.NaN;
        }
        return scaled(unscaled(bytes, from, to), scale(bytes, from, to));
    }

    /** Takes at most 15 digits. */
    static double scaled(long unscaled, int scale) {
        return (double) unscaled / POWERS[scale];
    }

    private static long unscaled(byte[] bytes, int from, int to) {
        long digits = 0;
        for (int at = from; at < to; at++) {
            // The sign and the point come before the digits in ASCII.
            digits = bytes[at] < '0' ? digits : digits * 10 + (bytes[at] - '0');
        }
        return bytes[from] == '-' ? -digits : digits;
    }

    private static int scale(byte[] bytes, int from, int to) {
        for (int at = to - 1; at > from; at--) {
            if (bytes[at] == '.') {
                return to - at - 1;
            }
        }
        return 0;
    }
}
