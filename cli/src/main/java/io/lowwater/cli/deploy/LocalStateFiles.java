package io.lowwater.cli.deploy;

import io.lowwater.LowwaterException;
import io.lowwater.cli.support.Failures;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;

/** Saved state in a folder that this machine has mounted. */
final class LocalStateFiles implements StateFiles {
    private static final String SCHEME = "file://";

    @Override
    public Map<String, Long> find(String folder, String name) {
        Map<String, Long> found = new HashMap<>();
        if (Files.notExists(path(folder))) {
            return found;
        }
        try (Stream<Path> files = Files.walk(path(folder), FileVisitOption.FOLLOW_LINKS)) {
            for (Path file : files.filter(one -> one.endsWith(name)).toList()) {
                found.put(SCHEME + file, Files.getLastModifiedTime(file).toMillis());
            }
            return found;
        } catch (IOException | UncheckedIOException e) {
            throw failure("read the saved state in", folder, e);
        }
    }

    @Override
    public boolean exists(String file) {
        boolean exists = Files.exists(path(file));
        if (!exists && !Files.notExists(path(file))) {
            throw failure("look for", file, new AccessDeniedException(file));
        }
        return exists;
    }

    @Override
    public void create(String file) {
        try {
            if (!exists(file)) {
                Files.createDirectories(path(file).getParent());
                Files.write(path(file), new byte[0]);
            }
        } catch (IOException e) {
            throw failure("create", file, e);
        }
    }

    @Override
    public void delete(String file) {
        try {
            Files.deleteIfExists(path(file));
        } catch (IOException e) {
            throw failure("delete", file, e);
        }
    }

    private static Path path(String uri) {
        return Path.of(uri.substring(SCHEME.length()));
    }

    private static LowwaterException failure(String action, String uri, Exception e) {
        return new LowwaterException(
                "cannot " + action + " " + path(uri) + " (" + Failures.line(e) + "); check its permissions", e);
    }
}
