package io.lowwater.postgres;

import java.sql.Connection;
import java.sql.SQLException;

/**
 * The server's end of a connection. If the connection hangs during {@code COPY} or in the middle of a message, no time
 * limit of the server ends it, and it keeps its locks. So a writer that connects again ends the one that it gave up.
 *
 * @param started its start time, which tells it from a later process with the same id
 */
record ServerProcess(int pid, String started) {

    static ServerProcess of(Connection connection) throws SQLException {
        return Sql.one(
                connection,
                "select pid, extract(epoch from backend_start)::text from pg_stat_get_activity(pg_backend_pid())",
                row -> new ServerProcess(row.getInt(1), String.valueOf(row.getString(2))));
    }

    /** Ends the process, through another connection, if it is still in a transaction. A pooler may have given an idle one to someone else. */
    void terminate(Connection other) throws SQLException {
        Sql.update(other, """
                select pg_terminate_backend(pid) from pg_stat_get_activity(?)
                where extract(epoch from backend_start)::text = ? and xact_start is not null
                  and pid <> pg_backend_pid()""", pid, started);
    }
}
