package io.lowwater.store;

import io.lowwater.result.OrderChange;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;

/**
 * One row for each order: the lock on its rows, and the revision that they are at. Orders are locked by id, so changes
 * come sorted by it, one for each.
 */
final class Heads {
    private final String table;
    private final Shortcut shortcut = new Shortcut();
    private final CopyRows copier = new CopyRows();

    Heads(String table) {
        this.table = table;
    }

    /** Creates the orders that do not exist, at their changes' revisions. Returns the ids of the others. */
    Set<String> create(Connection connection, List<OrderChange> changes) throws SQLException {
        CopyRows.Encoder<OrderChange> head =
                (change, out) -> out.text(change.orderId()).bigint(change.revision());
        if (shortcut.attempt(
                connection,
                changes.size(),
                () -> copier.copy(connection, table, "order_id, revision", changes, head))) {
            return Set.of();
        }
        return unless(
                connection,
                changes,
                "insert into " + table + " (order_id, revision) select * from unnest(?::text[], ?::bigint[]) "
                        + "on conflict do nothing returning order_id",
                Sql.texts(changes, OrderChange::orderId),
                Sql.longs(changes, OrderChange::revision));
    }

    /** Locks the orders that are at their changes' previous revisions, and moves them on. Returns the others' ids. */
    Set<String> advance(Connection connection, List<OrderChange> changes) throws SQLException {
        return unless(
                connection,
                changes,
                "update " + table + " set revision = next from unnest(?::text[], ?::bigint[], ?::bigint[]) "
                        + "as i (id, previous, next) where order_id = id and revision = previous returning order_id",
                Sql.texts(changes, OrderChange::orderId),
                Sql.longs(changes, OrderChange::previous),
                Sql.longs(changes, OrderChange::revision));
    }

    /** Locks the orders, and tells the join that it no longer knows all their records. */
    void takeOver(Connection connection, SortedSet<String> orderIds) throws SQLException {
        upsert(connection, orderIds, "h.revision <> 0");
    }

    void lock(Connection connection, SortedSet<String> orderIds) throws SQLException {
        upsert(connection, orderIds, "false");
    }

    private void upsert(Connection connection, SortedSet<String> orderIds, String condition) throws SQLException {
        Sql.update(
                connection,
                "insert into " + table + " as h (order_id, revision) select unnest(?::text[]), 0 "
                        + "on conflict (order_id) do update set revision = 0 where " + condition,
                (Object) orderIds.toArray(String[]::new));
    }

    /** The changes' ids, less those that the statement returns. */
    private static Set<String> unless(
            Connection connection, List<OrderChange> changes, String sql, Object... parameters) throws SQLException {
        Set<String> others = new HashSet<>(2 * changes.size());
        changes.forEach(change -> others.add(change.orderId()));
        Sql.each(connection, sql, row -> others.remove(row.getString(1)), parameters);
        return others;
    }
}
