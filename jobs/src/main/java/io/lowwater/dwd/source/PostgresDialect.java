package io.lowwater.dwd.source;

import io.lowwater.config.TableName;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.postgresql.Driver;

/** A source in PostgreSQL 12 or later. */
final class PostgresDialect implements Dialect {
    /** A schema with Lowwater's migrations holds results, whose names a pattern such as {@code order*} would match. */
    private static final String TABLES = """
            select current_database(), nspname, relname, relkind = 'p',
                   array(select array[pn.nspname::text, p.relname::text]
                         from pg_partition_ancestors(c.oid) a join pg_class p on p.oid = a.relid join pg_namespace pn on pn.oid = p.relnamespace
                         where p.oid <> c.oid)
            from pg_class c join pg_namespace n on n.oid = relnamespace
            where relkind in ('r', 'p') and nspname !~ '^pg_' and nspname <> 'information_schema'
              and not exists (select from pg_class m where m.relnamespace = n.oid and m.relname = 'lowwater_migrations')
            order by 2, 3""";

    /** It follows each domain to its base type, and each array to the type of its elements. */
    private static final String COLUMNS = """
            with recursive typed (number, name, is_logged, type, is_array, modifier) as (
                select attnum, attname, attgenerated = '', atttypid, false, atttypmod
                from pg_attribute where attrelid = ?::regclass and attnum > 0 and not attisdropped
                union all
                select number, name, is_logged, case typtype when 'd' then typbasetype else typelem end, is_array or typtype <> 'd', greatest(modifier, typtypmod)
                from typed join pg_type on oid = type where typtype = 'd' or typcategory = 'A'
            )
            select name, case typtype when 'e' then 'enum' else typname::text end, is_array, case when modifier < 0 then 6 else modifier end, is_logged
            from typed join pg_type on oid = type where typtype <> 'd' and typcategory <> 'A' order by number""";

    /** An interval in seconds. Debezium takes a month for a twelfth of 365.25 days. */
    private static final String SECONDS = """
            (date_part('year', %1$s) * 12 + date_part('month', %1$s))::numeric * 2629800 + date_part('day', %1$s)::numeric * 86400
            + date_part('hour', %1$s)::numeric * 3600 + date_part('minute', %1$s)::numeric * 60 + date_part('microseconds', %1$s)::numeric / 1000000""";

    @Override
    public @Nullable Connection connect(String address, Properties options, Duration timeout) throws SQLException {
        Properties all = new Properties();
        all.setProperty("ApplicationName", "lowwater source check");
        all.setProperty("loginTimeout", Long.toString(timeout.toSeconds()));
        all.setProperty("tcpKeepAlive", "true");
        all.putAll(options);
        // Values are read as the server prints them and bound in the same form. Only the extended protocol fetches rows
        // a few at a time.
        all.putAll(Map.of(
                "binaryTransfer",
                "false",
                "stringtype",
                "unspecified",
                "preferQueryMode",
                "extended",
                "logServerErrorDetail",
                "false"));
        return new Driver().connect(address.matches(".*//.*/.*") ? address : address + "/", all);
    }

    /** Nothing is set for the session, which a pooler may hand to the shop next. With row security off, a policy that would hide rows is an error. */
    @Override
    public void begin(Connection connection) throws SQLException {
        Sql.update(
                connection,
                "set transaction read only; set local row_security = off; set local timezone = 'UTC'; set local extra_float_digits = 3");
    }

    @Override
    public String clockQuery() {
        return "select (date_part('epoch', clock_timestamp()) * 1000)::bigint";
    }

    @Override
    public List<SourceTable> tables(Connection connection) throws SQLException {
        return Sql.list(connection, TABLES, row -> {
            TableName name = new TableName(row.getString(1), row.getString(2), row.getString(3));
            List<TableName> ancestors = Stream.of((Object[]) row.getArray(5).getArray())
                    .map(String[].class::cast)
                    .map(parts -> new TableName(name.database(), parts[0], parts[1]))
                    .toList();
            return new SourceTable(
                    name, quote(name.schema()) + "." + quote(name.table()), row.getBoolean(4), ancestors, false);
        });
    }

    @Override
    public List<SourceColumn> columns(Connection connection, SourceTable table) throws SQLException {
        return Sql.list(
                connection,
                COLUMNS,
                row -> {
                    String type = row.getString(2);
                    String quoted = quote(row.getString(1));
                    boolean isArray = row.getBoolean(3);
                    ValueKind kind = isArray && type.matches("bytea|interval|money|timetz|hstore")
                            ? ValueKind.UNKNOWN
                            : kind(type);
                    String expression = isArray
                            ? "left(to_json(" + quoted + ")::text, " + LONGEST_JSON + ")"
                            : expression(type).formatted(quoted);
                    return new SourceColumn(
                            row.getString(1),
                            type,
                            kind,
                            isArray,
                            row.getInt(4),
                            row.getBoolean(5),
                            expression,
                            quoted);
                },
                table.quoted());
    }

    @Override
    public String quote(String name) {
        return '"' + name.replace("\"", "\"\"") + '"';
    }

    /** A table that only inherits from another has change data of its own, so the parent is read without it. */
    @Override
    public String from(SourceTable table) {
        return (table.isPartitioned() ? "" : "only ") + table.quoted();
    }

    @Override
    public Object parameter(SourceColumn column, String text) {
        return text;
    }

    @Override
    public String isAfter(List<String> quotedColumns, List<Object> key, List<Object> parameters) {
        parameters.addAll(key);
        return "(" + String.join(", ", quotedColumns) + ") > ("
                + String.join(", ", Collections.nCopies(key.size(), "?")) + ")";
    }

    private static ValueKind kind(String type) {
        return switch (type) {
            case "int2", "int4", "int8", "oid" -> ValueKind.INTEGER;
            case "numeric", "money" -> ValueKind.DECIMAL;
            case "float4" -> ValueKind.FLOAT;
            case "float8" -> ValueKind.DOUBLE;
            case "bool" -> ValueKind.BOOLEAN;
            case "bit", "varbit" -> ValueKind.BITS;
            case "text",
                    "varchar",
                    "bpchar",
                    "citext",
                    "enum",
                    "uuid",
                    "xml",
                    "inet",
                    "cidr",
                    "macaddr",
                    "macaddr8",
                    "ltree",
                    "int4range",
                    "int8range",
                    "numrange",
                    "daterange" -> ValueKind.TEXT;
            case "date" -> ValueKind.DATE;
            case "time", "timetz" -> ValueKind.TIME;
            case "timestamp" -> ValueKind.TIMESTAMP;
            case "timestamptz" -> ValueKind.INSTANT;
            case "interval" -> ValueKind.INTERVAL;
            case "json", "jsonb", "hstore" -> ValueKind.JSON;
            case "bytea" -> ValueKind.BINARY;
            default -> ValueKind.UNKNOWN;
        };
    }

    /** A {@code char(n)} is not cast, which would drop the padding that change data keeps. */
    private static String expression(String type) {
        return switch (type) {
            case "text", "varchar", "citext", "xml" -> "left(%s::text, " + LONGEST_TEXT + ")";
            case "json", "jsonb" -> "left(%s::text, " + LONGEST_JSON + ")";
            case "hstore" -> "left(to_json(%s)::text, " + LONGEST_JSON + ")";
            case "bytea" -> "encode(substring(%s for " + LONGEST_TEXT + "), 'base64')";
            case "money" -> "%s::numeric";
            case "timetz" -> "(%s at time zone 'UTC')::time || 'Z'";
            case "interval" -> SECONDS;
            default -> "%s";
        };
    }
}
