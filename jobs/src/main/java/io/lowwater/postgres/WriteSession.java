package io.lowwater.postgres;

import io.lowwater.config.Settings;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A connection for writing that replaces itself, and repeats a transaction for as long as its failure is transient.
 * Writers with little to write share one in each JVM, and take turns.
 */
public final class WriteSession implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(WriteSession.class);
    private static final long FIRST_PAUSE_MILLIS = 50;
    private static final long LONGEST_PAUSE_MILLIS = 2_000;
    private static final int MOST_PATIENCE = 16;

    /** The shared links, by job. Each counts its users, and the last to leave closes it. */
    private static final Map<List<Object>, Link> SHARED = new HashMap<>();

    private final Settings settings;
    private final Link link;
    private final Runnable onRetry;
    private volatile boolean closed;

    /** The connection itself. Only whoever holds the turn may use it, but anyone may abort it. */
    private static final class Link {
        final Lock turn = new ReentrantLock(true);
        volatile @Nullable Connection connection;
        volatile @Nullable WriteSession holder;

        @Nullable
        ServerProcess serverProcess;

        int users;
    }

    private WriteSession(Settings settings, Link link, Runnable onRetry) {
        this.settings = settings;
        this.link = link;
        this.onRetry = onRetry;
        link.users++;
    }

    public static WriteSession own(Settings settings, Runnable onRetry) {
        return new WriteSession(settings, new Link(), onRetry);
    }

    public static WriteSession sharedBy(String job, Settings settings, Runnable onRetry) {
        synchronized (SHARED) {
            return new WriteSession(
                    settings, SHARED.computeIfAbsent(List.of(job, settings.postgres()), key -> new Link()), onRetry);
        }
    }

    /** Does the work and commits it, unless the schema belongs to another pipeline or has recorded other settings than these. */
    public <T> T commit(Map<String, String> pinned, Database.Work<T> work) throws SQLException, InterruptedException {
        Map<String, String> expected = new HashMap<>(pinned);
        expected.putAll(PinnedSettings.owner(settings));
        int patience = 1;
        for (long pause = FIRST_PAUSE_MILLIS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MILLIS)) {
            try {
                return attempt(expected, patience, work);
            } catch (SQLException e) {
                if (closed || !Database.isTransient(e)) {
                    throw e;
                }
                // A batch that needs longer than the time limit would otherwise never be stored.
                patience = Database.isSlow(e) ? Math.min(2 * patience, MOST_PATIENCE) : patience;
                onRetry.run();
                LOG.warn(
                        "Writing again in {} ms: {}",
                        pause,
                        Database.explain(settings.postgres(), e).getMessage());
                TimeUnit.MILLISECONDS.sleep(pause);
            }
        }
    }

    /** Ends this session's transaction, if one is under way. Any thread may call it, and more than once. */
    @Override
    public void close() {
        synchronized (SHARED) {
            if (closed) {
                return;
            }
            closed = true;
            if (--link.users == 0) {
                SHARED.values().remove(link);
            }
            if (link.users == 0 || equals(link.holder)) {
                disconnect();
            }
        }
    }

    private <T> T attempt(Map<String, String> pinned, int patience, Database.Work<T> work)
            throws SQLException, InterruptedException {
        link.turn.lockInterruptibly();
        boolean committed = false;
        try {
            link.holder = this;
            Connection connection = connect();
            connection.setNetworkTimeout(Runnable::run, (int) Math.min(
                    Integer.MAX_VALUE, patience * settings.postgres().timeout().toMillis()));
            PinnedSettings.hold(connection, pinned);
            T result = work.on(connection);
            connection.commit();
            committed = true;
            return result;
        } finally {
            if (!committed || closed) {
                disconnect();
            }
            link.holder = null;
            link.turn.unlock();
        }
    }

    private Connection connect() throws SQLException {
        Connection open = link.connection;
        if (open == null) {
            open = Database.connect(settings.postgres());
            link.connection = open;
            if (link.serverProcess != null) {
                link.serverProcess.terminate(open);
            }
            link.serverProcess = ServerProcess.of(open);
            Database.prepareForWriting(open, settings.postgres());
        }
        return open;
    }

    /** Aborts rather than closes, since closing waits for a statement that may hang. */
    private void disconnect() {
        Connection open = link.connection;
        link.connection = null;
        if (open != null) {
            try {
                open.abort(Runnable::run);
            } catch (SQLException e) {
                LOG.debug("The connection did not close cleanly", e);
            }
        }
    }
}
