package io.lowwater.sensors.decode;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.stream.IntStream;

/**
 * Looks at text eight bytes at a time ("SIMD within a register"). A word is a long with the first of its bytes lowest. In the searches, a carry or a borrow can only
 * spoil the bytes after a hit, so the first hit is right.
 */
final class SwarBytes {
    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final long ONES = 0x0101_0101_0101_0101L;
    private static final long HIGH_BITS = ONES << 7;
    private static final long EVEN_BYTES = 0x00FF_00FF_00FF_00FFL;
    private static final long EVEN_PAIRS = 0x0000_FFFF_0000_FFFFL;
    private static final int[] POWERS_OF_10 = powers(10);
    private static final int[] POWERS_OF_31 = powers(31);

    private SwarBytes() {}

    /** The word at an index, with zeros beyond the array's end. */
    static long at(byte[] bytes, int at) {
        int left = bytes.length - at;
        if (left >= Long.BYTES) {
            return (long) LONGS.get(bytes, at);
        }
        if (left > 0 && bytes.length >= Long.BYTES) {
            return (long) LONGS.get(bytes, bytes.length - Long.BYTES) >>> (Byte.SIZE * (Long.BYTES - left));
        }
        long word = 0;
        for (int i = bytes.length - 1; i >= at; i--) {
            word = (word << Byte.SIZE) | (bytes[i] & 0xFF);
        }
        return word;
    }

    /** The word's first bytes, with zeros for the rest. */
    static long first(long word, int bytes) {
        return bytes >= Long.BYTES ? word : word & ((1L << (Byte.SIZE * bytes)) - 1);
    }

    /** How many bytes come before a quote, a backslash, a control character or one beyond ASCII. */
    static int plainBytes(long word) {
        return before(((word ^ ('"' * ONES)) - ONES) | ((word ^ ('\\' * ONES)) - ONES) | (word - ' ' * ONES) | word);
    }

    /** How many digits the word starts with. */
    static int digits(long word) {
        return before((word + (0x7F - '9') * ONES) | (word - '0' * ONES));
    }

    /** The number with the word's first digits written after it. */
    static long append(long number, long word, int digits) {
        if (digits == 0) {
            return number;
        }
        long singles = (word << (Byte.SIZE * (Long.BYTES - digits))) & (0x0F * ONES);
        long pairs = (singles * 10 + (singles >>> 8)) & EVEN_BYTES;
        long fours = (pairs * 100 + (pairs >>> 16)) & EVEN_PAIRS;
        return number * POWERS_OF_10[digits] + ((fours * 10_000 + (fours >>> 32)) & 0xFFFF_FFFFL);
    }

    /** Goes on with {@link String#hashCode} over the word's first bytes, which are ASCII. */
    static int hash(int hash, long word, int bytes) {
        long singles = word << (Byte.SIZE * (Long.BYTES - bytes));
        long pairs = (singles & EVEN_BYTES) * 31 + ((singles >>> 8) & EVEN_BYTES);
        long fours = (pairs & EVEN_PAIRS) * (31 * 31) + ((pairs >>> 16) & EVEN_PAIRS);
        return hash * POWERS_OF_31[bytes] + (int) fours * POWERS_OF_31[4] + (int) (fours >>> 32);
    }

    private static int[] powers(int base) {
        return IntStream.iterate(1, power -> base * power).limit(Long.BYTES + 1).toArray();
    }

    private static int before(long hits) {
        return Long.numberOfTrailingZeros(hits & HIGH_BITS) >>> 3;
    }
}
