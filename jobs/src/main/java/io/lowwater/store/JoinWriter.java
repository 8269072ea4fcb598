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
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;

/** Changes one join's rows and its DWD topic together. Each method leaves the commit to its caller. */
public final class JoinWriter implements AutoCloseable {
    private static final int ANNOUNCED_AT_ONCE = 10_000;

    private final Settings settings;
    private final JoinSettings join;
    private final Heads heads;
    private final JoinRows rows;
    private final DwdTopic topic;
    private final Rejoin rejoin;

    public JoinWriter(Settings settings, JoinSettings join) {
        this.settings = settings;
        this.join = join;
        heads = new Heads(JoinTable.of(join.partners()).heads());
        rows = new JoinRows(join);
        topic = new DwdTopic(settings.kafka(), join);
        rejoin = new Rejoin(join, rows, topic);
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
        rejoin.write(connection, kept, Set.of());
    }

    /** Locks the orders for {@link #replace}. */
    public void lock(Connection connection, SortedSet<String> orderIds) throws SQLException {
        Catalog.horizons(connection);
        heads.takeOver(connection, orderIds);
    }

    /** Gives the locked orders the rows that follow from these records, whatever is stored. */
    public void replace(Connection connection, Set<String> orderIds, List<OrderRecord> records) throws SQLException {
        rejoin.write(connection, records, orderIds);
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

    private static SortedSet<String> orderIds(Collection<OrderRecord> records) {
        SortedSet<String> ids = new TreeSet<>();
        records.forEach(record -> ids.add(record.orderId()));
        return ids;
    }
}
