package io.lowwater.postgres;

import io.lowwater.LowwaterException;
import io.lowwater.config.Durations;
import io.lowwater.config.PostgresSettings;
import java.net.SocketTimeoutException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Objects;
import java.util.Set;
import org.apache.flink.connector.jdbc.JdbcConnectionOptions.JdbcConnectionOptionsBuilder;
import org.apache.flink.connector.jdbc.datasource.connections.SimpleJdbcConnectionProvider;

/** Opens connections to PostgreSQL, and explains their failures to the user. */
public final class Database {
    /** The newest migration, which the jobs need. */
    public static final int SCHEMA_VERSION = 20;

    /** Connection, rollback, resources, object state, operator intervention and system errors. */
    private static final Set<String> TRANSIENT_CLASSES = Set.of("08", "40", "53", "55", "57", "58");

    /** A standby that is not promoted yet, and a transaction that stood idle for too long. */
    private static final Set<String> TRANSIENT_STATES = Set.of("25006", "25P03");

    /** Unsupported feature, bad value, unknown database, unknown schema, unknown object, and a limit of the server. */
    private static final Set<String> INCURABLE_CLASSES = Set.of("0A", "22", "3D", "3F", "42", "54");

    private static final String WRONG_PASSWORD = "28P01";
    private static final String MISSING_PRIVILEGE = "42501";
    private static final String DISK_FULL = "53100";

    private Database() {}

    /** Work on a connection. */
    public interface Work<T> {
        T on(Connection connection) throws SQLException;
    }

    /** Does the work on a new connection in auto-commit mode, after checking that the schema is migrated. */
    public static <T> T with(PostgresSettings settings, Work<T> work) {
        try (Connection connection = connect(settings)) {
            checkMigrated(connection, settings);
            return work.on(connection);
        } catch (SQLException e) {
            throw explain(settings, e);
        }
    }

    public static Connection connect(PostgresSettings settings) throws SQLException {
        String seconds = Long.toString(settings.timeout().toSeconds());
        JdbcConnectionOptionsBuilder options = new JdbcConnectionOptionsBuilder()
                .withUrl(settings.url().reveal())
                .withDriverName(org.postgresql.Driver.class.getName())
                .withProperty("ApplicationName", "lowwater")
                .withProperty("socketTimeout", seconds)
                .withProperty("loginTimeout", seconds)
                .withProperty("tcpKeepAlive", "true")
                .withProperty("logServerErrorDetail", "false");
        if (!settings.user().isEmpty()) {
            options.withProperty("user", settings.user());
        }
        if (!settings.password().reveal().isEmpty()) {
            options.withProperty("password", settings.password().reveal());
        }
        try {
            return prepared(new SimpleJdbcConnectionProvider(options.build()).getOrEstablishConnection(), settings);
        } catch (ClassNotFoundException e) {
            throw new IllegalStateException("the PostgreSQL driver is not on the class path", e);
        }
    }

    /**
     * Sets the schema by a statement, because PgBouncer refuses it as a start-up parameter. The server's time limits are lifted:
     * a batch that exceeds one would be tried again for ever. Commits are durable, and any stricter level is kept.
     */
    private static Connection prepared(Connection connection, PostgresSettings settings) throws SQLException {
        try {
            Sql.update(connection, """
            select set_config('search_path', quote_ident(?), false),
                   set_config('statement_timeout', '0', false), set_config('lock_timeout', '0', false),
                   case when current_setting('transaction_timeout', true) <> '0'
                        then set_config('transaction_timeout', '0', false) end,
                   case when current_setting('synchronous_commit') = 'off'
                        then set_config('synchronous_commit', 'on', false) end""", settings.schema());
            return connection;
        } catch (SQLException e) {
            connection.close();
            throw e;
        }
    }

