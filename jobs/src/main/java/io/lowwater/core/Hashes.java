package io.lowwater.core;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/** Hashes that are stored, and so must be the same in every release. */
public final class Hashes {
    private Hashes() {}

    public static String hex(String text) {
        return HexFormat.of().formatHex(sha256(text.getBytes(UTF_8)));
    }

    /** A number from 0 up to, but not including, 2 to the 61st. */
    public static long of61Bits(String text) {
        return ByteBuffer.wrap(sha256(text.getBytes(UTF_8))).getLong() >>> 3;
    }

    public static byte[] sha256(byte[] bytes) {
        try {
            return MessageDigest.getInstance("SHA-256").digest(bytes);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}
