package io.lowwater.store;

import io.lowwater.config.JoinSettings;
import io.lowwater.ingest.OrderRecord;
import io.lowwater.result.JoinRow;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Joins records with the stored rows of their orders, whose locks the caller holds. */
record Rejoin(JoinSettings join, JoinRows rows, DwdTopic topic) {

    /** Writes the difference that the records make. What is stored for a distrusted order counts for nothing. */
    void write(Connection connection, List<OrderRecord> records, Set<String> distrusted) throws SQLException {
        // Rows stay in the order of their ids, and so near each other in the index and in the table.
        Map<String, OrderBook> books = new LinkedHashMap<>();
        distrusted.forEach(orderId -> book(books, orderId));
        records.forEach(record -> book(books, record.orderId()).add(record));
        if (books.isEmpty()) {
            return;
        }
        Map<JoinRow.Key, JoinRow> before = new LinkedHashMap<>();
        rows.load(connection, books.keySet(), (key, row) -> {
            before.put(key, row);
            if (!distrusted.contains(key.orderId())) {
                row.records().forEach(book(books, key.orderId())::add);
            }
        });
        Map<JoinRow.Key, JoinRow> after = new LinkedHashMap<>();
        books.values().forEach(book -> after.putAll(book.rows()));

        Set<JoinRow.Key> touched = touched(records, books, after);
        List<JoinRow.Key> gone = new ArrayList<>();
        Map<JoinRow.Key, JoinRow> fresh = new LinkedHashMap<>(after);
        before.forEach((key, row) -> {
            if (!distrusted.contains(key.orderId()) && sameVersions(row, after.get(key))) {
                fresh.remove(key);
            } else {
                gone.add(key);
                if (isPublished(row)) {
                    touched.add(key);
                }
            }
        });
        long watermark = Watermarks.of(connection, join.partners().word());
        publish(connection, touched, after, fresh.keySet(), watermark);
        rows.delete(connection, gone);
        rows.insert(connection, fresh.values(), watermark);
        topic.flush();
    }

    private void publish(
            Connection connection,
            Set<JoinRow.Key> touched,
            Map<JoinRow.Key, JoinRow> after,
            Set<JoinRow.Key> fresh,
            long watermark)
            throws SQLException {
        Map<JoinRow.Key, JoinRow> undue = new HashMap<>();
        for (JoinRow.Key key : touched) {
            JoinRow row = after.get(key);
            if (row == null || row.first().isWithdrawal()) {
                topic.send(key, null);
            } else if (row.isPair() || isDue(row.first(), watermark)) {
                topic.send(key, row);
            } else {
                undue.put(key, row);
            }
        }
        // The stored watermark falls back when tasks are added during a replay. What was announced before still stands.
        Set<JoinRow.Key> announced = rows.announced(
                connection,
                undue.keySet().stream().filter(key -> !fresh.contains(key)).toList());
        for (Map.Entry<JoinRow.Key, JoinRow> row : undue.entrySet()) {
            topic.send(row.getKey(), announced.contains(row.getKey()) ? row.getValue() : null);
        }
    }

    /**
     * Every key that the records bear on, changed or not: an attempt that published and then failed to commit may have
     * left any of them wrong on the topic.
     */
    private Set<JoinRow.Key> touched(
            List<OrderRecord> records, Map<String, OrderBook> books, Map<JoinRow.Key, JoinRow> after) {
        Set<JoinRow.Key> touched = new HashSet<>();
        Set<JoinRow.Key> seen = new HashSet<>();
        for (OrderRecord record : records) {
            if (!seen.add(JoinRow.single(record).key())) {
                continue;
            }
            touchPadded(record, touched);
            for (OrderRecord other : book(books, record.orderId()).opposite(record)) {
                JoinRow.Key pair = JoinRow.pair(record, other).key();
                // Two plain records that are no pair now never were one.
                if (record.kind() != OrderRecord.Kind.EVENT || after.containsKey(pair)) {
                    touched.add(pair);
                    touchPadded(other, touched);
                }
            }
        }
        return touched;
    }

    private void touchPadded(OrderRecord record, Set<JoinRow.Key> touched) {
        if (join.type().pads(record.stream())) {
            touched.add(JoinRow.single(record).key());
        }
    }

    private boolean isPublished(JoinRow row) {
        return row.isPair() || join.type().pads(row.first().stream());
    }

    private boolean isDue(OrderRecord single, long watermark) {
        return join.latestPartner(single.stream(), single.ts()) < watermark;
    }

    private OrderBook book(Map<String, OrderBook> books, String orderId) {
        return books.computeIfAbsent(orderId, id -> new OrderBook(join));
    }

    private static boolean sameVersions(JoinRow row, @Nullable JoinRow other) {
        return other != null && sameVersion(row.order(), other.order()) && sameVersion(row.partner(), other.partner());
    }

    private static boolean sameVersion(@Nullable OrderRecord one, @Nullable OrderRecord other) {
        return one == null || other == null || OrderRecord.BY_VERSION.compare(one, other) == 0;
    }
}
