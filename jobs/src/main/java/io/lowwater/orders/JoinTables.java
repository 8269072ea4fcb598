package io.lowwater.orders;

import io.lowwater.config.JoinSettings;
import io.lowwater.config.Settings;
import io.lowwater.core.Position;
import io.lowwater.postgres.Catalog;
import io.lowwater.postgres.PinnedSettings;
import io.lowwater.postgres.Pruner;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.LongConsumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;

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

    /** Records the bounds, which the outer view needs too, or refuses them if stored rows were made with others. */
    public void pin() throws SQLException {
        PinnedSettings.pin(connection, pinned(), join.rowsTable());
        storeBounds();
    }

    /** One message for each setting that {@link #pin} would refuse. */
    public List<String> conflicts() throws SQLException {
        return PinnedSettings.conflicts(connection, pinned(), join.rowsTable());
    }

    /** Of the bounds that the settings leave unbounded by default, those under which the stored rows had a limit, each with that limit. */
    public Map<String, String> boundsLiftedByDefault() throws SQLException {
        Map<String, String> lifted = new TreeMap<>();
        if (needsRebuild()) {
            for (String key : join.settings().unboundedByDefault()) {
                PinnedSettings.recorded(connection, key)
                        .filter(stored ->
                                !stored.equals(join.settings().asSettings().get(key)))
                        .ifPresent(stored -> lifted.put(key, stored));
            }
        }
        return lifted;
    }

    /** Whether the stored rows were made with other bounds, and with nothing else that differs. */
    public boolean needsRebuild() throws SQLException {
        List<String> ofBounds =
                PinnedSettings.conflicts(connection, join.settings().asSettings(), join.rowsTable());
        return !ofBounds.isEmpty() && ofBounds.size() == conflicts().size();
    }

    /**
     * Joins the stored records again under these bounds, and commits as it goes. No job can write until it has ended, so if it is
     * stopped, it must be repeated.
     *
     * @param progress is told the number of orders that are done
     */
    public void rebuild(Settings settings, LongConsumer progress) throws SQLException {
        Catalog.excludeWriters(connection);
        PinnedSettings.suspend(connection, join.settings().asSettings().keySet());
        connection.commit();
        long[] done = {0};
        replace(
                settings,
                join.revisionsTable(),
                page -> {
                    progress.accept(done[0]);
                    done[0] += page.size();
                    return List.of();
                },
                position -> true);
        storeBounds();
        PinnedSettings.set(connection, join.settings().asSettings());
        connection.commit();
    }

    /** Whether a record in a sample of the rows has other fields. */
    public boolean hasOtherFields() throws SQLException {
        return Sql.exists(
                connection,
                "select from " + Sql.sample(join.rowsTable(), "r") + " where coalesce("
                        + join.left().columns().extra() + ", "
                        + join.right().columns().extra() + ") is not null");
    }

    /** The number of orders that have been stored. */
    public long orders() throws SQLException {
        return Sql.number(connection, "select count(*) from " + join.revisionsTable());
    }

    /** A query for the key of each row of a declared join that has a record with one of the first ids that the given query gives. */
    public String keysOfRecordsQuery(String firstIds) {
        return join.sides().stream()
                .map(side -> "select order_id from " + join.rowsTable() + " where " + side.firstIdColumn() + " in ("
                        + firstIds + ")")
                .collect(Collectors.joining(" union all "));
    }

    /** A declared join's rows depend on its sides and keys too. */
    private Map<String, String> pinned() {
        JoinSettings settings = join.settings();
        Map<String, String> pinned = new HashMap<>(settings.asSettings());
        if (join.isDeclared()) {
            pinned.put(
                    settings.prefix(),
                    settings.inputs().stream()
                            .map(input -> input.stream().word() + " on " + input.key())
                            .collect(Collectors.joining(" with ")));
        }
        return pinned;
    }

    /** The outer view needs only how long each side waits. */
    private void storeBounds() throws SQLException {
        Sql.update(
                connection,
                """
   insert into join_bounds values (?, ? * interval '1 millisecond', ? * interval '1 millisecond')
   on conflict (stage) do update set lower_bound = excluded.lower_bound, upper_bound = excluded.upper_bound""",
                join.stage(),
                -join.settings().patience(false),
                join.settings().patience(true));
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
               select from %1$s o where o.order_id = r.order_id and o.%4$s is not null)) / sum(partners)
    from (select order_id, count(*) as partners, count(*) filter (where %4$s is null) as unmatched
          from %2$s where %3$s is not null group by 1) r""".formatted(
                                join.rowsTable(),
                                Sql.sample(join.rowsTable(), "s"),
                                join.right().timeColumn(),
                                join.left().timeColumn()),
                row -> row.getDouble(1));
    }

    /** Streams the messages that the DWD topic must end with, going by the stored rows. It needs a transaction. */
    public void eachMessage(Messages visitor) throws SQLException {
        new JoinRows(join).eachPublished(connection, (row, notDue) -> {
            DwdKey key = DwdKey.of(row.key());
            visitor.visit(key, key.value(join, row), notDue);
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

    /** Like {@link #replace}, but a stored record goes only if one of the given ones was decoded from the same place in Kafka. */
    public void rewrite(Settings settings, String orders, Records records) throws SQLException {
        Set<Position> decodedAgain = new HashSet<>();
        replace(
                settings,
                orders,
                page -> {
                    List<OrderRecord> found = records.of(page);
                    decodedAgain.clear();
                    found.stream()
                            .filter(record -> !record.isWithdrawal())
                            .forEach(record -> decodedAgain.add(record.position()));
                    return found;
                },
                position -> !decodedAgain.contains(position));
    }

    /** Adds records to the orders in the table, as the reconciler would, and commits as it goes. */
    public void merge(Settings settings, String orders, Records records) throws SQLException {
        try (JoinWriter writer = new JoinWriter(settings, join)) {
            Sql.inPages(connection, "order_id", orders, ORDERS_AT_ONCE, page -> {
                writer.merge(connection, records.of(page));
                writer.commit(connection);
            });
        }
    }

    /** Deletes each order whole, once no record from the horizon on can pair with any of its records. Where there is no bound, the horizon is one. */
    public void prune(Pruner pruner, long horizon) throws SQLException {
        // A withdrawal has no event time, so it goes by its Kafka timestamp, the first eight bytes of its version.
        String behind = """
                select order_id from %s where order_id = any (?) group by 1
                having coalesce(max(%s) < from_millis(%s), true) and coalesce(max(%s) < from_millis(%s), true)
                   and coalesce(bool_and(coalesce(order_version, partner_version) < int8send(%s::bigint))
                                filter (where %s), true)""".formatted(
                        join.rowsTable(),
                        join.left().timeColumn(),
                        horizon - Math.max(0, join.settings().patience(true)),
                        join.right().timeColumn(),
                        horizon - Math.max(0, join.settings().patience(false)),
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
                            connection,
                            "select count(*) from " + join.rowsTable() + " where order_id = any (?) and not ("
                                    + isWithdrawal() + ")",
                            ids));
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
