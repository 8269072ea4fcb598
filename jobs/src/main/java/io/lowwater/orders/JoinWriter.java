package io.lowwater.orders;

import io.lowwater.config.Settings;
import io.lowwater.core.Position;
import io.lowwater.core.Times;
import io.lowwater.format.DeadLetter;
import io.lowwater.postgres.Catalog;
import io.lowwater.postgres.DeadLetterStore;
import io.lowwater.progress.Watermarks;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Predicate;

/** Changes one join's rows and its DWD topic together. Each method leaves the commit to its caller. */
final class JoinWriter implements AutoCloseable {
    private static final int PUBLISHED_AT_ONCE = 10_000;

    private final Settings settings;
    private final Join join;
    private final OrderRevisions revisions;
    private final JoinRows rows;
    private final DwdTopic topic;
    private final Rejoin rejoin;

    JoinWriter(Settings settings, Join join) {
        this.settings = settings;
        this.join = join;
        revisions = new OrderRevisions(join.revisionsTable());
        rows = new JoinRows(join);
        topic = new DwdTopic(settings.kafka(), join);
        rejoin = new Rejoin(join, rows, topic);
    }

    /**
     * Stores each change as it is, if its order is at the revision that the change builds on.
     *
     * @param changes sorted by order id, one for each; either all are first changes of their orders, or none is
     * @return the other changes' records, which need a {@link #merge}
     */
    List<OrderRecord> apply(Connection connection, List<OrderChange> changes) throws SQLException {
        long horizon = Catalog.holdHorizons(connection).orders();
        List<OrderRecord> toMerge = new ArrayList<>();
        List<OrderChange> unpruned = new ArrayList<>(changes.size());
        for (OrderChange change : changes) {
            if (horizon != Times.NONE && change.records().anyMatch(record -> record.ts() < horizon)) {
                change.records().forEach(toMerge::add);
            } else {
                unpruned.add(change);
            }
        }
        Set<String> stale = changes.get(0).isFirst()
                ? revisions.create(connection, unpruned)
                : revisions.advance(connection, unpruned);
        List<JoinRow> added = new ArrayList<>();
        List<JoinRow> removed = new ArrayList<>();
        for (OrderChange change : unpruned) {
            if (stale.contains(change.orderId())) {
                change.records().forEach(toMerge::add);
            } else {
                Collections.addAll(added, change.added());
                Collections.addAll(removed, change.removed());
            }
        }
        for (JoinRow unmatched : removed) {
            if (join.publishesUnmatched(unmatched.first())) {
                topic.send(unmatched.key(), null);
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
        List<OrderRecord> kept = refuseBehind(
                connection, records, Catalog.holdHorizons(connection).orders());
        revisions.lockAndInvalidate(connection, orderIds(kept));
        rejoin.write(connection, kept, Set.of());
    }

    /** Gives the orders the rows that follow from these records and from the stored ones that are newer. */
    void replace(
            Connection connection, SortedSet<String> orderIds, List<OrderRecord> records, Predicate<Position> isNewer)
            throws SQLException {
        Catalog.holdHorizons(connection);
        revisions.lockAndInvalidate(connection, orderIds);
        List<OrderRecord> all = new ArrayList<>(records);
        for (JoinRows.Stored stored : rows.load(connection, orderIds)) {
            stored.row()
                    .records()
                    .filter(record -> isNewer.test(record.position()))
                    .forEach(all::add);
        }
        rejoin.write(connection, all, orderIds);
    }

    /** Publishes some of the unmatched rows whose interval has passed. Returns whether there may be more. */
    boolean publishDue(Connection connection) throws SQLException {
        long watermark = Watermarks.of(connection, join.stage());
        if (watermark == Times.NONE) {
            return false;
        }
        List<String> due = rows.dueOrders(connection, watermark, PUBLISHED_AT_ONCE);
        if (!due.isEmpty()) {
            revisions.lock(connection, new TreeSet<>(due));
            for (JoinRow row : rows.takeDue(connection, due, watermark)) {
                topic.send(row.key(), row);
            }
            topic.flush();
        }
        return due.size() == PUBLISHED_AT_ONCE;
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
                refused.add(LateOrder.behindHorizon(record, source, horizon));
            }
        }
        new DeadLetterStore().write(connection, refused);
        return kept;
    }

    private static SortedSet<String> orderIds(Collection<OrderRecord> records) {
        SortedSet<String> ids = new TreeSet<>();
        records.forEach(record -> ids.add(record.orderId()));
        return ids;
    }
}
