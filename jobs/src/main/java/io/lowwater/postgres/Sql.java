package io.lowwater.postgres;

import io.lowwater.core.Limits;
import io.lowwater.core.Times;
import java.sql.Array;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Statements with bound parameters. A Java array binds as a PostgreSQL array, for {@code unnest}. */
public final class Sql {
    private static final int FETCH_SIZE = 10_000;
    private static final int SMALL_FETCH_SIZE = 200;

    private Sql() {}

    /** Makes a value from the current row. */
    public interface Mapper<T> {
        T map(ResultSet row) throws SQLException;
    }

    /** Takes some values of one column. */
    public interface PageVisitor {
        void visit(List<String> values) throws SQLException;
    }

    /** Takes the current row. */
    public interface Visitor {
        void visit(ResultSet row) throws SQLException;
    }

    public static int update(Connection connection, String sql, @Nullable Object... parameters) throws SQLException {
        try (PreparedStatement statement = prepare(connection, sql, parameters)) {
            statement.execute();
            return statement.getUpdateCount();
        }
    }

    /** Visits each row. Inside a transaction the rows are streamed; outside one, the driver fetches them all first. */
    public static void each(Connection connection, String sql, Visitor visitor, @Nullable Object... parameters)
            throws SQLException {
        each(connection, FETCH_SIZE, sql, visitor, parameters);
    }

    /** Like {@link #each}, for rows that may be large. */
    public static void eachInSmallFetches(
            Connection connection, String sql, Visitor visitor, @Nullable Object... parameters) throws SQLException {
        each(connection, SMALL_FETCH_SIZE, sql, visitor, parameters);
    }

    private static void each(
            Connection connection, int fetchSize, String sql, Visitor visitor, @Nullable Object... parameters)
            throws SQLException {
        try (PreparedStatement statement = prepare(connection, sql, parameters)) {
            statement.setFetchSize(fetchSize);
            try (ResultSet rows = statement.executeQuery()) {
                while (rows.next()) {
                    visitor.visit(rows);
                }
            }
        }
    }

    public static <T> List<T> list(Connection connection, String sql, Mapper<T> mapper, @Nullable Object... parameters)
            throws SQLException {
        List<T> values = new ArrayList<>();
        each(connection, sql, row -> values.add(mapper.map(row)), parameters);
        return values;
    }

    public static <T> T one(Connection connection, String sql, Mapper<T> mapper, @Nullable Object... parameters)
            throws SQLException {
        return list(connection, sql, mapper, parameters).get(0);
    }

    public static boolean exists(Connection connection, String sql, @Nullable Object... parameters)
            throws SQLException {
        return one(connection, "select exists (" + sql + ")", row -> row.getBoolean(1), parameters);
    }

    /** Gives the visitor the values of a table's indexed column of text in order, so many at a time. It may commit. */
    public static void inPages(Connection connection, String column, String table, int size, PageVisitor visitor)
            throws SQLException {
        String query = "select " + column + " from " + table + " where " + column + " > ? order by 1 limit " + size;
        List<String> page = list(connection, query, row -> row.getString(1), "");
        while (!page.isEmpty()) {
            visitor.visit(page);
            page = list(connection, query, row -> row.getString(1), page.get(page.size() - 1));
        }
    }

    /** A from-clause for all of a small table, or about 1,000 pages of a large one, so that the answer comes at once. */
    public static String sample(String table, String alias) {
        return table + " " + alias + " tablesample system (least(100, 100.0 * 1000 * 8192 / (1 + pg_relation_size('"
                + table + "'))))";
    }

    /** The text as a literal of SQL, for a statement that takes no parameters, such as a view's. */
    public static String literal(String text) {
        return "E'" + text.replace("\\", "\\\\").replace("'", "''") + "'";
    }

    /** The elements of a column of {@code text[]}, or null. */
    public static @Nullable List<String> textsOrNull(ResultSet row, int column) throws SQLException {
        Array array = row.getArray(column);
        return array == null ? null : List.of((String[]) array.getArray());
    }

    /** The one number that the query returns, such as a count. */
    public static long number(Connection connection, String sql, @Nullable Object... parameters) throws SQLException {
        return one(connection, sql, row -> row.getLong(1), parameters);
    }

    /** A column's number, or the given one for null. */
    public static long longOr(ResultSet row, int column, long absent) throws SQLException {
        long value = row.getLong(column);
        return row.wasNull() ? absent : value;
    }

    public static <T> String[] texts(Collection<T> values, Function<T, String> field) {
        return values.stream().map(field).toArray(String[]::new);
    }

    public static <T> long[] longs(Collection<T> values, ToLongFunction<T> field) {
        return values.stream().mapToLong(field).toArray();
    }

    public static <T> double[] doubles(Collection<T> values, ToDoubleFunction<T> field) {
        return values.stream().mapToDouble(field).toArray();
    }

    /** The elements of a column of {@code float8[]}, with NaN for null. */
    public static double[] doubles(Array column) throws SQLException {
        @Nullable Double[] boxed = (@Nullable Double[]) column.getArray();
        double[] values = new double[boxed.length];
        for (int i = 0; i < values.length; i++) {
            values[i] = Objects.requireNonNullElse(boxed[i], Double.NaN);
        }
        return values;
    }

    /** The statement with its parameters bound, which the caller closes. */
    public static PreparedStatement prepare(Connection connection, String sql, @Nullable Object[] parameters)
            throws SQLException {
        PreparedStatement statement = connection.prepareStatement(sql);
        for (int i = 0; i < parameters.length; i++) {
            statement.setObject(i + 1, parameters[i]);
        }
        return statement;
    }

    /** The time, or for one before any window's start, such as {@link Times#NONE}, the earliest that {@code from_millis} is safe with. */
    public static long atLeastEarliest(long time) {
        return Math.max(time, 3 * Limits.EARLIEST_TIME);
    }
}
