package io.lowwater.orders;

import io.lowwater.config.Settings;
import io.lowwater.core.Position;
import io.lowwater.postgres.PinnedSettings;
import io.lowwater.postgres.Privileges;
import io.lowwater.postgres.Pruner;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.TreeSet;
import java.util.function.Predicate;

/** What the commands do to one join's tables, beside the jobs' own writing. */
public record JoinTables(Connection connection, Join join) {
    private static final int ORDERS_AT_ONCE = 1000;

    /** Gives the records from which the rows of some orders follow. */
    public interface Records {
        List<OrderRecord> of(List<String> orderIds) throws SQLException;
    }

    /** Takes one message of the DWD topic. One that is not due yet may or may not have been sent. */
    public interface Messages {
        void visit(DwdKey key, byte[] value, boolean notDue);
    }

    /** What the orders job and the reconciler do to these tables. */
    public List<Privileges> privileges() {
        return List.of(
                new Privileges(join.rowsTable(), "select, insert, update, delete"),
                new Privileges(join.revisionsTable(), "select, insert, update"),
                new Privileges("join_bounds", "select, insert, update"));
    }

    /** What retention does to them besides. */
    public List<Privileges> pruningPrivileges() {
        return List.of(new Privileges(join.revisionsTable(), "delete"), new Privileges(join.outerView(), "select"));
    }

    /** Records the bounds, which the outer view needs too, or refuses them if stored rows were made with others. */
    public void pin() throws SQLException {
        PinnedSettings.pin(connection, join.settings().asSettings(), join.rowsTable());
        Sql.update(
                connection,
                """
                insert into join_bounds values (?, ? * interval '1 millisecond', ? * interval '1 millisecond')
                on conflict (stage) do update
                set lower_bound = excluded.lower_bound, upper_bound = excluded.upper_bound""",
                join.stage(),
                join.settings().lower(),
                join.settings().upper());
    }

    /** One message for each bound that {@link #pin} would refuse. */
    public List<String> conflicts() throws SQLException {
        return PinnedSettings.conflicts(connection, join.settings().asSettings(), join.rowsTable());
    }

    /** A query for the {@code order_id} of each stored withdrawal, which no view shows. */
    public String withdrawalsQuery() {
        return "select order_id from " + join.rowsTable() + " where " + isWithdrawal();
    }

    /** Among a sample of the partners, the share that have an order, but not within the bounds. */
    public double outOfBoundsShare() throws SQLException {
        return Sql.one(
                connection,
                """
    select sum(unmatched) filter (where unmatched > 0 and exists (
               select from %1$s o where o.order_id = r.order_id and o.order_time is not null)) / sum(partners)
    from (select order_id, count(*) as partners, count(*) filter (where order_time is null) as unmatched
          from %2$s where %3$s is not null group by 1) r""".formatted(
                                join.rowsTable(),
                                Sql.sample(join.rowsTable(), "s"),
                                join.right().timeColumn()),
                row -> row.getDouble(1));
    }

    /** Streams the messages that the DWD topic must end with, going by the stored rows. It needs a transaction. */
    public void eachMessage(Messages visitor) throws SQLException {
        new JoinRows(join).eachPublished(connection, (row, notDue) -> {
            DwdKey key = DwdKey.of(row.key());
            visitor.visit(key, join.addColumns(key.json(), row).bytes(), notDue);
        });
    }

    /**
     * Brings some keys of the DWD topic into line with the stored rows, and commits as it goes.
     *
     * @param keys a table with their {@code pair_id} and an indexed {@code order_id}
     */
    public void republish(Settings settings, String keys) throws SQLException {
        try (JoinWriter writer = new JoinWriter(settings, join)) {
            Sql.inPages(connection, "order_id", keys, ORDERS_AT_ONCE, page -> {
                writer.republish(
                        connection,
                        Sql.list(
                                connection,
                                "select order_id, pair_id from " + keys + " where order_id = any (?)",
                                row -> new DwdKey(row.getString(1), row.getString(2)),
                                (Object) page.toArray(String[]::new)));
                writer.commit(connection);
            });
        }
    }

    /**
     * Replaces the rows of some orders, and their messages on the DWD topic, and commits as it goes. The jobs may go on
     * meanwhile: their next change to such an order finds another revision, and is merged.
     *
     * @param orders a table with an index on the {@code order_id} of each
     * @param isNewer tells the stored records that came after the given ones were read, and so must stay
     */
    public void replace(Settings settings, String orders, Records records, Predicate<Position> isNewer)
            throws SQLException {
        try (JoinWriter writer = new JoinWriter(settings, join)) {
            Sql.inPages(connection, "order_id", orders, ORDERS_AT_ONCE, page -> {
                writer.replace(connection, new TreeSet<>(page), records.of(page), isNewer);
                writer.commit(connection);
            });
        }
    }

    /** Deletes each order whole, once no record from the horizon on can pair with any of its records. */
    public void prune(Pruner pruner, long horizon) throws SQLException {
        // A withdrawal has no event time, so it goes by its Kafka timestamp, the first eight bytes of its version.
        String behind = """
                select order_id from %s where order_id = any (?) group by 1
                having coalesce(max(order_time) < from_millis(%s), true) and coalesce(max(%s) < from_millis(%s), true)
                   and coalesce(bool_and(coalesce(order_version, partner_version) < int8send(%s::bigint))
                                filter (where %s), true)""".formatted(
                        join.rowsTable(),
                        horizon - Math.max(0, join.settings().upper()),
                        join.right().timeColumn(),
                        horizon + Math.min(0, join.settings().lower()),
                        Math.max(0, horizon),
                        isWithdrawal());
        pruner.count(join.outerView(), 0);
        Sql.inPages(connection, "order_id", join.revisionsTable(), ORDERS_AT_ONCE, page -> {
            Object ids = inLockOrder(behind, page.toArray(String[]::new));
            if (!pruner.isDryRun()) {
                Sql.update(
                        connection,
                        "select from unnest(?::text[]) as i (id), lateral (select from " + join.revisionsTable()
                                + " where order_id = id for update) as locked",
                        ids);
                // A late record may have come before the lock was taken.
                ids = inLockOrder(behind, ids);
            }
            pruner.count(
                    join.outerView(),
                    Sql.number(
                            connection, "select count(*) from " + join.outerView() + " where order_id = any (?)", ids));
            for (String table :
                    pruner.isDryRun() ? List.<String>of() : List.of(join.rowsTable(), join.revisionsTable())) {
                Sql.update(connection, "delete from " + table + " where order_id = any (?)", ids);
            }
            connection.commit();
        });
    }

    private String isWithdrawal() {
        return join.left().timeColumn() + " is null and " + join.right().timeColumn() + " is null";
    }

    private Object inLockOrder(String query, Object among) throws SQLException {
        return new TreeSet<>(Sql.list(connection, query, row -> row.getString(1), among)).toArray(String[]::new);
    }
}
