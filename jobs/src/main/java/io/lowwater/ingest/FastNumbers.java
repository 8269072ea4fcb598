package io.lowwater.ingest;

/** Reads the usual numbers straight from a document's bytes, and leaves all others to {@link Numbers}. */
final class FastNumbers {
    static final long UNUSUAL = -1;

    private static final int WHOLE_DIGITS = 18;

    /** Up to here both the digits and the power of ten are exact doubles, so their quotient rounds correctly. */
    private static final int EXACT_DIGITS = 15;

    private static final double[] POWERS = {
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15
    };

    private FastNumbers() {}

    /** The node's value if it is nothing but digits, or else {@link #UNUSUAL}. */
    static long whole(Json json, int node) {
        byte[] bytes = json.bytes();
        return bytes == null ? UNUSUAL : whole(bytes, json.start(node), json.end(node));
    }

    static long whole(byte[] bytes, int from, int to) {
        if (from == to || to - from > WHOLE_DIGITS) {
            return UNUSUAL;
        }
        long value = 0;
        for (int at = from; at < to; at++) {
            int digit = bytes[at] - '0';
            if (digit < 0 || digit > 9) {
                return UNUSUAL;
            }
            value = value * 10 + digit;
        }
        return value;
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
        boolean negative = bytes[from] == '-';
        long digits = 0;
        int scale = 0;
        for (int at = negative ? from + 1 : from; at < to; at++) {
            if (bytes[at] == '.') {
                scale = to - at - 1;
            } else {
                digits = digits * 10 + (bytes[at] - '0');
            }
        }
        return (double) (negative ? -digits : digits) / POWERS[scale];
    }
}
