package io.lowwater.orders;

import io.lowwater.config.JoinSettings;
import io.lowwater.config.Settings;
import io.lowwater.postgres.CopyFirst;
import io.lowwater.postgres.PinnedSettings;
import io.lowwater.postgres.Store;
import io.lowwater.progress.Watermarks;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Stores the changes that one {@link JoinOperator} emits. */
final class JoinStore implements Store<JoinOperator.Update> {
    private static final long serialVersionUID = 1;

    private final Settings settings;
    private final Join join;
    private transient @Nullable JoinWriter writer;

    JoinStore(Settings settings, Join join) {
        this.settings = settings;
        this.join = join;
    }

    @Override
    public int weight(JoinOperator.Update update) {
        int weight = 1;
        for (OrderChange change : update.changes()) {
            for (JoinRow row : change.added()) {
                weight += Math.max(
                        row.first().weight(),
                        row.partner() == null ? 0 : row.partner().weight());
            }
        }
        return weight;
    }

    @Override
    public void write(Connection connection, List<JoinOperator.Update> batch) throws SQLException {
        if (writer == null) {
            writer = new JoinWriter(settings, join);
        }
        writer.correctFailedAttempt(connection);
        List<OrderChange> changes = onePerOrder(batch);
        // New orders, known orders and merges are each locked in id order.
        // One transaction over two of these could deadlock.
        List<OrderRecord> toMerge = new ArrayList<>();
        for (boolean first : List.of(true, false)) {
            List<OrderChange> some =
                    changes.stream().filter(change -> change.isFirst() == first).toList();
            if (!some.isEmpty()) {
                toMerge.addAll(apply(connection, writer, some));
                writer.commit(connection);
            }
        }
        if (!toMerge.isEmpty()) {
            writer.merge(connection, toMerge);
        }
        Watermarks.advance(connection, join.stage(), batch.get(batch.size() - 1).watermark());
        // Each round of due rows locks other orders, and one transaction over several could deadlock.
        writer.commit(connection);
        for (boolean more = join.settings().type() != JoinSettings.Type.INNER; more; writer.commit(connection)) {
            more = writer.publishDue(connection);
        }
    }

    @Override
    public Map<String, String> pinned() {
        return PinnedSettings.ofDwd(settings);
    }

    @Override
    public void close() {
        if (writer != null) {
            writer.close();
        }
    }

    private static List<OrderRecord> apply(Connection connection, JoinWriter writer, List<OrderChange> changes)
            throws SQLException {
        try {
            return writer.apply(connection, changes);
        } catch (SQLException e) {
            if (!CopyFirst.UNIQUE_VIOLATION.equals(e.getSQLState())) {
                throw e;
            }
            // Someone has inserted rows by hand, without moving the revision. A merge takes them into account.
            connection.rollback();
            return changes.stream().flatMap(OrderChange::records).toList();
        }
    }

    private static List<OrderChange> onePerOrder(List<JoinOperator.Update> batch) {
        List<OrderChange> all = new ArrayList<>();
        batch.forEach(update -> all.addAll(List.of(update.changes())));
        all.sort(Comparator.comparing(OrderChange::orderId));
        List<OrderChange> joined = new ArrayList<>(all.size());
        int from = 0;
        for (int to = 1; to <= all.size(); to++) {
            if (to == all.size() || !all.get(to).orderId().equals(all.get(from).orderId())) {
                joined.add(to - from == 1 ? all.get(from) : chain(all.subList(from, to)));
                from = to;
            }
        }
        return joined;
    }

    /**
     * Combines one order's changes, oldest first, into one.
     *
     * <p>Say the first goes from revision 0 to 7 and adds the order as an unmatched row, and the second goes from 7 to 9,
     * removes that row and adds a pair. Together they go from 0 to 9 and add only the pair. If the second started at any
     * revision but 7, the join has dropped part of the order from memory in between. The result then claims a previous
     * revision that no row can have, a negative one, so that all its records are merged with what is stored.
     */
    private static OrderChange chain(List<OrderChange> changes) {
        OrderChange first = changes.get(0);
        long revision = changes.get(changes.size() - 1).revision();
        for (int i = 1; i < changes.size(); i++) {
            if (changes.get(i).previous() != changes.get(i - 1).revision()) {
                JoinRow[] all = changes.stream()
                        .flatMap(change -> List.of(change.added()).stream())
                        .toArray(JoinRow[]::new);
                return new OrderChange(first.orderId(), ~revision, revision, all, new JoinRow[0]);
            }
        }
        Map<JoinRow.Key, JoinRow> added = new LinkedHashMap<>();
        List<JoinRow> removed = new ArrayList<>();
        for (OrderChange change : changes) {
            for (JoinRow row : change.removed()) {
                if (added.remove(row.key()) == null) {
                    removed.add(row);
                }
            }
            for (JoinRow row : change.added()) {
                added.put(row.key(), row);
            }
        }
        return new OrderChange(
                first.orderId(),
                first.previous(),
                revision,
                added.values().toArray(JoinRow[]::new),
                removed.toArray(JoinRow[]::new));
    }
}
