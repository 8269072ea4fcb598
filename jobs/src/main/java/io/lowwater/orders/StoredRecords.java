package io.lowwater.orders;

import io.lowwater.config.OrderStream;
import io.lowwater.config.Settings;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** The records in all joins' rows, for whoever changes them outside a join's own sink. Each transaction ends with {@link #commit}. */
public final class StoredRecords implements AutoCloseable {
    private final Settings settings;
    private final List<Join> joins;

    /** A writer has a Kafka producer, so it is made only when it is needed. */
    private final Map<String, JoinWriter> writers = new HashMap<>();

    public StoredRecords(Settings settings) {
        this.settings = settings;
        joins = Join.all(settings);
    }

    /** Joins the records with what is stored for their orders, in every join that takes them. */
    public void merge(Connection connection, List<OrderRecord> records) throws SQLException {
        for (Join join : joins) {
            merge(connection, join, records.stream().filter(join::takes).toList());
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

    /** The stream's live change-data rows in these orders. A row comes once for each join that has it. */
    public Set<OrderRecord> liveRows(Connection connection, OrderStream stream, List<String> orderIds)
            throws SQLException {
        Set<OrderRecord> records = new LinkedHashSet<>();
        for (Join join : joins) {
            if (join.side(stream).isPresent()) {
                JoinRows rows = new JoinRows(join);
                List<JoinRow> own = rows.load(connection, orderIds, Integer.MAX_VALUE).stream()
                        .flatMap(stored -> stored.row().records())
                        .filter(record -> record.stream() == stream && record.kind() == OrderRecord.Kind.ROW)
                        .distinct()
                        .map(JoinRow::unmatched)
                        .toList();
                rows.whole(connection, own, some -> some.forEach(row -> records.add(row.first())));
            }
        }
        return records;
    }

    /** A query for the {@code order_id} of each order that has a live change-data row of the stream. */
    public String ordersWithRowsQuery(OrderStream stream) {
        return joins.stream()
                .flatMap(join -> join.side(stream).stream()
                        .map(side -> "select distinct order_id from %s where %s >= %s and %s is not null"
                                .formatted(
                                        join.rowsTable(),
                                        side.keyColumn(),
                                        OrderRecord.FIRST_ROW_KEY,
                                        side.timeColumn())))
                .collect(Collectors.joining(" union "));
    }

    /** The condition that no join has the order whose id the expression gives. */
    public String isNotStored(String orderId) {
        return joins.stream()
                .map(join ->
                        "not exists (select from " + join.revisionsTable() + " h where h.order_id = " + orderId + ")")
                .collect(Collectors.joining(" and "));
    }

    @Override
    public void close() {
        writers.values().forEach(JoinWriter::close);
    }
}
