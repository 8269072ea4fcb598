package io.lowwater.sensors.decode;

/** Reads the value of a JSON number without an exponent, which {@link JsonScanner#decimalEnd} has passed. */
final class PlainNumbers {
    /** Stands for a number that has a fraction, or more than {@link #LONG_DIGITS} characters. */
    static final long NOT_WHOLE = Long.MIN_VALUE;

    /** The most digits that always fit a long. */
    static final int LONG_DIGITS = 18;

    /** So many digits and each of {@link #POWERS_OF_10} are exact doubles, so their quotient is rounded correctly. */
    private static final int EXACT_DIGITS = 15;

    private static final double[] POWERS_OF_10 = {
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15
    };

    private PlainNumbers() {}

    /** The whole number, or {@link #NOT_WHOLE}. */
    static long whole(byte[] bytes, int from, int to) {
        if (to - from > LONG_DIGITS) {
            return NOT_WHOLE;
        }
        long digits = 0;
        for (int at = from; at < to; at++) {
            if (bytes[at] == '.') {
                return NOT_WHOLE;
            } else if (bytes[at] != '-') {
                digits = digits * 10 + (bytes[at] - '0');
            }
        }
        return bytes[from] == '-' ? -digits : digits;
    }

    /** The nearest double, which is never negative zero, or NaN if the number has more than {@link #EXACT_DIGITS} characters. */
    static double decimal(byte[] bytes, int from, int to) {
        if (to - from > EXACT_DIGITS) {
            return Double.NaN;
        }
        long digits = 0;
        int scale = 0;
        for (int at = from; at < to; at++) {
            if (bytes[at] == '.') {
                scale = to - at - 1;
            } else if (bytes[at] != '-') {
                digits = digits * 10 + (bytes[at] - '0');
            }
        }
        return (double) (bytes[from] == '-' ? -digits : digits) / POWERS_OF_10[scale];
    }
}
