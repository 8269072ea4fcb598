package io.lowwater.postgres;

import io.lowwater.LowwaterException;
import io.lowwater.core.Limits;
import io.lowwater.core.Times;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What the database knows of its pipeline: its id and its horizons. */
public final class Catalog {
    private static final String DERIVER_LOCK = "('pipeline'::regclass::oid::int, 0)";

    private Catalog() {}

    public static String pipelineId(Connection connection) throws SQLException {
        return Sql.one(connection, "select id from pipeline", row -> row.getString(1));
    }

    /** The event times behind which records are pruned and refused; {@link Times#NONE} where none are. That of {@code windows} is for readings: the windows themselves may stay for longer, as {@link #windowsFrom} says. */
    public record Horizons(long windows, long orders) {}

    /** Reads the horizons, and keeps {@code prune} from moving them until the transaction ends. */
    public static Horizons holdHorizons(Connection connection) throws SQLException {
        return Sql.one(
                connection,
                "select * from hold_horizons()",
                row -> new Horizons(Sql.longOr(row, 1, Times.NONE), Sql.longOr(row, 2, Times.NONE)));
    }

    /** Waits for the transactions that hold the horizons, and moves them on. They never move back. */
    public static void moveHorizons(Connection connection, Horizons to) throws SQLException {
        excludeWriters(connection);
        Sql.update(
                connection,
                """
                update pipeline set window_horizon = greatest(window_horizon, from_millis(?)),
                                    order_horizon = greatest(order_horizon, from_millis(?)), pruning = true""",
                to.windows() < Limits.EARLIEST_TIME ? null : to.windows(),
                to.orders() < Limits.EARLIEST_TIME ? null : to.orders());
    }

    /** The time from which windows are kept, or {@link Times#NONE}. Those from there up to their horizon change no more. */
    public static long windowsFrom(Connection connection) throws SQLException {
        return Sql.one(
                connection, "select to_millis(windows_from) from pipeline", row -> Sql.longOr(row, 1, Times.NONE));
    }

    public static void moveWindowsFrom(Connection connection, long time) throws SQLException {
        Sql.update(connection, "update pipeline set windows_from = greatest(windows_from, from_millis(?))", time);
    }

    /** Whether a horizon has moved, and the removal of what lies behind it has not ended. */
    public static boolean isPruning(Connection connection) throws SQLException {
        return Sql.exists(connection, "select from pipeline where pruning");
    }

    public static void endPruning(Connection connection) throws SQLException {
        Sql.update(connection, "update pipeline set pruning = false");
    }

    /**
     * Waits for whoever derives results from the windows, and keeps others from it until the transaction ends. A round of that may be long, so it does
     * not count as a writer, and this comes before {@link #excludeWriters}. The transaction must not hold the horizons yet.
     */
    public static void excludeDeriver(Connection connection) throws SQLException {
        Sql.update(connection, "select pg_advisory_xact_lock" + DERIVER_LOCK);
    }

    /** Takes or releases the lock of {@link #excludeDeriver} for the connection, and not for a transaction. */
    public static void pauseDeriver(Connection connection, boolean paused) throws SQLException {
        Sql.update(connection, (paused ? "select pg_advisory_lock" : "select pg_advisory_unlock") + DERIVER_LOCK);
    }

    /** Why retention failed the last time that it ran, if it did. */
    public static Optional<String> retentionFailure(Connection connection) throws SQLException {
        return Sql.list(
                        connection,
                        "select retention_failure from pipeline where retention_failure is not null",
                        row -> row.getString(1))
                .stream()
                .findAny();
    }

    public static void setRetentionFailure(Connection connection, @Nullable String failure) throws SQLException {
        Sql.update(
                connection,
                "update pipeline set retention_failure = ? where retention_failure is distinct from ?",
                failure,
                failure);
    }

    /** Waits for the writers' transactions, and keeps new ones waiting until this one ends. */
    public static void excludeWriters(Connection connection) throws SQLException {
        Sql.update(connection, "select pg_advisory_xact_lock('pipeline'::regclass::oid::bigint)");
    }

    /**
     * Tells this life of the database from any other. It changes with every event that can take back a commit: a failover, a
     * restored backup or dump, and a restart of the server.
     */
    public static String incarnation(Connection connection) throws SQLException {
        return Sql.one(connection, """
        select concat_ws(' ', extract(epoch from pg_postmaster_start_time()),
                         (select oid from pg_database where datname = current_database()), tableoid, xmin)
        from lowwater_migrations order by installed_rank limit 1""", row -> row.getString(1));
    }

    /** Fails, so that the task restarts, if the database is no longer in the incarnation in which the task began to read the input. */
    public static void requireIncarnation(Connection connection, String incarnation, String input) throws SQLException {
        if (!incarnation(connection).equals(incarnation)) {
            throw new LowwaterException(
                    "PostgreSQL has been restarted or replaced, and may have lost commits; the job restarts, and reads "
                            + input + " again from the progress that is stored");
        }
    }
}
