package io.lowwater.cli.verify.source;

import io.lowwater.cli.verify.source.Dialect.Listed;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamDeclaration;
import io.lowwater.config.StreamSettings;
import io.lowwater.config.TableName;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Streams the rows of one source table. */
final class SourceTable {
    /** A text is cut at 128 Ki characters, so one fetch holds about 13 MB for each column of long texts. */
    private static final int FETCH_SIZE = 100;

    private final Connection connection;
    private final StreamDeclaration stream;
    private final Listed table;
    private final RowMapping mapping;

    /**
     * Where a table's rows went.
     *
     * @param incomplete the number without an id or a time
     * @param uncompared the columns that were left out for their type
     */
    record Tally(
            StreamDeclaration stream,
            TableName table,
            long kept,
            long filtered,
            long incomplete,
            List<String> uncompared) {}

    SourceTable(Connection connection, Dialect dialect, Settings settings, StreamSettings stream, Listed table)
            throws SQLException {
        this.connection = connection;
        this.stream = stream.declaration();
        this.table = table;
        List<Column> columns = new ArrayList<>();
        try (Statement statement = connection.createStatement();
                ResultSet none = statement.executeQuery("select * from " + table.from() + " limit 0")) {
            ResultSetMetaData types = none.getMetaData();
            for (int i = 1; i <= types.getColumnCount(); i++) {
                columns.add(dialect.column(
                        types.getColumnLabel(i),
                        types.getColumnTypeName(i),
                        types.getColumnType(i),
                        types.getPrecision(i)));
            }
        }
        mapping = new RowMapping(settings, stream, table.name(), columns);
    }

    /** Reads at least the rows of these orders, or all rows for null. */
    Tally read(@Nullable List<String> orderIds, Consumer<SourceRow> rows) throws SQLException {
        if (orderIds == null) {
            return select("", List.of(), rows);
        }
        Optional<Column> orderId = mapping.searchableOrderId();
        List<?> keys = orderId.isPresent() ? orderId.get().keys(orderIds) : orderIds;
        if (keys.isEmpty()) {
            return select(" limit 0", List.of(), rows);
        }
        // A server refuses to search for text that the column's character set lacks.
        if (orderId.isEmpty() || !keys.stream().allMatch(key -> key.toString().matches("\\p{ASCII}*"))) {
            return select("", List.of(), rows);
        }
        String marks = String.join(", ", Collections.nCopies(keys.size(), "?"));
        return select(" where " + orderId.get().searchable() + " in (" + marks + ")", keys, rows);
    }

    private Tally select(String condition, List<?> parameters, Consumer<SourceRow> rows) throws SQLException {
        List<Column> columns = mapping.columns();
        String list = columns.stream().map(Column::expression).collect(Collectors.joining(", "));
        long kept = 0;
        long filtered = 0;
        long incomplete = 0;
        try (PreparedStatement statement =
                connection.prepareStatement("select " + list + " from " + table.from() + condition)) {
            for (int i = 0; i < parameters.size(); i++) {
                statement.setObject(i + 1, parameters.get(i));
            }
            statement.setFetchSize(FETCH_SIZE);
            try (ResultSet result = statement.executeQuery()) {
                while (result.next()) {
                    Map<String, Object> values = values(result, columns);
                    if (!mapping.passesFilter(values)) {
                        filtered++;
                        continue;
                    }
                    Optional<SourceRow> row = mapping.map(values);
                    row.ifPresent(rows);
                    kept += row.isPresent() ? 1 : 0;
                    incomplete += row.isPresent() ? 0 : 1;
                }
            }
        }
        return new Tally(stream, table.name(), kept, filtered, incomplete, mapping.uncompared());
    }

    private static Map<String, Object> values(ResultSet row, List<Column> columns) throws SQLException {
        Map<String, Object> values = new HashMap<>();
        for (int i = 0; i < columns.size(); i++) {
            Object value = columns.get(i).read(row, i + 1);
            if (value != null) {
                values.put(columns.get(i).name(), value);
            }
        }
        return values;
    }
}
