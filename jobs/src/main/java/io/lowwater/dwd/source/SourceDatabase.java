package io.lowwater.dwd.source;

import io.lowwater.LowwaterException;
import io.lowwater.config.SourceUrl;
import io.lowwater.config.TableName;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * One connection to a source database, which it only reads, in short transactions. It reports each failure as a
 * {@link LowwaterException}, so that none is taken for one of Lowwater's own database.
 */
public final class SourceDatabase implements AutoCloseable {
    private static final int MYSQL_UNKNOWN_DATABASE = 1049;

    /** MySQL's error codes for a database, a table, a column and an operation that the user has no privilege for. */
    private static final Set<Integer> MYSQL_ACCESS_DENIED = Set.of(1044, 1142, 1143, 1227);

    /** A query may take so many times as long as a login, since a table without an index must be scanned. */
    private static final int QUERY_PATIENCE = 10;

    private final SourceUrl url;
    private final Dialect dialect;
    private final Connection connection;

    /** The milliseconds by which the source's clock is ahead of this machine's. */
    private final long clockLead;

    public SourceDatabase(SourceUrl url, Duration timeout) {
        this.url = url;
        dialect = url.isPostgres() ? new PostgresDialect() : new MysqlDialect();
        Properties options = new Properties();
        url.options().forEach((name, value) -> options.setProperty(name, value.reveal()));
        try {
            connection = Optional.ofNullable(dialect.connect(url.address(), options, timeout))
                    .orElseThrow(() -> new SQLException("the driver does not take this address"));
            connection.setNetworkTimeout(
                    Runnable::run, (int) Math.min(Integer.MAX_VALUE, QUERY_PATIENCE * timeout.toMillis()));
            connection.setAutoCommit(false);
        } catch (SQLException e) {
            throw explain(url, e);
        }
        clockLead = read(open -> Sql.number(open, dialect.clockQuery())) - System.currentTimeMillis();
    }

    public SourceUrl url() {
        return url;
    }

    /** The time by the source's clock, in epoch milliseconds. */
    public long now() {
        return System.currentTimeMillis() + clockLead;
    }

    /** The tables that the user can see. */
    public List<SourceTable> tables() {
        return read(dialect::tables);
    }

    public List<SourceColumn> columns(SourceTable table) {
        return read(open -> dialect.columns(open, table));
    }

    /** The columns of the table's primary key, in their order. It is empty if there is none. */
    public List<String> primaryKey(SourceTable table) {
        TableName name = table.name();
        return read(open -> {
            Map<Integer, String> columns = new TreeMap<>();
            try (ResultSet row = open.getMetaData().getPrimaryKeys(name.database(), schema(name), name.table())) {
                while (row.next()) {
                    columns.put(row.getInt("KEY_SEQ"), row.getString("COLUMN_NAME"));
                }
            }
            return List.copyOf(columns.values());
        });
    }

    public List<ForeignKey> foreignKeys(SourceTable table) {
        TableName name = table.name();
        return read(open -> {
            Map<String, ForeignKey> keys = new TreeMap<>();
            try (ResultSet row = open.getMetaData().getImportedKeys(name.database(), schema(name), name.table())) {
                // The rows of one key come in the order of its columns.
                while (row.next()) {
                    TableName parent = url.isPostgres()
                            ? new TableName(
                                    name.database(), row.getString("PKTABLE_SCHEM"), row.getString("PKTABLE_NAME"))
                            : new TableName(row.getString("PKTABLE_CAT"), "", row.getString("PKTABLE_NAME"));
                    boolean cascades =
                            changesChildren(row.getInt("DELETE_RULE")) || changesChildren(row.getInt("UPDATE_RULE"));
                    ForeignKey key = keys.computeIfAbsent(
                            row.getString("FK_NAME"),
                            first -> new ForeignKey(new ArrayList<>(), parent, new ArrayList<>(), cascades));
                    key.columns().add(row.getString("FKCOLUMN_NAME"));
                    key.parentColumns().add(row.getString("PKCOLUMN_NAME"));
                }
            }
            return List.copyOf(keys.values());
        });
    }

    /** Does the work in a read-only transaction of its own. */
    public <T> T read(Database.Work<T> work) {
        try {
            dialect.begin(connection);
            T result = work.on(connection);
            connection.rollback();
            return result;
        } catch (SQLException e) {
            throw explain(url, e);
        }
    }

    /** It aborts, since a query may be under way on another thread. */
    @Override
    public void close() {
        try {
            connection.abort(Runnable::run);
        } catch (SQLException e) {
            throw explain(url, e);
        }
    }

    Dialect dialect() {
        return dialect;
    }

    private static @Nullable String schema(TableName name) {
        return name.schema().isEmpty() ? null : name.schema();
    }

    private static boolean changesChildren(int rule) {
        return rule != DatabaseMetaData.importedKeyNoAction && rule != DatabaseMetaData.importedKeyRestrict;
    }

    /** The driver's exception is not kept as the cause, since causes are logged whole. A mistyped separator makes a password part of another option, which may be quoted. */
    private static LowwaterException explain(SourceUrl url, SQLException e) {
        String said = String.valueOf(e.getMessage())
                .lines()
                .findFirst()
                .orElse("")
                .replaceAll("(?is)password=.*", "password=(hidden)");
        String state = Objects.requireNonNullElse(e.getSQLState(), "");
        String source = "the source " + url.address();
        String message;
        // MySQL's driver gives this refusal no code of its own.
        if (said.contains("RSA public key")) {
            message = source
                    + " takes this user's password only encrypted; add sslMode=verify-full to its URL, or, on a network that you trust, allowPublicKeyRetrieval=true";
        } else if (state.startsWith("28") || state.equals("08004")) {
            message = source + " refused the login (" + said
                    + "); check the user, and the password in LOWWATER_SOURCE_PASSWORD or its file";
        } else if (state.equals("3D000") || e.getErrorCode() == MYSQL_UNKNOWN_DATABASE) {
            message = source + " has no such database; correct its URL";
        } else if (state.equals("42501") || MYSQL_ACCESS_DENIED.contains(e.getErrorCode())) {
            message = source + " refused (" + said + "); use a user with SELECT on all rows and columns of the tables";
        } else if (state.startsWith("08") || state.isEmpty()) {
            message = "cannot reach " + source + " (" + said + "); start it, or correct its URL";
        } else {
            message = source + " failed: " + said;
        }
        return new LowwaterException(message);
    }
}
