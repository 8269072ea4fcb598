package io.lowwater.dwd.source;

import io.lowwater.config.TableName;
import io.lowwater.postgres.Sql;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;
import org.mariadb.jdbc.Driver;

/** A source in MySQL or MariaDB. */
final class MysqlDialect implements Dialect {
    private static final String TABLES = """
            select table_schema, table_name, coalesce(table_schema <> database(), false) from information_schema.tables
            where table_type in ('BASE TABLE', 'SYSTEM VERSIONED') and table_schema not in ('mysql', 'sys', 'performance_schema') order by 1, 2""";

    private static final String COLUMNS = """
            select column_name, data_type, column_type, coalesce(datetime_precision, 0), numeric_precision from information_schema.columns
            where table_schema = ? and table_name = ? order by ordinal_position""";

    @Override
    public @Nullable Connection connect(String address, Properties options, Duration timeout) throws SQLException {
        Properties all = new Properties();
        all.setProperty("connectTimeout", Long.toString(timeout.toMillis()));
        all.putAll(options);
        all.putAll(Map.of("tinyInt1isBit", "false", "allowLocalInfile", "false"));
        return new Driver().connect(address.replaceFirst("^jdbc:mysql:", "jdbc:mariadb:"), all);
    }

    /** The server drops a reader that pauses for {@code net_write_timeout}. */
    @Override
    public void begin(Connection connection) throws SQLException {
        Sql.update(
                connection,
                "set time_zone = '+00:00', net_write_timeout = 600, sql_select_limit = 18446744073709551615");
        Sql.update(connection, "start transaction read only");
    }

    @Override
    public String clockQuery() {
        return "select cast(unix_timestamp(now(3)) * 1000 as signed)";
    }

    @Override
    public List<SourceTable> tables(Connection connection) throws SQLException {
        return Sql.list(
                connection,
                TABLES,
                row -> new SourceTable(
                        new TableName(row.getString(1), "", row.getString(2)),
                        quote(row.getString(1)) + "." + quote(row.getString(2)),
                        false,
                        List.of(),
                        row.getBoolean(3)));
    }

    @Override
    public List<SourceColumn> columns(Connection connection, SourceTable table) throws SQLException {
        return Sql.list(
                connection,
                COLUMNS,
                row -> {
                    String type = row.getString(2);
                    String quoted = quote(row.getString(1));
                    ValueKind kind = type.equals("bigint") && row.getString(3).contains("unsigned")
                            ? ValueKind.DECIMAL
                            : kind(type);
                    String expression =
                            switch (kind) {
                                // The server prints only six digits of a FLOAT, but all of a DOUBLE. A sum has no
                                // ZEROFILL.
                                case FLOAT -> quoted + " + 0e0";
                                case INTEGER, DECIMAL -> quoted + " + 0";
                                case BITS -> "lpad(bin(" + quoted + "), " + row.getInt(5) + ", '0')";
                                case BINARY -> "to_base64(left(" + quoted + ", " + LONGEST_TEXT + "))";
                                default ->
                                    "left(cast(" + quoted + " as char), "
                                            + (kind == ValueKind.JSON ? LONGEST_JSON : LONGEST_TEXT) + ")";
                            };
                    String key = kind == ValueKind.BINARY
                            ? "hex(" + quoted + ")"
                            : isOrderedByNumber(type) ? quoted + " + 0" : expression;
                    return new SourceColumn(row.getString(1), type, kind, false, row.getInt(4), true, expression, key);
                },
                table.name().database(),
                table.name().table());
    }

    @Override
    public String quote(String name) {
        return '`' + name.replace("`", "``") + '`';
    }

    @Override
    public String from(SourceTable table) {
        return table.quoted();
    }

    /** The server would compare a number with text as two doubles, which cannot tell large numbers apart. */
    @Override
    public Object parameter(SourceColumn column, String text) {
        return switch (column.kind()) {
            case INTEGER, DECIMAL, FLOAT, DOUBLE -> new BigDecimal(text);
            case BINARY -> HexFormat.of().parseHex(text);
            default -> isOrderedByNumber(column.type()) ? new BigDecimal(text) : text;
        };
    }

    /** The server uses no index for a comparison of two rows, so each column gets a condition of its own. */
    @Override
    public String isAfter(List<String> quotedColumns, List<Object> key, List<Object> parameters) {
        StringJoiner any = new StringJoiner(" or ", "(", ")");
        StringBuilder equalSoFar = new StringBuilder();
        for (int i = 0; i < key.size(); i++) {
            any.add(equalSoFar + quotedColumns.get(i) + " > ?");
            parameters.addAll(key.subList(0, i + 1));
            equalSoFar.append(quotedColumns.get(i)).append(" = ? and ");
        }
        return any.toString();
    }

    private static boolean isOrderedByNumber(String type) {
        return type.equals("enum") || type.equals("set") || type.equals("bit");
    }

    private static ValueKind kind(String type) {
        return switch (type) {
            case "tinyint", "smallint", "mediumint", "int", "bigint", "year" -> ValueKind.INTEGER;
            case "decimal" -> ValueKind.DECIMAL;
            case "float" -> ValueKind.FLOAT;
            case "double" -> ValueKind.DOUBLE;
            case "bit" -> ValueKind.BITS;
            case "char", "varchar", "enum", "tinytext", "text", "mediumtext", "longtext" -> ValueKind.TEXT;
            case "set" -> ValueKind.SET;
            case "date" -> ValueKind.DATE;
            case "time" -> ValueKind.TIME;
            case "datetime" -> ValueKind.TIMESTAMP;
            case "timestamp" -> ValueKind.INSTANT;
            case "json" -> ValueKind.JSON;
            case "binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob" -> ValueKind.BINARY;
            default -> ValueKind.UNKNOWN;
        };
    }
}
