package io.lowwater.ingest;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.jspecify.annotations.Nullable;

/** Gives a short id that came lately the same string again, which knows its hash code. An instance serves one thread. */
public final class IdCache {
    private static final int SLOT_BITS = 14;
    private static final long MIXER = 0x9E37_79B9_7F4A_7C15L;

    private final long[] keys = new long[2 << SLOT_BITS];
    private final @Nullable String[] ids = new String[1 << SLOT_BITS];

    /** The id with these bytes of UTF-8. It is not empty and holds no NUL, so zeros can pad it. */
    public String get(byte[] bytes, int from, int length) {
        if (length > 2 * Long.BYTES) {
            return new String(bytes, from, length, UTF_8);
        }
        long head = Words.first(Words.at(bytes, from), length);
        long tail = length > Long.BYTES ? Words.first(Words.at(bytes, from + Long.BYTES), length - Long.BYTES) : 0;
        int slot = (int) ((((head ^ (head >>> Integer.SIZE)) * MIXER + tail) * MIXER) >>> (Long.SIZE - SLOT_BITS));
        String id = ids[slot];
        if (id == null || keys[2 * slot] != head || keys[2 * slot + 1] != tail) {
            id = new String(bytes, from, length, UTF_8);
            ids[slot] = id;
            keys[2 * slot] = head;
            keys[2 * slot + 1] = tail;
        }
        return id;
    }
}
