package io.lowwater.cli.prune;

import io.lowwater.config.JoinSettings;
import io.lowwater.config.Settings;
import io.lowwater.config.WindowShape;
import io.lowwater.ingest.Limits;
import io.lowwater.store.Catalog;
import io.lowwater.store.Catalog.Horizons;
import io.lowwater.store.JoinTable;
import io.lowwater.store.Sql;
import io.lowwater.store.Watermarks;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.function.LongConsumer;

/** Moves the horizons, and then removes what lies behind them in small transactions. It may be stopped and repeated. */
public final class Pruning {
    private static final int ROWS_AT_ONCE = 5000;
    private static final int ORDERS_AT_ONCE = 1000;

    private final Connection connection;
    private final Settings settings;
    private final boolean dryRun;
    private final LongConsumer progress;
    private final Map<String, Long> removed = new LinkedHashMap<>();

    public Pruning(Connection connection, Settings settings, boolean dryRun, LongConsumer progress) {
        this.connection = connection;
        this.settings = settings;
        this.dryRun = dryRun;
        this.progress = progress;
    }

    /**
     * Stores the horizons for the time; they never move back. That of windows falls on a window's start, and stops at
     * the first that has not expired, since the sensors job takes readings for it without asking.
     */
    public Horizons moveHorizons(long time) throws SQLException {
        Catalog.check(connection, settings.sensors().pinned());
        for (JoinSettings join : settings.orders().joins()) {
            Catalog.check(connection, join.asSettings());
        }
        WindowShape shape = settings.sensors().window();
        long expiry = Watermarks.of(connection, Watermarks.SENSORS)
                - settings.sensors().allowedLateness().toMillis();
        long windows = shape.start(Math.min(shape.first(time), shape.closedBy(expiry) + 1));
        Horizons old = Catalog.horizons(connection);
        Horizons horizons = new Horizons(Math.max(old.windows(), windows), Math.max(old.orders(), time));
        connection.setAutoCommit(false);
        if (!dryRun) {
            Sql.update(connection, "select pg_advisory_xact_lock('pipeline'::regclass::oid::bigint)");
            Sql.update(connection, """
                    update pipeline set window_horizon = greatest(window_horizon, from_millis(?)),
                                        order_horizon = greatest(order_horizon, from_millis(?))""", windows < Limits.EARLIEST_TIME ? null : windows, time);
            connection.commit();
        }
        return horizons;
    }

    /** Returns the number of rows, by relation. */
    public Map<String, Long> remove(Horizons horizons) throws SQLException {
        add("sensor_windows", 0);
        add("late_readings", 0);
        if (horizons.windows() >= Limits.EARLIEST_TIME) {
            for (String sensor : Sql.list(connection, "select sensor_id from sensor_latest", row -> row.getString(1))) {
                String behind = " where sensor_id = ? and %s < from_millis(?)";
                remove("late_readings", "late_readings", behind.formatted("ts"), sensor, horizons.windows());
                remove("sensor_windows", "window_rows", behind.formatted("window_start"), sensor, horizons.windows());
            }
        }
        for (JoinSettings join : settings.orders().joins()) {
            removeOrders(join, horizons.orders());
        }
        remove("dead_letters", "dead_letters", " where refused_at < from_millis(?)", horizons.orders());
        // The last mark behind the horizons stays, as the base from which verify counts.
        remove("", "progress_marks m", """
                 where exists (select from progress_marks later
                                where (later.generation, later.kafka_partition) = (m.generation, m.kafka_partition)
                                  and later.next_offset > m.next_offset and later.newest_time < from_millis(?))""", Math.max(Limits.EARLIEST_TIME, horizons.windows()));
        removed.remove("");
        return removed;
    }

    private void remove(String relation, String table, String condition, Object... parameters) throws SQLException {
        if (dryRun) {
            add(
                    relation,
                    Sql.one(
                            connection,
                            "select count(*) from " + table + " " + condition,
                            row -> row.getLong(1),
                            parameters));
            return;
        }
        String name = table.replaceFirst(" .*", "");
        String some = "array(select ctid from " + table + " " + condition + " limit " + ROWS_AT_ONCE + ")";
        for (int rows = ROWS_AT_ONCE; rows == ROWS_AT_ONCE; ) {
            rows = Sql.update(connection, "delete from " + name + " where ctid = any (" + some + ")", parameters);
            connection.commit();
            add(relation, rows);
        }
    }

    /** An order goes whole, once no record from the horizon on can pair with any of its own. */
    private void removeOrders(JoinSettings join, long horizon) throws SQLException {
        JoinTable table = JoinTable.of(join.partners());
        String relation = table.relation() + "_outer";
        String behind = "select order_id from " + table.rows() + " where order_id = any (?) group by 1 having "
                + "coalesce(max(order_time) < from_millis(" + (horizon - Math.max(0, join.upper())) + "), true) and "
                + "coalesce(max(" + table.partnerTime() + ") < from_millis(" + (horizon + Math.min(0, join.lower()))
                + "), true) and "
                // The mark of a withdrawal has only its Kafka timestamp, which its version starts with.
                + "coalesce(bool_and(coalesce(order_version, partner_version) < int8send(" + Math.max(0, horizon)
                + "::bigint)) filter (where order_time is null and " + table.partnerTime() + " is null), true)";
        add(relation, 0);
        for (String after = ""; ; ) {
            List<String> page = Sql.list(
                    connection,
                    "select order_id from " + table.heads() + " where order_id > ? order by 1 limit " + ORDERS_AT_ONCE,
                    row -> row.getString(1),
                    after);
            if (page.isEmpty()) {
                return;
            }
            after = page.get(page.size() - 1);
            Object ids = orderIds(behind, page.toArray(String[]::new));
            if (!dryRun) {
                String lock = "select from unnest(?::text[]) as i (id), lateral (select from " + table.heads()
                        + " where order_id = id for update) as locked";
                Sql.update(connection, lock, ids);
                ids = orderIds(behind, ids);
            }
            add(
                    relation,
                    Sql.one(
                            connection,
                            "select count(*) from " + relation + " where order_id = any (?)",
                            row -> row.getLong(1),
                            ids));
            for (String name : dryRun ? List.<String>of() : List.of(table.rows(), table.heads())) {
                Sql.update(connection, "delete from " + name + " where order_id = any (?)", ids);
            }
            connection.commit();
        }
    }

    /** In the order in which the writers lock them. */
    private Object orderIds(String query, Object among) throws SQLException {
        return new TreeSet<>(Sql.list(connection, query, row -> row.getString(1), among)).toArray(String[]::new);
    }

    private void add(String relation, long rows) {
        removed.merge(relation, rows, Long::sum);
        progress.accept(removed.values().stream().mapToLong(Long::longValue).sum());
    }
}
