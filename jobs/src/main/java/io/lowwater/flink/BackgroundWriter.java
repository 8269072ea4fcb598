package io.lowwater.flink;

import io.lowwater.LowwaterException;
import io.lowwater.config.PostgresSettings;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.ServerProcess;
import io.lowwater.postgres.Store;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes batches on its own thread, one transaction each, while the task fills the next. A full batch blocks the task,
 * so a slow database causes back-pressure. A transient failure is retried for as long as it lasts.
 *
 * <p>The JDBC connector's sink writes on the task's thread, and runs one statement without results, which is too little
 * for a merge under a lock.
 */
final class BackgroundWriter<T> implements SinkWriter<T> {
    private static final Logger LOG = LoggerFactory.getLogger(BackgroundWriter.class);
    private static final long LINGER_MILLIS = 20;
    private static final long FIRST_PAUSE_MILLIS = 50;
    private static final long LONGEST_PAUSE_MILLIS = 2_000;

    private final PostgresSettings settings;
    private final Store<T> store;
    private final Counter retries;
    private final Thread thread = new Thread(this::run, Thread.currentThread().getName() + " writer");
    private volatile @Nullable Connection connection;
    private volatile boolean closed;
    private @Nullable ServerProcess serverProcess;

    // Guarded by this.
    private List<T> pending = new ArrayList<>();
    private long weight;
    private int capacity = Store.DEFAULT_CAPACITY;
    private boolean writing;
    private boolean flushing;
    private @Nullable RuntimeException failure;

    private BackgroundWriter(PostgresSettings settings, Store<T> store, MetricGroup metrics) {
        this.settings = settings;
        this.store = store;
        retries = metrics.addGroup("lowwater").counter("writeRetries");
    }

    static <T> BackgroundWriter<T> start(PostgresSettings settings, Store<T> store, MetricGroup metrics) {
        BackgroundWriter<T> writer = new BackgroundWriter<>(settings, store, metrics);
        writer.thread.setDaemon(true);
        writer.thread.start();
        return writer;
    }

    @Override
    public void write(T element, Context context) throws InterruptedException {
        add(element);
    }

    synchronized void add(T element) throws InterruptedException {
        while (weight >= capacity && failure == null) {
            wait();
        }
        checkFailure();
        pending.add(element);
        weight += store.weight(element);
        if (pending.size() == 1 || weight >= capacity) {
            notifyAll();
        }
    }

    @Override
    public synchronized void flush(boolean endOfInput) throws InterruptedException {
        flushing = true;
        notifyAll();
        while ((writing || !pending.isEmpty()) && failure == null) {
            wait();
        }
        flushing = false;
        checkFailure();
    }

    /** Drops what is not written yet; the last checkpoint does not cover it. */
    @Override
    public void close() {
        closed = true;
        thread.interrupt();
        disconnect();
        try {
            thread.join(LONGEST_PAUSE_MILLIS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Closes once everything is written, or after a short wait. */
    void closeSoon() {
        long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(LONGEST_PAUSE_MILLIS);
        try {
            synchronized (this) {
                while ((writing || !pending.isEmpty()) && failure == null && deadline - System.nanoTime() > 0) {
                    TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            close();
        }
    }

    private void checkFailure() {
        if (failure != null) {
            throw failure;
        }
    }

    private void run() {
        try {
            while (!closed) {
                commit(take());
            }
        } catch (InterruptedException e) {
            fail(new IllegalStateException("the writer is closed", e));
        } catch (SQLException e) {
            LowwaterException explained = Database.explain(settings, e);
            fail(Database.isIncurable(e) ? ChainedOperator.withoutRestart(explained) : explained);
        } catch (RuntimeException e) {
            fail(e);
        } catch (Error e) {
            fail(new IllegalStateException(e));
        } finally {
            disconnect();
            // A Kafka client does not close on an interrupted thread.
            Thread.interrupted();
            store.close();
        }
    }

    private synchronized List<T> take() throws InterruptedException {
        writing = false;
        notifyAll();
        while (pending.isEmpty()) {
            wait();
        }
        long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(LINGER_MILLIS);
        while (!flushing && weight < capacity && deadline - System.nanoTime() > 0) {
            TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
        }
        List<T> batch = pending;
        pending = new ArrayList<>();
        weight = 0;
        capacity = store.capacity();
        writing = true;
        notifyAll();
        return batch;
    }

    private void commit(List<T> batch) throws SQLException, InterruptedException {
        for (long pause = FIRST_PAUSE_MILLIS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MILLIS)) {
            try {
                Connection open = connect();
                store.write(open, batch);
                open.commit();
                return;
            } catch (SQLException e) {
                if (closed || !Database.isTransient(e)) {
                    throw e;
                }
                retries.inc();
                LOG.warn(
                        "Writing again in {} ms: {}",
                        pause,
                        Database.explain(settings, e).getMessage());
                disconnect();
                TimeUnit.MILLISECONDS.sleep(pause);
            }
        }
    }

    private Connection connect() throws SQLException {
        Connection open = connection;
        if (open == null) {
            open = Database.connect(settings);
            connection = open;
            if (serverProcess != null) {
                serverProcess.terminate(open);
            }
            serverProcess = ServerProcess.of(open);
            Database.prepareForWriting(open, settings);
        }
        return open;
    }

    /** Aborts rather than closes, since closing waits for a statement that may hang. */
    private void disconnect() {
        Connection open = connection;
        connection = null;
        if (open != null) {
            try {
                open.abort(Runnable::run);
            } catch (SQLException e) {
                LOG.debug("The connection did not close cleanly", e);
            }
        }
    }

    private synchronized void fail(RuntimeException cause) {
        failure = cause;
        notifyAll();
    }
}