    /** Prepares a connection for short transactions that find their rows by key. */
    public static void prepareForWriting(Connection connection, PostgresSettings settings) throws SQLException {
        // A plan made while a table was empty would scan it for as long as the connection lives. The idle limit frees
        // the locks of a writer whose connection hangs, and the keep-alives those of one whose machine is gone. The
        // writers' rules rest on read committed.
        Sql.update(connection, """
                set enable_seqscan = off; set enable_hashjoin = off; set enable_mergejoin = off; set jit = off;
                set tcp_keepalives_idle = 30; set tcp_keepalives_interval = 10; set tcp_keepalives_count = 3;
                set default_transaction_isolation = 'read committed';
                set idle_in_transaction_session_timeout =\s""" + settings.timeout().toMillis());
        connection.setAutoCommit(false);
    }

    /** Whether a connection that was open gave no answer in time. The server may be up, and the statement slow or locked out. */
    public static boolean isSlow(SQLException e) {
        return state(e).equals("08006") && e.getCause() instanceof SocketTimeoutException;
    }

    /** Whether the server is down, is starting, or has dropped the connection. */
    public static boolean isUnreachable(SQLException e) {
        return Set.of("08001", "08006", "57P03").contains(state(e)) && !isSlow(e);
    }

    public static boolean isDiskFull(SQLException e) {
        return state(e).equals(DISK_FULL);
    }

    /** Whether the same work may succeed later, with nobody's help. */
    public static boolean isTransient(SQLException e) {
        String state = state(e);
        return TRANSIENT_STATES.contains(state) || TRANSIENT_CLASSES.contains(state.substring(0, 2));
    }

    /**
     * Whether the job would meet the same error after any restart: its password, its database or a table is gone, or the
     * server rejects a value. A missing privilege is not among these, since a grant cures it under a restarting job.
     */
    public static boolean isIncurable(SQLException e) {
        String state = state(e);
        return state.equals(WRONG_PASSWORD)
                || (INCURABLE_CLASSES.contains(state.substring(0, 2)) && !state.equals(MISSING_PRIVILEGE));
    }

    /** One line with the cause and the cure. */
    public static LowwaterException explain(PostgresSettings settings, SQLException e) {
        String where = "PostgreSQL at " + settings.address();
        String said = String.valueOf(e.getMessage())
                .replace(settings.url().reveal(), settings.address())
                .lines()
                .findFirst()
                .orElse("");
        if (isSlow(e)) {
            return new LowwaterException(
                    where + " took the connection, but did not answer a query within postgres.timeout ("
                            + Durations.format(settings.timeout())
                            + "); look for locks or load there, or raise that setting",
                    e);
        }
        if (isUnreachable(e)) {
            return new LowwaterException(
                    "cannot reach " + where + " (" + said + "); start it, or correct postgres.url", e);
        }
        String message =
                switch (state(e)) {
                    case WRONG_PASSWORD -> where + " refused the password; check postgres.user and postgres.password";
                    case "28000", "08004" ->
                        where + " refused the login (" + said + "); check postgres.user and postgres.password";
                    case "3D000" -> where + " has no such database; create it, or correct postgres.url";
                    case "3F000", "42P01", "42883" ->
                        where + " lacks a part of the schema " + settings.schema() + " (" + said
                                + "); restore it, or drop the schema and run `lowwater init`, then start the jobs without saved state (--fresh, for the scripts in deploy)";
                    case MISSING_PRIVILEGE ->
                        where + " refused (" + said
                                + "); run sql/roles.sql, and make the role a member of the roles that it defines";
                    case DISK_FULL -> where + " has a full disk (" + said + "); make room there";
                    default -> where + " failed: " + said;
                };
        return new LowwaterException(message, e);
    }

    private static void checkMigrated(Connection connection, PostgresSettings settings) throws SQLException {
        int version = Sql.exists(connection, "select where to_regclass('lowwater_migrations') is not null")
                ? Sql.one(
                        connection,
                        "select coalesce(max(version::integer), 0) from lowwater_migrations where success",
                        row -> row.getInt(1))
                : 0;
        if (version < SCHEMA_VERSION) {
            throw new LowwaterException("the schema " + settings.schema() + " at " + settings.address() + " is "
                    + (version == 0 ? "not set up" : "from an older release") + "; run `lowwater init`");
        }
    }

    /** The driver gives no state when a login times out. */
    private static String state(SQLException e) {
        String state = Objects.requireNonNullElse(e.getSQLState(), "");
        return state.length() < 2 ? "08006" : state;
    }
}
