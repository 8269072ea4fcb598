package io.lowwater.cli.testing;

import io.lowwater.config.PostgresSettings;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.StringJoiner;
import org.apache.flink.util.IOUtils;
import org.postgresql.PGConnection;

/** Runs a test's queries on one connection, which it replaces when the settings change or the server has restarted. */
final class Queries implements AutoCloseable {
    private PostgresSettings connectedWith;
    private Connection connection;

    /** Each row's columns, between spaces. */
    synchronized List<String> rows(PostgresSettings settings, String sql, Object... parameters) {
        try {
            if (!settings.equals(connectedWith) || !connection.isValid(0)) {
                close();
                connection = Database.connect(settings);
                // A statement that the server has prepared returns binary numbers, which print in another form.
                connection.unwrap(PGConnection.class).setPrepareThreshold(0);
                connectedWith = settings;
            }
            return Sql.list(connection, sql, Queries::cells, parameters);
        } catch (SQLException e) {
            throw Database.explain(settings, e);
        }
    }

    @Override
    public synchronized void close() {
        IOUtils.closeQuietly(connection);
        connectedWith = null;
    }

    private static String cells(ResultSet row) throws SQLException {
        StringJoiner cells = new StringJoiner(" ");
        for (int column = 1; column <= row.getMetaData().getColumnCount(); column++) {
            cells.add(row.getString(column));
        }
        return cells.toString();
    }
}
