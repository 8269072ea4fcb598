package io.lowwater.cli.verify.source;

import io.lowwater.cli.verify.source.Column.Kind;
import io.lowwater.config.TableName;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import org.mariadb.jdbc.Driver;

/** A source in MySQL or MariaDB. */
final class MysqlDialect implements Dialect {
    private static final String TABLES = """
            select table_schema, table_name, coalesce(table_schema <> database(), false)
            from information_schema.tables
            where table_type in ('BASE TABLE', 'SYSTEM VERSIONED')
              and table_schema not in ('mysql', 'sys', 'performance_schema')
            order by 1, 2""";

    @Override
    public Connection connect(String address, Properties options, Duration timeout) throws SQLException {
        Properties all = new Properties();
        all.setProperty("connectTimeout", Long.toString(timeout.toMillis()));
        all.putAll(options);
        // Change data has a TINYINT(1) as a number.
        all.setProperty("tinyInt1isBit", "false");
        all.setProperty("allowLocalInfile", "false");
        return new Driver().connect(address.replaceFirst("^jdbc:mysql:", "jdbc:mariadb:"), all);
    }

    /** The server prints a TIMESTAMP in the connection's zone, and drops a reader that pauses for {@code net_write_timeout}. */
    @Override
    public void beginReading(Connection connection) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(
                    "set time_zone = '+00:00', net_write_timeout = 600, sql_select_limit = 18446744073709551615");
            statement.execute("set session transaction isolation level repeatable read");
            statement.execute("start transaction read only, with consistent snapshot");
        }
    }

    @Override
    public List<Listed> tables(Connection connection) throws SQLException {
        return Sql.list(
                connection,
                TABLES,
                row -> new Listed(
                        new TableName(row.getString(1), "", row.getString(2)),
                        quote(row.getString(1)) + "." + quote(row.getString(2)),
                        List.of(),
                        row.getBoolean(3)));
    }

    @Override
    public Column column(String name, String type, int jdbcType, int precision) {
        String sql = quote(name);
        return switch (type.replace(" UNSIGNED", "")) {
            case "TINYINT", "SMALLINT", "MEDIUMINT", "INT", "INTEGER", "BIGINT", "DECIMAL" ->
                new Column(name, Kind.NUMBER, sql, sql);
            // The server prints only six digits of a FLOAT, but all of a DOUBLE.
            case "FLOAT" -> new Column(name, Kind.FLOAT, sql + " + 0e0", null);
            case "DOUBLE" -> new Column(name, Kind.DOUBLE, sql, null);
            case "BIT" -> new Column(name, precision == 1 ? Kind.BOOLEAN : Kind.OTHER, sql + " + 0", null);
            case "CHAR", "VARCHAR", "ENUM" -> new Column(name, Kind.TEXT, sql, sql);
            case "TINYTEXT", "TEXT", "MEDIUMTEXT", "LONGTEXT" ->
                new Column(name, Kind.TEXT, Column.shortened(sql), sql);
            case "JSON" -> new Column(name, Kind.JSON, sql, null);
            case "BINARY", "VARBINARY" -> new Column(name, Kind.BINARY, sql, null);
            case "TIMESTAMP" -> new Column(name, Kind.OTHER, "concat(" + sql + ", 'Z')", null);
            default -> new Column(name, Kind.OTHER, "cast(" + sql + " as char)", null);
        };
    }

    private static String quote(String name) {
        return '`' + name.replace("`", "``") + '`';
    }
}
