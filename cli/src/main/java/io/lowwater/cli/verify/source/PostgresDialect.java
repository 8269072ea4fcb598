package io.lowwater.cli.verify.source;

import io.lowwater.cli.verify.source.Column.Kind;
import io.lowwater.config.TableName;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import org.postgresql.Driver;

/** A source in PostgreSQL 12 or later. */
final class PostgresDialect implements Dialect {
    /** A schema with Lowwater's migrations holds results, whose names a pattern such as {@code order*} would match. */
    private static final String TABLES = """
            select current_database(), nspname, relname, relkind = 'p',
                   array(select array[pn.nspname::text, p.relname::text]
                         from pg_partition_ancestors(c.oid) a
                         join pg_class p on p.oid = a.relid join pg_namespace pn on pn.oid = p.relnamespace
                         where p.oid <> c.oid)
            from pg_class c join pg_namespace n on n.oid = relnamespace
            where relkind in ('r', 'p') and nspname !~ '^pg_' and nspname <> 'information_schema'
              and not exists (select from pg_class m where m.relnamespace = n.oid and m.relname = 'lowwater_migrations')
            order by 2, 3""";

    @Override
    public Connection connect(String address, Properties options, Duration timeout) throws SQLException {
        Properties all = new Properties();
        all.setProperty("ApplicationName", "lowwater verify");
        all.setProperty("loginTimeout", Long.toString(timeout.toSeconds()));
        all.setProperty("tcpKeepAlive", "true");
        all.putAll(options);
        // Values are read as the server prints them, and only the extended protocol fetches rows a few at a time.
        all.setProperty("binaryTransfer", "false");
        all.setProperty("preferQueryMode", "extended");
        Connection connection = new Driver().connect(address.matches(".*//.*/.*") ? address : address + "/", all);
        if (connection == null) {
            throw new SQLException("the driver does not take this address");
        }
        return connection;
    }

    /** With row security off, a policy that would hide rows is an error, rather than a cause of false differences. */
    @Override
    public void beginReading(Connection connection) throws SQLException {
        connection.setAutoCommit(false);
        Sql.update(connection, """
                set transaction isolation level repeatable read, read only;
                set local row_security = off; set local timezone = 'UTC'""");
    }

    @Override
    public List<Listed> tables(Connection connection) throws SQLException {
        return Sql.list(connection, TABLES, PostgresDialect::listed);
    }

    @Override
    public Column column(String name, String type, int jdbcType, int precision) {
        String sql = quote(name);
        return switch (type) {
            case "int2", "int4", "int8", "smallserial", "serial", "bigserial", "numeric" ->
                new Column(name, Kind.NUMBER, sql, sql);
            case "money" -> new Column(name, Kind.NUMBER, sql + "::numeric", null);
            case "float4" -> new Column(name, Kind.FLOAT, sql, null);
            case "float8" -> new Column(name, Kind.DOUBLE, sql, null);
            case "bool" -> new Column(name, Kind.BOOLEAN, sql, null);
            case "uuid" -> new Column(name, Kind.UUID, sql, sql);
            case "text", "varchar" -> new Column(name, Kind.TEXT, Column.shortened(sql), sql);
            case "citext" -> new Column(name, Kind.TEXT, Column.shortened(sql + "::text"), null);
            case "json", "jsonb" -> new Column(name, Kind.JSON, sql, null);
            case "bytea" -> new Column(name, Kind.BINARY, sql, null);
            // Enums and char(n) are text. A cast would drop the padding of char(n), which change data keeps.
            default ->
                new Column(
                        name, jdbcType == Types.VARCHAR || jdbcType == Types.CHAR ? Kind.TEXT : Kind.OTHER, sql, null);
        };
    }

    /** A table that only inherits from another has change data of its own, so the parent is read without it. */
    private static Listed listed(ResultSet row) throws SQLException {
        TableName name = new TableName(row.getString(1), row.getString(2), row.getString(3));
        List<TableName> ancestors = new ArrayList<>();
        for (Object ancestor : (Object[]) row.getArray(5).getArray()) {
            String[] parts = (String[]) ancestor;
            ancestors.add(new TableName(name.database(), parts[0], parts[1]));
        }
        String from = (row.getBoolean(4) ? "" : "only ") + quote(name.schema()) + "." + quote(name.table());
        return new Listed(name, from, ancestors, false);
    }

    private static String quote(String name) {
        return '"' + name.replace("\"", "\"\"") + '"';
    }
}
