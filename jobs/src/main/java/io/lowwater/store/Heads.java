package io.lowwater.store;

import io.lowwater.result.OrderChange;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;

/** One row for each order: the lock on its rows, and the revision that they are at. Orders are locked by id. */
record Heads(String table) {

    /**
     * Locks the orders, and moves each to its change's revision if it is at the previous one.
     *
     * @param changes sorted by order id, one for each
     * @return the other orders, which are then at no revision
     */
    Set<String> advance(Connection connection, List<OrderChange> changes) throws SQLException {
        Set<String> created = new HashSet<>(Sql.list(
                connection,
                "insert into " + table + " as h (order_id, revision) select * from unnest(?::text[], ?::bigint[]) "
                        + "on conflict (order_id) do update set revision = 0 where false returning order_id",
                row -> row.getString(1),
                Sql.texts(changes, OrderChange::orderId),
                Sql.longs(changes, change -> isFirst(change) ? change.revision() : OrderChange.UNKNOWN)));
        List<OrderChange> rest = changes.stream()
                .filter(change -> !isFirst(change) || !created.contains(change.orderId()))
                .toList();
        Set<String> stale = new HashSet<>();
        if (!rest.isEmpty()) {
            rest.forEach(change -> stale.add(change.orderId()));
            Sql.each(
                    connection,
                    "update " + table + " set revision = case when revision = previous then next else 0 end "
                            + "from unnest(?::text[], ?::bigint[], ?::bigint[]) as i (id, previous, next) "
                            + "where order_id = id and revision <> 0 returning order_id, revision",
                    row -> {
                        if (row.getLong(2) != OrderChange.UNKNOWN) {
                            stale.remove(row.getString(1));
                        }
                    },
                    Sql.texts(rest, OrderChange::orderId),
                    Sql.longs(rest, OrderChange::previous),
                    Sql.longs(rest, OrderChange::revision));
        }
        return stale;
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

    private static boolean isFirst(OrderChange change) {
        return change.previous() == OrderChange.UNKNOWN;
    }
}
