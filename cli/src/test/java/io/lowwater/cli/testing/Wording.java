package io.lowwater.cli.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * Names a message for a check that it is absent. Such a check would pass for ever once the message had been reworded, so this fails
 * unless the product's classes still hold the words.
 */
public final class Wording {
    /** What stands for a variable where the compiler has stored a concatenation of strings. */
    private static final String VARIABLE = "\u0001";

    private static final String CLASSES = readClasses();

    private Wording() {}

    /** Returns the words, with each {@code %s} replaced by a value that the product fills in there. */
    public static String wording(String words, Object... values) {
        assertThat(CLASSES.contains(words.replace("%s", VARIABLE)))
                .as("whether the product has a message with the words \"%s\"", words)
                .isTrue();
        return words.formatted(values);
    }

    private static String readClasses() {
        StringBuilder bytes = new StringBuilder();
        for (String module : List.of("jobs", "cli")) {
            try (Stream<Path> files = Files.walk(Cli.ROOT.resolve(module + "/target/classes"))) {
                for (Path file :
                        files.filter(one -> one.toString().endsWith(".class")).toList()) {
                    bytes.append(Files.readString(file, ISO_8859_1));
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return bytes.toString();
    }
}
