package io.lowwater.orders;

import io.lowwater.config.Settings;
import io.lowwater.config.StreamId;
import io.lowwater.config.StreamSettings;
import io.lowwater.orders.dimensions.DimensionRows;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;

/** The records in all joins' rows and in the dimensions, for whoever changes them outside a join's own sink. Each transaction ends with {@link #commit}. */
public final class StoredRecords implements AutoCloseable {
    private final Settings settings;
    private final List<Join> joins;

    /** A writer has a Kafka producer, so it is made only when it is needed. */
    private final Map<String, JoinWriter> writers = new HashMap<>();

    public StoredRecords(Settings settings) {
        this.settings = settings;
        joins = Join.all(settings);
    }

    /** Joins the records with what is stored for their orders, in every join that takes them. A dimension's go to its table. */
    public void merge(Connection connection, List<OrderRecord> records) throws SQLException {
        for (Join join : joins) {
            merge(connection, join, records.stream().filter(join::takes).toList());
        }
        for (StreamSettings dimension : settings.dwd().dimensions()) {
            new DimensionRows(dimension)
                    .upsert(
                            connection,
                            records.stream()
                                    .filter(record -> record.stream().equals(dimension.id()))
                                    .toList());
        }
    }

    void merge(Connection connection, Join join, List<OrderRecord> records) throws SQLException {
        if (!records.isEmpty()) {
            writers.computeIfAbsent(join.name(), name -> new JoinWriter(settings, join))
                    .merge(connection, records);
        }
    }

    /** Corrects what a transaction published that did not commit. It comes before anything else in an attempt. */
    public void correctFailedAttempt(Connection connection) throws SQLException {
        for (JoinWriter writer : writers.values()) {
            writer.correctFailedAttempt(connection);
        }
    }

    public void commit(Connection connection) throws SQLException {
        connection.commit();
        writers.values().forEach(JoinWriter::confirm);
    }

    /** The stream's live change-data rows in these orders. A row comes once for each built-in join that has it. */
    public Set<OrderRecord> liveRows(Connection connection, StreamId stream, List<String> orderIds)
            throws SQLException {
        Set<OrderRecord> records = new LinkedHashSet<>();
        for (Join join : joins) {
            if (!join.isDeclared() && join.settings().takes(stream)) {
                JoinRows rows = new JoinRows(join);
                List<JoinRow> own = rows.load(connection, orderIds, Integer.MAX_VALUE).stream()
                        .flatMap(stored -> stored.row().records())
                        .filter(record -> record.stream().equals(stream) && record.kind() == OrderRecord.Kind.ROW)
                        .distinct()
                        .map(JoinRow::unmatched)
                        .toList();
                rows.whole(connection, own, some -> some.forEach(row -> records.add(row.first())));
            }
        }
        return records;
    }

    /** A query for the {@code order_id} of each order that has a live change-data row of the stream in a built-in join. */
    public String ordersWithRowsQuery(StreamId stream) {
        StringJoiner query = new StringJoiner(" union ").setEmptyValue("select '' as order_id where false");
        for (Join join : joins) {
            for (Join.Side side : join.sides()) {
                if (!join.isDeclared() && side.stream().equals(stream)) {
                    query.add("select distinct order_id from %s where %s >= %s and %s is not null"
                            .formatted(
                                    join.rowsTable(), side.keyColumn(), OrderRecord.FIRST_ROW_KEY, side.timeColumn()));
                }
            }
        }
        return query.toString();
    }

    /** The condition that no join has a record whose stream and {@link OrderRecord#orderId} the expressions give. */
    public String isNotStored(String stream, String orderId) {
        StringJoiner condition = new StringJoiner(" and ").setEmptyValue("true");
        for (Join join : joins) {
            if (join.isDeclared()) {
                join.sides()
                        .forEach(side -> condition.add("not (%s = '%s' and exists (select from %s r where r.%s = %s))"
                                .formatted(
                                        stream,
                                        side.stream().word(),
                                        join.rowsTable(),
                                        side.firstIdColumn(),
                                        orderId)));
            } else {
                condition.add(
                        "not exists (select from " + join.revisionsTable() + " h where h.order_id = " + orderId + ")");
            }
        }
        return condition.toString();
    }

    @Override
    public void close() {
        writers.values().forEach(JoinWriter::close);
    }
}
