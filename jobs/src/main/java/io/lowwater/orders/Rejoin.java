package io.lowwater.orders;

import io.lowwater.orders.JoinRows.Stored;
import io.lowwater.progress.Watermarks;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Joins records with the stored rows of their orders, whose locks the caller holds. */
record Rejoin(Join join, JoinRows rows, DwdTopic topic) {

    /** Writes the difference that the records make. The replaced orders get the rows of these records alone, whatever is stored. */
    void write(Connection connection, List<OrderRecord> records, Set<String> replaced) throws SQLException {
        // Rows stay in the order of their ids, and so near each other in the index and in the table.
        Map<String, OrderBook> books = new LinkedHashMap<>();
        replaced.forEach(orderId -> book(books, orderId));
        records.forEach(record -> book(books, record.orderId()).add(record));
        if (books.isEmpty()) {
            return;
        }
        List<Stored> before = rows.load(connection, books.keySet());
        for (Stored stored : before) {
            if (!replaced.contains(stored.key().orderId())) {
                book(books, stored.key().orderId()).add(stored.row());
            }
        }
        Map<JoinRow.Key, JoinRow> after = new LinkedHashMap<>(2 * before.size());
        books.values().forEach(book -> book.rows().forEach(row -> after.put(row.key(), row)));

        Set<JoinRow.Key> touched = touched(records, books, after);
        List<Stored> gone = new ArrayList<>();
        List<JoinRow.Key> kept = new ArrayList<>();
        // Once an unmatched row is on the DWD topic, a replay does not withdraw it, although the stored watermark falls
        // back when the replay adds tasks.
        Set<JoinRow.Key> published = new HashSet<>();
        for (Stored stored : before) {
            JoinRow.Key key = stored.key();
            if (!replaced.contains(key.orderId()) && sameVersions(stored.row(), after.get(key))) {
                kept.add(key);
                if (!stored.row().isPair() && !stored.unpublished()) {
                    published.add(key);
                }
            } else {
                gone.add(stored);
                if (isPublished(stored.row())) {
                    touched.add(key);
                }
            }
        }
        long watermark = Watermarks.of(connection, join.stage());
        for (JoinRow.Key key : touched) {
            JoinRow row = after.get(key);
            boolean shown = row != null
                    && !row.first().isWithdrawal()
                    && (row.isPair() || isDue(row.first(), watermark) || published.contains(key));
            topic.send(key, shown ? row : null);
        }
        kept.forEach(after::remove);
        rows.deleteLoaded(connection, gone);
        rows.insert(connection, after.values(), watermark);
        topic.flush();
    }

    /**
     * Every key that the records bear on, changed or not: an attempt that published and then failed to commit may have
     * left any of them wrong on the topic.
     */
    private Set<JoinRow.Key> touched(
            List<OrderRecord> records, Map<String, OrderBook> books, Map<JoinRow.Key, JoinRow> after) {
        Set<JoinRow.Key> touched = new LinkedHashSet<>(2 * after.size());
        Set<JoinRow.Key> seen = new HashSet<>();
        for (OrderRecord record : records) {
            if (!seen.add(JoinRow.unmatched(record).key())) {
                continue;
            }
            touchUnmatched(record, touched);
            for (OrderRecord other : book(books, record.orderId()).opposite(record)) {
                JoinRow.Key pair = JoinRow.pair(record, other).key();
                // Two plain records that are no pair now never were one.
                if (record.kind() != OrderRecord.Kind.EVENT || after.containsKey(pair)) {
                    touched.add(pair);
                    touchUnmatched(other, touched);
                }
            }
        }
        return touched;
    }

    private void touchUnmatched(OrderRecord record, Set<JoinRow.Key> touched) {
        if (join.publishesUnmatched(record)) {
            touched.add(JoinRow.unmatched(record).key());
        }
    }

    private boolean isPublished(JoinRow row) {
        return row.isPair() || join.publishesUnmatched(row.first());
    }

    private boolean isDue(OrderRecord unmatched, long watermark) {
        return join.latestPartner(unmatched) < watermark;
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
