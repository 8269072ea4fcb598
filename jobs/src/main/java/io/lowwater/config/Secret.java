package io.lowwater.config;

import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;

/** Text that must not reach a log or a message by accident. */
public record Secret(String reveal) implements Serializable {
    @Override
    public String toString() {
        return "(hidden)";
    }

    /** The first line of the file, which the setting or the flag has named. */
    public static Secret inFile(Path file, String namedBy) {
        try {
            return new Secret(Files.readString(file).lines().findFirst().orElse(""));
        } catch (IOException e) {
            throw new SettingsException(namedBy + " names " + file + ", which cannot be read");
        }
    }
}
