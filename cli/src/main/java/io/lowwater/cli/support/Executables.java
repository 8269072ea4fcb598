package io.lowwater.cli.support;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds other programs. */
public final class Executables {
    private Executables() {}

    public static Optional<Path> onPath(String program) {
        return Stream.of(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator, -1))
                .map(folder -> Path.of(folder, program))
                .filter(path -> path.isAbsolute() && Files.isExecutable(path))
                .findFirst();
    }
}
