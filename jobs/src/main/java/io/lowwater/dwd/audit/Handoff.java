package io.lowwater.dwd.audit;

import io.lowwater.core.Pause;
import java.sql.SQLException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Runs work on a second thread, one piece at a time, while the caller prepares the next. */
final class Handoff implements AutoCloseable {
    private final ExecutorService thread = Executors.newSingleThreadExecutor();
    private Future<?> last = CompletableFuture.completedFuture(true);

    /** One piece. */
    interface Work {
        void run() throws SQLException;
    }

    /** Waits for the piece before, and starts this one. */
    void run(Work work) throws SQLException {
        finish();
        last = thread.submit(() -> {
            work.run();
            return true;
        });
    }

    /** Waits for the last piece, and throws its failure. */
    void finish() throws SQLException {
        try {
            last.get();
        } catch (InterruptedException e) {
            throw Pause.interrupted(e);
        } catch (ExecutionException e) {
            if (e.getCause() instanceof SQLException cause) {
                throw cause;
            }
            throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e);
        }
    }

    @Override
    public void close() {
        thread.shutdownNow();
    }
}
