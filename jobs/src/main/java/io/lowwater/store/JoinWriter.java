package io.lowwater.store;

import io.lowwater.config.JoinSettings;
import io.lowwater.config.Settings;
import io.lowwater.ingest.DeadLetter;
import io.lowwater.ingest.LateMessages;
import io.lowwater.ingest.OrderRecord;
import io.lowwater.result.JoinRow;
import io.lowwater.result.OrderChange;
import io.lowwater.result.TaskWatermark;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Changes one join's rows and its DWD topic together. Each method leaves the commit to its caller. */
public final class JoinWriter implements AutoCloseable {
    private static final int ANNOUNCED_AT_ONCE = 10_000;

    private final Settings settings;
    private final JoinSettings join;
    private final Heads heads;
    private final JoinRows rows;
    private final DwdTopic topic;

    public JoinWriter(Settings settings, JoinSettings join) {
        this.settings = settings;
        this.join = join;
        heads = new Heads(JoinTable.of(join.partners()).heads());
        rows = new JoinRows(join);
        topic = new DwdTopic(settings.kafka(), join);
    }

    /**
     * Stores the join's changes as they are where its revisions hold.
     *
     * @param changes sorted by order id, one for each; all of them an order's first, or none
     * @return the other changes' records, which need a {@link #merge}
     */
    List<OrderRecord> apply(Connection connection, List<OrderChange> changes) throws SQLException {
        long horizon = Catalog.horizons(connection).orders();
        List<OrderRecord> toMerge = new ArrayList<>();
        List<OrderChange> whole = new ArrayList<>(changes.size());
        for (OrderChange change : changes) {
            if (horizon != TaskWatermark.NONE && change.records().anyMatch(record -> record.ts() < horizon)) {
                change.records().forEach(toMerge::add);
            } else {
                whole.add(change);
            }
        }
        Set<String> stale =
                changes.get(0).isFirst() ? heads.create(connection, whole) : heads.advance(connection, whole);
        List<JoinRow> added = new ArrayList<>();
        List<JoinRow> removed = new ArrayList<>();
        for (OrderChange change : whole) {
            if (stale.contains(change.orderId())) {
                change.records().forEach(toMerge::add);
            } else {
                Collections.addAll(added, change.added());
                Collections.addAll(removed, change.removed());
            }
        }
        for (JoinRow single : removed) {
            if (join.type().pads(single.first().stream())) {
                topic.send(single.key(), null);
            }
        }
        for (JoinRow row : added) {
            if (row.isPair()) {
                topic.send(row.key(), row);
            }
        }
        rows.delete(connection, removed.stream().map(JoinRow::key).toList());
        rows.insert(connection, added, Long.MIN_VALUE);
        topic.flush();
        return toMerge;
    }

    /** Joins the records with everything stored for their orders. */
    void merge(Connection connection, List<OrderRecord> records) throws SQLException {
        List<OrderRecord> kept =
                refuseBehind(connection, records, Catalog.horizons(connection).orders());
        heads.takeOver(connection, orderIds(kept));
        rebuild(connection, kept, Set.of());
    }

    /** Locks the orders for {@link #replace}. */
    public void lock(Connection connection, SortedSet<String> orderIds) throws SQLException {
        Catalog.horizons(connection);
        heads.takeOver(connection, orderIds);
    }

    /** Gives the locked orders the rows that follow from these records, whatever is stored. */
    public void replace(Connection connection, Set<String> orderIds, List<OrderRecord> records) throws SQLException {
        rebuild(connection, records, orderIds);
    }

    /** Publishes some of the padded rows whose interval has passed. Returns whether there may be more. */
    boolean announce(Connection connection) throws SQLException {
        long watermark = Watermarks.of(connection, join.partners().word());
        if (watermark == TaskWatermark.NONE) {
            return false;
        }
        List<String> due = rows.dueOrders(connection, watermark, ANNOUNCED_AT_ONCE);
        if (!due.isEmpty()) {
            heads.lock(connection, new TreeSet<>(due));
            for (JoinRow row : rows.takeDue(connection, due, watermark)) {
                topic.send(row.key(), row);
            }
            topic.flush();
        }
        return due.size() == ANNOUNCED_AT_ONCE;
    }

    @Override
    public void close() {
        topic.close();
    }

    private List<OrderRecord> refuseBehind(Connection connection, List<OrderRecord> records, long horizon)
            throws SQLException {
        List<OrderRecord> kept = new ArrayList<>(records.size());
        List<DeadLetter> refused = new ArrayList<>();
        for (OrderRecord record : records) {
            if (record.isWithdrawal() || record.ts() >= horizon) {
                kept.add(record);
            } else {
                String source = settings.orders().stream(record.stream()).topic();
                refused.add(LateMessages.behindHorizon(source, record, horizon));
            }
        }
        new DeadLetterStore().write(connection, refused);
        return kept;
    }

    /** Writes the difference that the records make. What is stored for a distrusted order counts for nothing. */
    private void rebuild(Connection connection, List<OrderRecord> records, Set<String> distrusted) throws SQLException {
        // Rows stay in the order of their ids, and so near each other in the index and in the table.
        Map<String, OrderBook> books = new LinkedHashMap<>();
        distrusted.forEach(orderId -> book(books, orderId));
        records.forEach(record -> book(books, record.orderId()).add(record));
        if (books.isEmpty()) {
            topic.flush();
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
        for (JoinRow.Key key : touched) {
            JoinRow row = after.get(key);
            topic.send(key, row != null && (row.isPair() || isDue(row.first(), watermark)) ? row : null);
        }
        rows.delete(connection, gone);
        rows.insert(connection, fresh.values(), watermark);
        topic.flush();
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
        return !single.isWithdrawal() && join.latestPartner(single.stream(), single.ts()) < watermark;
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

    private static SortedSet<String> orderIds(Collection<OrderRecord> records) {
        SortedSet<String> ids = new TreeSet<>();
        records.forEach(record -> ids.add(record.orderId()));
        return ids;
    }
}
