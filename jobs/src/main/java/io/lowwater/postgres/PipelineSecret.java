package io.lowwater.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.config.Secret;
import io.lowwater.core.Hashes;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Optional;
import java.util.UUID;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * A random value that only the pipeline's database holds. Whoever can read a topic, but not that value, can neither test a guess
 * against a salted hash nor read encrypted text. A release fixes both forms.
 */
public record PipelineSecret(Secret value) implements Serializable {
    private static final int NONCE_BYTES = 12;
    private static final int TAG_BITS = 128;
    private static final SecureRandom NONCES = new SecureRandom();

    public static PipelineSecret read(Connection connection) throws SQLException {
        return Sql.one(
                connection,
                "select secret from pipeline_secret",
                row -> new PipelineSecret(new Secret(row.getString(1))));
    }

    /** A secret for work that stores nothing. */
    public static PipelineSecret random() {
        return new PipelineSecret(new Secret(UUID.randomUUID().toString()));
    }

    /** The text with the salt before it, to be hashed. */
    public String salted(String text) {
        return value.reveal() + text;
    }

    /** An expression of SQL that does to the given one what {@link #salted} does. */
    public static String saltedExpression(String text) {
        return "(select secret from pipeline_secret) || " + text;
    }

    /** Encrypts the text with AES-GCM, and returns the nonce and the result in base64. */
    public String encrypt(String text) {
        byte[] nonce = new byte[NONCE_BYTES];
        NONCES.nextBytes(nonce);
        try {
            byte[] encrypted = cipher(Cipher.ENCRYPT_MODE, nonce).doFinal(text.getBytes(UTF_8));
            return Base64.getEncoder()
                    .encodeToString(ByteBuffer.allocate(NONCE_BYTES + encrypted.length)
                            .put(nonce)
                            .put(encrypted)
                            .array());
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    /** The text that {@link #encrypt} was given. It is empty if the argument is damaged, or was made with another secret. */
    public Optional<String> decrypt(String encrypted) {
        try {
            byte[] bytes = Base64.getDecoder().decode(encrypted);
            if (bytes.length < NONCE_BYTES + TAG_BITS / Byte.SIZE) {
                return Optional.empty();
            }
            Cipher cipher = cipher(Cipher.DECRYPT_MODE, bytes);
            return Optional.of(new String(cipher.doFinal(bytes, NONCE_BYTES, bytes.length - NONCE_BYTES), UTF_8));
        } catch (GeneralSecurityException | IllegalArgumentException e) {
            return Optional.empty();
        }
    }

    /** The nonce is at the start of the array. */
    private Cipher cipher(int mode, byte[] nonce) throws GeneralSecurityException {
        byte[] key = HexFormat.of().parseHex(Hashes.hex(salted(" encryption key")));
        Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
        cipher.init(mode, new SecretKeySpec(key, "AES"), new GCMParameterSpec(TAG_BITS, nonce, 0, NONCE_BYTES));
        return cipher;
    }
}
