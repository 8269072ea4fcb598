package io.lowwater.dwd.join;

import io.lowwater.postgres.Sql;
import io.lowwater.progress.SourceProgress;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/**
 * The rows that have left a join key, and whose messages may still need tombstones. A stream's table keeps no trace of where a row was, so
 * a departure is noted in the transaction that changes the row. Whoever next settles the key takes it. A writer with no join behind it, such as a repair,
 * notes every row that it changes in the same way.
 */
public record Departures(String join) {
    /** The condition that a {@code join_key} is in one task's share. It takes the number of tasks, and then the task. */
    static final String IS_OF_TASK = "(hashtext(join_key) & 2147483647) % ? = ?";

    public void add(Connection connection, List<Entry> rows) throws SQLException {
        if (!rows.isEmpty()) {
            Sql.update(
                    connection,
                    "insert into departures (join_name, join_key, is_left, token) select ?, k, side = 1, t from unnest(?::text[], ?::bigint[], ?::text[]) as i (k, side, t)",
                    join,
                    Sql.texts(rows, Entry::key),
                    Sql.longs(rows, row -> row.isLeft() ? 1 : 0),
                    Sql.texts(rows, Entry::token));
        }
    }

    /** A query for the keys whose departures have not been settled. */
    public String unsettledKeysQuery() {
        return "select join_key from departures where not settled and join_name = " + Sql.literal(join);
    }

    /** The keys of some departures in the task's share. */
    List<String> someKeys(Connection connection, int task, int tasks, int limit) throws SQLException {
        return Sql.list(
                connection,
                "select distinct join_key from (select join_key from departures where join_name = ? and (not settled or not "
                        + SourceProgress.IS_REREADING + ") and " + IS_OF_TASK + " order by 1 limit ?) d",
                row -> row.getString(1),
                join,
                tasks,
                task,
                limit);
    }

    /**
     * Takes the departures of locked keys. While a topic is read again after PostgreSQL has lost commits, they stay: a row that is still
     * to come may have been published with one of them before.
     */
    List<Entry> take(Connection connection, List<String> keys) throws SQLException {
        List<Entry> found = read(connection, keys);
        if (found.isEmpty()) {
            return found;
        }
        boolean keeps = Sql.exists(connection, "select where " + SourceProgress.IS_REREADING);
        return entries(
                connection,
                (keeps ? "update departures set settled = true" : "delete from departures")
                        + " where join_name = ? and join_key = any (?) returning is_left, join_key, token",
                keys);
    }

    List<Entry> read(Connection connection, List<String> keys) throws SQLException {
        return entries(
                connection,
                "select is_left, join_key, token from departures where join_name = ? and join_key = any (?)",
                keys);
    }

    /** Deletes the departures of keys whose messages are no longer kept up. */
    void discard(Connection connection, List<String> keys) throws SQLException {
        if (!keys.isEmpty()) {
            Sql.update(
                    connection,
                    "delete from departures where join_name = ? and join_key = any (?)",
                    join,
                    keys.toArray(String[]::new));
        }
    }

    private List<Entry> entries(Connection connection, String sql, List<String> keys) throws SQLException {
        return Sql.list(
                connection,
                sql,
                row -> Entry.naming(row.getBoolean(1), row.getString(2), row.getString(3)),
                join,
                keys.toArray(String[]::new));
    }
}
