package io.lowwater.store;

import io.lowwater.config.JoinSettings;
import io.lowwater.config.Settings;
import io.lowwater.ingest.OrderRecord;
import io.lowwater.result.JoinRow;
import io.lowwater.result.JoinUpdate;
import io.lowwater.result.OrderChange;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Stores what one of the orders job's joins has made. */
public final class JoinStore implements Store<JoinUpdate> {
    private static final long serialVersionUID = 1;

    private final Settings settings;
    private final JoinSettings join;
    private transient @Nullable JoinWriter writer;

    public JoinStore(Settings settings, JoinSettings join) {
        this.settings = settings;
        this.join = join;
    }

    @Override
    public int weight(JoinUpdate update) {
        int weight = 1;
        for (OrderChange change : update.changes()) {
            for (JoinRow row : change.added()) {
                weight += row.first().weight();
            }
        }
        return weight;
    }

    @Override
    public void write(Connection connection, List<JoinUpdate> batch) throws SQLException {
        if (writer == null) {
            writer = new JoinWriter(settings, join);
        }
        List<OrderChange> changes = onePerOrder(batch);
        // Each of the three steps locks other orders, so it needs a transaction of its own to keep the lock order.
        List<OrderRecord> toMerge = new ArrayList<>();
        for (boolean first : List.of(true, false)) {
            List<OrderChange> some =
                    changes.stream().filter(change -> change.isFirst() == first).toList();
            if (!some.isEmpty()) {
                toMerge.addAll(apply(connection, writer, some));
                connection.commit();
            }
        }
        if (!toMerge.isEmpty()) {
            writer.merge(connection, toMerge);
        }
        Watermarks.advance(
                connection, join.partners().word(), batch.get(batch.size() - 1).watermark());
        if (join.type() != JoinSettings.Type.INNER) {
            // So does each round.
            do {
                connection.commit();
            } while (writer.announce(connection));
        }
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
            if (!Shortcut.UNIQUE_VIOLATION.equals(e.getSQLState())) {
                throw e;
            }
            // Someone wrote rows without moving the revision.
            connection.rollback();
            return changes.stream().flatMap(OrderChange::records).toList();
        }
    }

    private static List<OrderChange> onePerOrder(List<JoinUpdate> batch) {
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

    /** One order's changes as one. If they do not follow from each other, it builds on a revision that never was. */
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
