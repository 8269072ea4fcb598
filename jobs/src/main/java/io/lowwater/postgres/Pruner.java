package io.lowwater.postgres;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Deletes rows for {@code prune} in small transactions or, in a dry run, only counts them. */
public final class Pruner {
    private static final int ROWS_AT_ONCE = 5000;

    private final Connection connection;
    private final boolean dryRun;
    private final LongConsumer progress;
    private final Map<String, Long> removed = new LinkedHashMap<>();

    /** The connection must not be in auto-commit mode. The consumer is told the total of rows as it grows. */
    public Pruner(Connection connection, boolean dryRun, LongConsumer progress) {
        this.connection = connection;
        this.dryRun = dryRun;
        this.progress = progress;
    }

    public Connection connection() {
        return connection;
    }

    public boolean isDryRun() {
        return dryRun;
    }

    /** Deletes the table's rows that meet the condition, and counts them for the relation, if users know them by one. */
    public void delete(@Nullable String relation, String table, String condition, Object... parameters)
            throws SQLException {
        String chosen = " from " + table + " where " + condition;
        if (dryRun) {
            count(relation, Sql.number(connection, "select count(*)" + chosen, parameters));
            return;
        }
        // A ctid is unique only within a partition, so the outer statement repeats the condition. Without it, that
        // would take live rows.
        String some = " and ctid = any (array(select ctid" + chosen + " limit " + ROWS_AT_ONCE + "))";
        Object[] twice =
                Stream.concat(Stream.of(parameters), Stream.of(parameters)).toArray();
        for (int rows = ROWS_AT_ONCE; rows >= ROWS_AT_ONCE; ) {
            rows = Sql.update(connection, "delete" + chosen + some, twice);
            if (rows > 0) {
                connection.commit();
            }
            count(relation, rows);
        }
    }

    /** Drops the table's partitions that lie wholly before the time. A dry run leaves their rows for {@link #delete} to count. */
    public void dropPartitions(@Nullable String relation, TimePartitions table, long time) throws SQLException {
        if (!dryRun) {
            count(relation, table.dropBefore(connection, time));
        }
    }

    public void count(@Nullable String relation, long rows) {
        if (relation != null) {
            removed.merge(relation, rows, Long::sum);
            progress.accept(removed.values().stream().mapToLong(Long::longValue).sum());
        }
    }

    /** The number of rows, by relation. */
    public Map<String, Long> removed() {
        return removed;
    }
}
