package io.lowwater.format;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;

/** Damages sound messages at random, and checks what a decoder makes of them. */
public final class Damage {
    private static final List<String> PIECES = List.of(
            "\"",
            "{",
            "}",
            "[",
            "]",
            ",",
            ":",
            "\\",
            " ",
            "\0",
            "\377",
            "-",
            ".",
            "0",
            "9999999999999999999",
            "e999",
            "null",
            "true",
            "NaN",
            "\\u0000",
            "\\ud800",
            "{}",
            "[]",
            "\"\"",
            "\n");

    private static final Pattern UNSTORABLE = Pattern.compile("[\\p{Cc}\\p{Cs}]");

    private Damage() {}

    /** Asserts that the message had an outcome, and that PostgreSQL could store its dead letters. Returns its records. */
    public static <T> List<T> check(Decoding<T> outcomes) {
        assertThat(outcomes.records.size() + outcomes.letters.size() + outcomes.skipped)
                .isPositive();
        outcomes.letters.forEach(letter -> assertThat(letter.detail()).doesNotContainPattern(UNSTORABLE));
        return outcomes.records;
    }

    public static byte[] damage(String sound, Random random) {
        StringBuilder text = new StringBuilder(sound.replace('\'', '"'));
        for (int edits = 1 + random.nextInt(3); edits > 0; edits--) {
            int at = random.nextInt(text.length() + 1);
            text.replace(
                    at,
                    at + random.nextInt(3),
                    random.nextInt(4) == 0 ? "" : PIECES.get(random.nextInt(PIECES.size())));
        }
        return text.toString().getBytes(ISO_8859_1);
    }
}
