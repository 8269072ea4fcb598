package io.lowwater.orders.dimensions;

import io.lowwater.config.SideColumns;
import io.lowwater.config.SideColumns.Typed;
import io.lowwater.config.StreamSettings;
import io.lowwater.core.Position;
import io.lowwater.orders.OrderRecord;
import io.lowwater.orders.RecordQueries;
import io.lowwater.orders.fields.TypedColumns;
import io.lowwater.postgres.Sql;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/**
 * The statements on one dimension's table. A row is replaced only by a greater version, and a deleted one stays as a mark, so
 * records may come again and in any order.
 */
public record DimensionRows(StreamSettings dimension) implements Serializable {
    private static final int VERSION_BYTES = 2 * Long.BYTES + 3 * Integer.BYTES + 1;

    /** The view of its current rows. */
    public String relation() {
        return dimension.id().word();
    }

    public String table() {
        return relation() + "_rows";
    }

    public List<Typed> columns() {
        return SideColumns.typed(dimension, "");
    }

    /** A query for its rows and its marks of deleted ones, as {@code id}, {@code row_key}, {@code row_version}, {@code row_deleted} and the {@code TypedValues} as {@code typed}. The version is also there as {@code kafka_timestamp, generation, part, kafka_offset, record_index}. */
    public String rowsQuery() {
        return "select "
                + String.join(
                        ", ",
                        "id, row_key, row_version, row_deleted",
                        TypedColumns.asObject(columns()) + " as typed",
                        RecordQueries.number("row_version", 0, Long.BYTES) + " # (1::bigint << 63) as kafka_timestamp",
                        RecordQueries.number("row_version", 8, Integer.BYTES) + " as part",
                        RecordQueries.number("row_version", 12, Long.BYTES) + " as kafka_offset",
                        RecordQueries.number("row_version", 20, Integer.BYTES) + " as record_index",
                        RecordQueries.number("row_version", 24, Integer.BYTES) + " as generation")
                + " from " + table();
    }

    /** Stores the records, within the caller's transaction. */
    public void upsert(Connection connection, List<OrderRecord> records) throws SQLException {
        if (records.isEmpty()) {
            return;
        }
        try (PreparedStatement statement = connection.prepareStatement(upsertStatement())) {
            for (OrderRecord record : records) {
                bind(statement, record);
                statement.addBatch();
            }
            statement.executeBatch();
        }
    }

    /**
     * Marks the rows with these ids as deleted at the least version, so that any record replaces them, unless they have been written since they were seen.
     *
     * @param seen a table with the {@code id}, the {@code row_key} and the {@code row_version} of each
     */
    public void reset(Connection connection, String seen, List<String> ids) throws SQLException {
        Sql.update(
                connection,
                "update " + table()
                        + " d set row_deleted = true, row_version = '', updated_at = default, change_id = default"
                        + columns().stream()
                                .map(column -> ", " + column.quoted() + " = null")
                                .collect(Collectors.joining())
                        + " from " + seen
                        + " s where (d.id, d.row_key, d.row_version) = (s.id, s.row_key, s.row_version) and s.id = any (?)",
                (Object) ids.toArray(String[]::new));
    }

    String upsertStatement() {
        List<String> names = new ArrayList<>(List.of("row_version", "row_deleted"));
        columns().forEach(column -> names.add(column.quoted()));
        return """
                insert into %s as d (id, row_key, %s)
                select ?, ?, ?, ?%s from (select ?::jsonb as typed) as given
                on conflict (id, row_key) do update set %s, updated_at = default, change_id = default
                where excluded.row_version > d.row_version""".formatted(
                        table(),
                        String.join(", ", names),
                        columns().stream()
                                .map(column -> ", " + TypedColumns.fromObject(column, "typed"))
                                .collect(Collectors.joining()),
                        names.stream().map(name -> name + " = excluded." + name).collect(Collectors.joining(", ")));
    }

    static void bind(PreparedStatement statement, OrderRecord record) throws SQLException {
        statement.setString(1, record.orderId());
        statement.setLong(2, record.key());
        statement.setBytes(3, version(record));
        statement.setBoolean(4, record.isWithdrawal());
        statement.setString(5, record.columns());
    }

    /** Bytes that compare as {@link OrderRecord#BY_VERSION} does. A release fixes this form. */
    private static byte[] version(OrderRecord record) {
        Position at = record.position();
        return ByteBuffer.allocate(VERSION_BYTES)
                .putLong(record.timestamp() ^ Long.MIN_VALUE)
                .putInt(at.partition())
                .putLong(at.offset())
                .putInt(at.index())
                .putInt(at.generation())
                .put((byte) (record.isWithdrawal() ? 1 : 0))
                .array();
    }
}
