package io.lowwater.flink;

import io.lowwater.postgres.WriteSession;
import java.sql.SQLException;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.metrics.MetricGroup;
import org.jspecify.annotations.Nullable;

/** A sink that ignores its input, and runs a {@link Chore} on a thread of its own. A checkpoint does not wait for the chore, but reports its failure. */
final class ChoreRunner<T> implements SinkWriter<T> {
    private static final long CLOSING_MILLIS = 2_000;

    private final TaskDatabase database;
    private final WriteSession session;
    private final Chore chore;
    private final Thread thread = new Thread(this::run, Thread.currentThread().getName() + " chore");
    private volatile @Nullable RuntimeException failure;

    private ChoreRunner(TaskDatabase database, WriteSession session, Chore chore) {
        this.database = database;
        this.session = session;
        this.chore = chore;
    }

    /** Only the first of the sink's tasks runs the chore. */
    static <T> ChoreRunner<T> start(
            TaskDatabase database, WriteSession session, Chore chore, int task, MetricGroup metrics) {
        ChoreRunner<T> runner = new ChoreRunner<>(database, session, chore);
        if (task == 0) {
            chore.open(metrics.addGroup("lowwater"));
            runner.thread.setDaemon(true);
            runner.thread.start();
        }
        return runner;
    }

    @Override
    public void write(T element, Context context) {}

    @Override
    public void flush(boolean endOfInput) {
        RuntimeException cause = failure;
        if (cause != null) {
            throw cause;
        }
    }

    @Override
    public void close() throws InterruptedException {
        synchronized (this) {
            // A thread that has failed is closing its chore, which an interrupt would cut short.
            if (failure == null) {
                thread.interrupt();
            }
        }
        session.close();
        thread.join(CLOSING_MILLIS);
    }

    private void run() {
        try {
            while (!Thread.currentThread().isInterrupted()) {
                Thread.sleep(chore.run(session).toMillis());
            }
        } catch (InterruptedException | SQLException | RuntimeException e) {
            fail(database.failure(e));
        } catch (Error e) {
            fail(new IllegalStateException(e));
        } finally {
            session.close();
            // A Kafka client does not close on an interrupted thread.
            Thread.interrupted();
            chore.close();
        }
    }

    private synchronized void fail(RuntimeException cause) {
        failure = cause;
    }
}
