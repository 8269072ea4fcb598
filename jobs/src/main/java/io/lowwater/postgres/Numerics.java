package io.lowwater.postgres;

import java.math.BigDecimal;
import java.nio.ByteBuffer;

/** PostgreSQL's binary {@code numeric}. The driver's encoder divides big integers, which the usual amount can do without. */
final class Numerics {
    private static final int BASE = 10_000;

    private static final int USUAL_DIGITS = 12;
    private static final int[] TO_FOUR_PLACES = {10_000, 1000, 100, 10, 1};
    private static final short NEGATIVE = 0x4000;

    private Numerics() {}

    /** Writes the length and the value, if it has at most 12 digits and 4 places. The server strips zeros at either end. */
    static boolean putUsual(BigDecimal value, ByteBuffer out) {
        int scale = value.scale();
        if (scale < 0 || scale >= TO_FOUR_PLACES.length || value.precision() > USUAL_DIGITS) {
            return false;
        }
        long units = Math.abs(value.scaleByPowerOfTen(scale).longValue()) * TO_FOUR_PLACES[scale];
        long digits = 0;
        for (int shift = 0; shift < Long.SIZE; shift += Short.SIZE) {
            digits |= (units % BASE) << shift;
            units /= BASE;
        }
        // Four digits of base 10,000, of which the first has the weight 2.
        out.putInt(2 * Long.BYTES).putShort((short) 4).putShort((short) 2);
        out.putShort(value.signum() < 0 ? NEGATIVE : 0).putShort((short) scale).putLong(digits);
        return true;
    }
}
