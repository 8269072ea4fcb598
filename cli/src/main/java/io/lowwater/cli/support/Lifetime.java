package io.lowwater.cli.support;

import io.lowwater.LowwaterException;
import io.lowwater.core.Pause;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Closes what it owns, newest first: when it is closed itself, or when a signal ends the program. */
public final class Lifetime implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Lifetime.class);

    private final Deque<AutoCloseable> owned = new ArrayDeque<>();
    private final Thread hook = new Thread(this::closeAll, "stop");
    private boolean closed;

    /** Makes something that must be closed. */
    public interface Opener<T> {
        T open() throws Exception;
    }

    public Lifetime() {
        Runtime.getRuntime().addShutdownHook(hook);
    }

    /** Opens something to close later. A signal that comes meanwhile waits until it is open, and then closes it too. */
    public synchronized <T extends AutoCloseable> T own(Opener<T> opener) throws Exception {
        if (closed) {
            throw new LowwaterException("stopped");
        }
        T opened = opener.open();
        owned.push(opened);
        return opened;
    }

    /** After a signal this never returns, so that the failures which the stop causes are not reported. */
    @Override
    public void close() {
        closeAll();
        try {
            Runtime.getRuntime().removeShutdownHook(hook);
        } catch (IllegalStateException exiting) {
            Pause.of(Duration.ofMinutes(1));
        }
    }

    private synchronized void closeAll() {
        closed = true;
        while (!owned.isEmpty()) {
            try {
                owned.pop().close();
            } catch (Exception e) {
                LOG.warn("Something did not stop cleanly", e);
            }
        }
    }
}
