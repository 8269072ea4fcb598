package io.lowwater.cli.stack;

import io.lowwater.LowwaterException;
import io.lowwater.cli.support.Executables;
import io.lowwater.core.Pause;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/**
 * A server that cannot outlive this program. A small shell stands between them, and signals the server once its input
 * ends: on {@link #close}, and also when this program is killed.
 */
public final class ChildProcess implements AutoCloseable {
    private static final String SUPERVISOR = """
            signal=$1; pid_file=$2; shift 2
            exec 3<&0
            "$@" </dev/null 3<&- &
            child=$!
            echo "$child" >"$pid_file"
            (read -r _ <&3; kill -s "$signal" "$child") 2>/dev/null &
            watcher=$!
            wait "$child"
            status=$?
            kill "$watcher" 2>/dev/null
            rm -f "$pid_file"
            exit "$status"
            """;
    /** With less free than one segment of PostgreSQL's write-ahead log, a server that stops has likely run out of room, and cannot log that. */
    private static final long LEAST_FREE_BYTES = 16 << 20;

    private static final Duration START_LIMIT = Duration.ofMinutes(3);
    private static final Duration STOP_LIMIT = Duration.ofSeconds(20);

    private final String name;
    private final Path log;
    private final Path pidFile;
    private final Process supervisor;

    /** Starts the command. Its output goes to {@code NAME.log} in the folder, and the signal ends it. */
    public ChildProcess(String name, Path folder, String signal, List<String> command, Map<String, String> variables) {
        this.name = name;
        log = folder.resolve(name + ".log");
        pidFile = folder.resolve(name + ".pid");
        List<String> line = new ArrayList<>();
        // In a session of its own, the server is spared the terminal's Ctrl-C and stops in its turn.
        Executables.onPath("setsid").ifPresent(setsid -> line.add(setsid.toString()));
        line.addAll(List.of("/bin/sh", "-c", SUPERVISOR, "lowwater-" + name, signal, pidFile.toString()));
        line.addAll(command);
        ProcessBuilder builder = new ProcessBuilder(line)
                .directory(new File("/"))
                .redirectErrorStream(true)
                .redirectOutput(Redirect.appendTo(log.toFile()));
        builder.environment().keySet().removeIf(key -> key.matches("PG[A-Z_]+|CLASSPATH|LOWWATER_.*"));
        builder.environment().putAll(variables);
        try {
            Files.createDirectories(folder);
            supervisor = builder.start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static String java() {
        return Path.of(System.getProperty("java.home"), "bin", "java").toString();
    }

    /** Waits for the condition, and fails if the process ends first. */
    public void awaitReady(BooleanSupplier ready) {
        long deadline = System.nanoTime() + START_LIMIT.toNanos();
        while (!ready.getAsBoolean()) {
            if (waitFor(Duration.ofMillis(50)) || System.nanoTime() - deadline > 0) {
                throw failure("did not start");
            }
        }
    }

    /** Waits for a command that is meant to end. */
    public void awaitSuccess() {
        if (!waitFor(START_LIMIT) || supervisor.exitValue() != 0) {
            throw failure("failed");
        }
    }

    public void checkAlive() {
        if (!supervisor.isAlive()) {
            throw failure("has stopped");
        }
    }

    /** The server's own process. */
    public Optional<ProcessHandle> handle() {
        return handle(pidFile);
    }

    private static Optional<ProcessHandle> handle(Path pidFile) {
        try {
            return ProcessHandle.of(Long.parseLong(Files.readString(pidFile).strip()));
        } catch (IOException | NumberFormatException e) {
            return Optional.empty();
        }
    }

    /** Ends the server and its children at once, as a crash would. */
    public void kill() {
        List<ProcessHandle> all = supervisor.descendants().toList();
        all.forEach(ProcessHandle::destroyForcibly);
        waitFor(STOP_LIMIT);
    }

    @Override
    public void close() {
        try {
            supervisor.getOutputStream().close();
        } catch (IOException e) {
            kill();
        }
        if (!waitFor(STOP_LIMIT)) {
            kill();
        }
    }

    /** Waits for a killed program's server, which may still be stopping, and so holding its files and its port. */
    static void awaitPredecessor(String name, Path folder) {
        Path pidFile = folder.resolve(name + ".pid");
        long deadline = System.nanoTime() + STOP_LIMIT.toNanos();
        while (System.nanoTime() - deadline < 0
                && handle(pidFile)
                        .flatMap(ProcessHandle::parent)
                        .flatMap(parent -> parent.info().commandLine())
                        .filter(line -> line.contains("lowwater-" + name))
                        .isPresent()) {
            Pause.of(Duration.ofMillis(50));
        }
    }

    private boolean waitFor(Duration time) {
        try {
            return supervisor.waitFor(time.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            throw Pause.interrupted(e);
        }
    }

    private LowwaterException failure(String what) {
        File folder = log.toAbsolutePath().resolveSibling(".").toFile();
        if (folder.exists() && folder.getUsableSpace() < LEAST_FREE_BYTES) {
            return new LowwaterException("the local " + name + " " + what + ", and the disk of " + log
                    + " is full; make room there, and start again");
        }
        String cause;
        try (Stream<String> lines = Files.lines(log, StandardCharsets.ISO_8859_1)) {
            cause = lines.filter(line -> line.matches("(?i).*(fatal|error|exception|denied|not found).*"))
                    .filter(line -> !line.startsWith("\t"))
                    .reduce((earlier, later) -> later)
                    .orElse("no error in its log");
        } catch (IOException e) {
            cause = "no log";
        }
        return new LowwaterException("the local " + name + " " + what + " (" + cause.strip() + "); see " + log);
    }
}
