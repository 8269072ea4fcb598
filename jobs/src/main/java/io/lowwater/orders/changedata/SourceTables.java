package io.lowwater.orders.changedata;

import io.lowwater.config.Settings;
import io.lowwater.config.StreamId;
import io.lowwater.orders.StoredRecords;
import io.lowwater.postgres.Pruner;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;

/** What the commands do to the tables of change data, beside the jobs' own writing. */
public final class SourceTables {
    private static final int KEYS_AT_ONCE = 2000;

    private SourceTables() {}

    /** The number of live rows that lack a field because it is too large. */
    public static long rowsLeavingOut(Connection connection) throws SQLException {
        return Sql.number(connection, "select count(*) from source_rows where leaves_out");
    }

    /** Whether a message has mentioned any row of the stream from this Kafka timestamp on. */
    public static boolean hasSeenSince(Connection connection, StreamId stream, long time) throws SQLException {
        return Sql.exists(
                connection, "select from source_rows where stream = ? and kafka_timestamp >= ?", stream.word(), time);
    }

    /** Deletes the source rows whose last change lies behind the horizon, and whose order no join has any more. A dimension keeps its rows. */
    public static void prune(Pruner pruner, Settings settings, long horizon) throws SQLException {
        try (StoredRecords stored = new StoredRecords(settings)) {
            String behind = "row_key = any (?) and kafka_timestamp < ? and "
                    + stored.isNotStored("source_rows.stream", "source_rows.order_id")
                    + " and not (starts_with(stream, 'dim_') and state <> 'deleted')";
            Sql.inPages(
                    pruner.connection(),
                    "row_key",
                    SourceRows.TABLE,
                    KEYS_AT_ONCE,
                    page -> pruner.delete(null, SourceRows.TABLE, behind, page.toArray(String[]::new), horizon));
        }
    }
}
