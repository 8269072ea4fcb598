package io.lowwater.cli.stack;

import io.lowwater.LowwaterException;
import io.lowwater.cli.support.Executables;
import io.lowwater.cli.support.Folders;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.compress.compressors.xz.XZCompressorInputStream;
import org.jspecify.annotations.Nullable;

/**
 * A folder with {@code postgres} and {@code initdb}: the machine's own, or else embedded ones, unpacked until closed.
 * The system property {@code lowwater.postgres} names another folder, or {@code embedded}.
 */
public record PostgresBinaries(
        Path bin, int major, @Nullable Path unpacked) implements AutoCloseable {
    private static final int OLDEST = 14;
    private static final Pattern VERSION = Pattern.compile("\\(PostgreSQL\\) (\\d+)");

    /** The newest binaries, or those of the major version that made the folder's database. */
    public static PostgresBinaries find(Path folder) throws IOException {
        Path made = folder.resolve("data/PG_VERSION");
        int needed =
                Files.exists(made) ? Integer.parseInt(Files.readString(made).strip()) : 0;
        Optional<PostgresBinaries> installed = candidates().stream()
                .filter(bin -> Files.isExecutable(bin.resolve("initdb")))
                .map(bin -> new PostgresBinaries(bin, major(bin), null))
                .filter(found -> needed == 0 ? found.major >= OLDEST : found.major == needed)
                .max(Comparator.comparingInt(PostgresBinaries::major));
        if (installed.isPresent()) {
            return installed.get();
        }
        PostgresBinaries embedded = unpack();
        if (embedded.major < OLDEST || (needed != 0 && embedded.major != needed)) {
            embedded.close();
            throw new LowwaterException(
                    "the local stack needs PostgreSQL " + (needed == 0 ? OLDEST + " or later" : needed)
                            + "; install it, and if need be name its folder in LOWWATER_JAVA_OPTS=-Dlowwater.postgres=FOLDER");
        }
        return embedded;
    }

    @Override
    public void close() throws IOException {
        if (unpacked != null) {
            Folders.delete(unpacked);
        }
    }

    private static List<Path> candidates() throws IOException {
        String named = System.getProperty("lowwater.postgres", "");
        if (!named.isEmpty()) {
            return named.equals("embedded") ? List.of() : List.of(Path.of(named).toAbsolutePath());
        }
        List<Path> folders = new ArrayList<>();
        Executables.onPath("postgres").ifPresent(program -> folders.add(program.getParent()));
        for (String parent : List.of("/usr/lib/postgresql", "/usr", "/opt/homebrew/opt", "/usr/local/opt")) {
            Folders.list(Path.of(parent)).stream()
                    .filter(home -> home.toString().matches(".*(postgresql|pgsql).*"))
                    .forEach(home -> folders.add(home.resolve("bin")));
        }
        return folders;
    }

    /** The program's major version, or 0 if it does not run here. */
    private static int major(Path bin) {
        try (InputStream out = new ProcessBuilder(bin.resolve("postgres").toString(), "--version")
                .start()
                .getInputStream()) {
            Matcher version = VERSION.matcher(new String(out.readAllBytes(), StandardCharsets.UTF_8));
            return version.find() ? Integer.parseInt(version.group(1)) : 0;
        } catch (IOException e) {
            return 0;
        }
    }

    /** Unpacks into a folder that others can read, since under root the server runs as the user nobody. */
    private static PostgresBinaries unpack() throws IOException {
        InputStream archive = Stream.of("linux-x86_64", "linux-arm_64", "darwin-x86_64")
                .map(platform -> PostgresBinaries.class.getResourceAsStream("/postgres-" + platform + ".txz"))
                .filter(Objects::nonNull)
                .findFirst()
                .orElseThrow(
                        () -> new LowwaterException("this build holds no PostgreSQL; install version 14 or later"));
        Path home = Files.createTempDirectory("lowwater-postgres");
        try (TarArchiveInputStream tar =
                new TarArchiveInputStream(new XZCompressorInputStream(new BufferedInputStream(archive)))) {
            for (TarArchiveEntry entry = tar.getNextEntry(); entry != null; entry = tar.getNextEntry()) {
                Path path = entry.resolveIn(home);
                Files.createDirectories(entry.isDirectory() ? path : path.getParent());
                if (entry.isSymbolicLink()) {
                    Files.createSymbolicLink(path, Path.of(entry.getLinkName()));
                } else if (entry.isFile()) {
                    Files.copy(tar, path);
                }
            }
        }
        try (Stream<Path> all = Files.walk(home)) {
            for (Path path : all.filter(one -> !Files.isSymbolicLink(one)).toList()) {
                Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwxr-xr-x"));
            }
        }
        return new PostgresBinaries(home.resolve("bin"), major(home.resolve("bin")), home);
    }
}
