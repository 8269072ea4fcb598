package io.lowwater.orders;

import io.lowwater.postgres.CopyFirst;
import io.lowwater.postgres.CopyRows;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;

/**
 * A join's table of one row for each order, which is the lock on the order's rows and holds the revision that they are at, and the id of the last transaction that changed them. To avoid deadlocks, orders are locked in the order of their ids, so changes must come sorted, one for each order.
 */
final class OrderRevisions {
    private final String table;
    private final CopyFirst copyFirst = new CopyFirst();
    private final CopyRows copier = new CopyRows();

    OrderRevisions(String table) {
        this.table = table;
    }

    /** Creates the orders that do not exist, at their changes' revisions. Returns the ids of the others. */
    Set<String> create(Connection connection, List<OrderChange> changes) throws SQLException {
        CopyRows.Encoder<OrderChange> encoder =
                (change, out) -> out.text(change.orderId()).bigint(change.revision());
        if (copyFirst.attempt(
                connection,
                changes.size(),
                () -> copier.copy(connection, table, "order_id, revision", changes, encoder))) {
            return Set.of();
        }
        return idsNotReturned(
                connection,
                changes,
                "insert into " + table + " (order_id, revision) select * from unnest(?::text[], ?::bigint[]) "
                        + "on conflict do nothing returning order_id",
                Sql.texts(changes, OrderChange::orderId),
                Sql.longs(changes, OrderChange::revision));
    }

    /** Locks the orders that are at their changes' previous revisions, and moves them on. Returns the others' ids. */
    Set<String> advance(Connection connection, List<OrderChange> changes) throws SQLException {
        return idsNotReturned(
                connection,
                changes,
                "update " + table
                        + " set revision = next, change_id = default from unnest(?::text[], ?::bigint[], ?::bigint[]) "
                        + "as i (id, previous, next) where order_id = id and revision = previous returning order_id",
                Sql.texts(changes, OrderChange::orderId),
                Sql.longs(changes, OrderChange::previous),
                Sql.longs(changes, OrderChange::revision));
    }

    /** Locks the orders, and resets their revisions, so that the join's next change to one of them is merged. */
    void lockAndInvalidate(Connection connection, SortedSet<String> orderIds) throws SQLException {
        upsert(connection, orderIds, "true");
    }

    void lock(Connection connection, SortedSet<String> orderIds) throws SQLException {
        upsert(connection, orderIds, "false");
    }

    private void upsert(Connection connection, SortedSet<String> orderIds, String condition) throws SQLException {
        Sql.update(
                connection,
                "insert into " + table + " as h (order_id, revision) select unnest(?::text[]), 0 "
                        + "on conflict (order_id) do update set revision = 0, change_id = default where " + condition,
                (Object) orderIds.toArray(String[]::new));
    }

    /** The changes' ids, less those that the statement returns. */
    private static Set<String> idsNotReturned(
            Connection connection, List<OrderChange> changes, String sql, Object... parameters) throws SQLException {
        Set<String> others = new HashSet<>(2 * changes.size());
        changes.forEach(change -> others.add(change.orderId()));
        Sql.each(connection, sql, row -> others.remove(row.getString(1)), parameters);
        return others;
    }
}
