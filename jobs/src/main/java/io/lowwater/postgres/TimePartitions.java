package io.lowwater.postgres;

import io.lowwater.LowwaterException;
import io.lowwater.core.Times;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongUnaryOperator;

/**
 * A table that is partitioned by time. Its partitions cover all time without a gap: the first and the last are open-ended, and take
 * whatever is stray. The methods commit, and each change briefly locks out the table's readers and writers.
 *
 * @param column the partition key
 */
public record TimePartitions(String table, String column) {
    private static final String LOCK = "('time_partitions'::regclass::oid::bigint)";
    private static final String LOCK_NOT_AVAILABLE = "55P03";

    /** A long query reads the table, so that its partitions cannot be changed now. */
    public static final class Busy extends LowwaterException {
        Busy(String table, SQLException cause) {
            super(
                    "a long query or a backup is reading " + table
                            + ", so its partitions cannot be changed; try again once that has ended",
                    cause);
        }
    }

    /** Keeps {@code prune} and retention waiting for as long as the connection lives. A snapshot does not hold on to a dropped partition. */
    public static void holdAll(Connection connection) throws SQLException {
        Sql.update(connection, "select pg_advisory_lock_shared" + LOCK);
    }

    /** Does the work once nobody {@linkplain #holdAll holds} the partitions, and while nobody else prunes. After a failure, the caller must close the connection. */
    public static <T> T exclusively(Connection connection, Database.Work<T> work) throws SQLException {
        // The wait may be long, and must not hold the horizons.
        connection.commit();
        Sql.update(connection, "select pg_advisory_lock" + LOCK);
        T result = work.on(connection);
        Sql.update(connection, "select pg_advisory_unlock" + LOCK);
        connection.commit();
        return result;
    }

    /** The start of the last, open-ended partition, or {@link Times#NONE} if it is the only one. */
    public long cutThrough(Connection connection) throws SQLException {
        return Sql.one(
                connection,
                "select to_millis(nullif(max(lower_bound), '-infinity')) from time_partitions where parent = ?",
                row -> Sql.longOr(row, 1, Times.NONE),
                table);
    }

    /**
     * Cuts partitions from the last one, so that it starts at {@code until} or later. They begin at {@code from} if it is empty so far.
     * Otherwise it keeps its rows up to the next bound after {@code now}, so that only the few from the future are moved.
     *
     * @param nextBound gives the first bound of a partition after a time
     */
    public void cut(Connection connection, long from, long now, long until, LongUnaryOperator nextBound)
            throws SQLException {
        long start = Math.max(from, cutThrough(connection));
        boolean hasRows = Sql.exists(
                connection,
                "select from " + table + " where " + column + " >= from_millis(?) and " + column + " < from_millis(?)",
                start,
                now);
        List<Long> bounds = new ArrayList<>();
        for (long bound = hasRows ? now : start; bound < until; ) {
            bound = nextBound.applyAsLong(bound);
            bounds.add(bound);
        }
        if (!bounds.isEmpty()) {
            change(
                    connection,
                    "split_last_partition(?, array(select from_millis(bound) from unnest(?::bigint[]) as bound))",
                    Sql.longs(bounds, Long::longValue));
        }
    }

    /** Drops the partitions that end at or before the time, and returns the number of their rows. */
    long dropBefore(Connection connection, long time) throws SQLException {
        List<Long> bounds = Sql.list(
                connection,
                "select to_millis(upper_bound) from time_partitions where parent = ? and upper_bound <= from_millis(?) order by 1 desc",
                row -> row.getLong(1),
                table,
                time);
        if (bounds.isEmpty()) {
            return 0;
        }
        long rows = Sql.number(
                connection, "select count(*) from " + table + " where " + column + " < from_millis(?)", bounds.get(0));
        if (rows > 0 || bounds.size() > 1) {
            change(connection, "drop_partitions(?, from_millis(?))", bounds.get(0));
        }
        return rows;
    }

    /** Waits for the pipeline's own writers for as long as they take, and for anyone else only a moment, since the writers wait too. */
    private void change(Connection connection, String call, Object argument) throws SQLException {
        connection.commit();
        Catalog.excludeDeriver(connection);
        Catalog.excludeWriters(connection);
        try {
            Sql.update(connection, "select " + call, table, argument);
        } catch (SQLException e) {
            if (LOCK_NOT_AVAILABLE.equals(e.getSQLState())) {
                throw new Busy(table, e);
            }
            throw e;
        }
        connection.commit();
    }
}
