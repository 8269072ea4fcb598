package io.lowwater.cli.stack;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Ends the program once its heap is full. Java needs heap to handle a signal, so it would otherwise ignore Ctrl-C and TERM for ever.
 * The servers stop with the program, as after any crash.
 *
 * <p>{@code -XX:+ExitOnOutOfMemoryError} would also end it when one huge Kafka message does not fit. That fails only a job, and
 * {@code status} needs the servers to find the message.
 */
final class HeapWatch implements AutoCloseable {
    private static final int PROBE_BYTES = 1 << 20;
    private static final long PAUSE_MILLIS = 250;

    // These are made now, since nothing can be made once the heap is full.
    private final OutputStream err = new FileOutputStream(FileDescriptor.err);
    private final byte[] lastWords =
            "lowwater: out of memory; give Java more with LOWWATER_JAVA_OPTS=-Xmx4g\n".getBytes(UTF_8);
    private final Runtime runtime = Runtime.getRuntime();
    private final Thread thread = new Thread(this::watch, "heap watch");

    @SuppressWarnings("unused") // The write keeps the compiler from leaving the allocation out.
    private volatile byte @Nullable [] probe;

    private HeapWatch() {}

    static HeapWatch start() {
        HeapWatch watch = new HeapWatch();
        watch.loadWhatHaltingNeeds();
        watch.thread.setDaemon(true);
        watch.thread.start();
        return watch;
    }

    @Override
    public void close() {
        thread.interrupt();
    }

    /** Loading a class takes heap too. Removing a shutdown hook loads the class that halts Java. */
    private void loadWhatHaltingNeeds() {
        List.of(InterruptedException.class, OutOfMemoryError.class, IOException.class, OutputStream.class)
                .forEach(Objects::requireNonNull);
        runtime.removeShutdownHook(thread);
    }

    private void watch() {
        try {
            while (true) {
                probe = new byte[PROBE_BYTES];
                probe = null;
                Thread.sleep(PAUSE_MILLIS);
            }
        } catch (InterruptedException closed) {
            Thread.currentThread().interrupt();
        } catch (OutOfMemoryError full) {
            halt();
        }
    }

    private void halt() {
        try {
            err.write(lastWords);
        } catch (IOException nobodyListens) {
            // The exit status still tells of the failure.
        } finally {
            runtime.halt(1);
        }
    }
}
