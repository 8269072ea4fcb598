package io.lowwater.cli.verify;

import io.lowwater.cli.support.Range;
import io.lowwater.config.Settings;
import io.lowwater.config.SideColumns;
import io.lowwater.core.Limits;
import io.lowwater.core.Position;
import io.lowwater.core.Times;
import io.lowwater.orders.Join;
import io.lowwater.orders.JoinTables;
import io.lowwater.orders.OrderRecord;
import io.lowwater.orders.changedata.ChangeReplay;
import io.lowwater.orders.fields.TypedColumns;
import io.lowwater.orders.relations.DwdView;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Compares one join's pairs and outer rows with the staged records, for the orders or keys that have a record in a range. */
record JoinCheck(Connection connection, Settings settings, Findings findings, StagedRecords records, Join join) {
    /** The names that join.sql takes for a side's columns. */
    private static final List<String> PARTS = List.of("id", "time", "label", "quantity", "amount", "extra");

    /** The values of the scripts that name the join's temporary tables and its two sides. */
    static Map<String, Object> names(Join join) {
        return new HashMap<>(Map.of(
                "name", join.name(),
                "left", StagedRecords.tag(join.left()),
                "right", StagedRecords.tag(join.right()),
                "key_noun", join.isDeclared() ? "key" : "order"));
    }

    void compare(Range range, long horizon) throws SQLException {
        String name = join.name();
        long removedThrough = records.removedThrough(settings.dwd().topicsOf(join.settings()));
        Map<String, Object> values = names(join);
        values.putAll(Map.of(
                "outer_rows", DwdView.outerRows(join),
                "left_columns", columns(join.left()),
                "right_columns", columns(join.right()),
                "left_described", described(join.left(), "o_"),
                "right_described", described(join.right(), "p_"),
                "lower", join.settings().lower(),
                "upper", join.settings().upper(),
                "withdrawals", doubtfulOrders()));
        values.putAll(Map.of(
                "from", range.from(),
                "to", range.to(),
                "removed", removedThrough != Times.NONE,
                "most_pairs", Limits.PAIRS,
                "whole_from", Math.max(horizon, removedThrough + 1)));
        Scripts.run(connection, "join.sql", values);
        long stored = Scripts.count(connection, DwdView.outerRows(join));
        long compared = Scripts.count(connection, name + "_stored");
        findings.results(stored, compared);
        findings.relation(
                connection,
                join.outerView(),
                Scripts.count(connection, name + "_expected"),
                Scripts.count(connection, name + "_orders where pending"),
                stored - compared,
                name + "_differences");
        Sql.each(
                connection,
                "select order_id from " + name + "_sides where crowded order by 1 limit 5",
                row -> findings.note((join.isDeclared() ? "The key " : "The order id ") + row.getString(1)
                        + " has too many records for " + join.outerView() + ", so its rows cannot be checked."));
    }

    /** Gives each order that differs the rows of its winning records. The stored records that are newer stay. */
    void repair(Predicate<Position> isNewer) throws SQLException {
        String differences = join.name() + "_differences";
        long count = Scripts.count(connection, differences);
        Sql.update(connection, "create index on " + differences + " (order_id)");
        tables().replace(settings, differences, this::winners, isNewer);
        for (Join.Side side : join.sides()) {
            if (join.isDeclared() && side.source().isChangeData() && count > 0) {
                ChangeReplay.repair(connection, side.stream());
            }
        }
        if (!join.isDeclared() && join.left().source().isChangeData()) {
            ChangeReplay.repair(connection, differences);
        }
        findings.repaired(count);
    }

    /**
     * Writes Kafka's records anew for the orders that could not be compared, because they are changing or are older than what Kafka has.
     * Their other stored records stay. So does a stored version that Kafka has only as a partial update.
     */
    void fill(long horizon) throws SQLException {
        String name = join.name();
        String partial = partlyKnownOrders();
        Sql.update(connection, """
create temporary table %1$s_uncompared as
select order_id from %1$s_sides where not crowded except select order_id from %1$s_orders where not pending;
create temporary table %1$s_partial as table %1$s_uncompared intersect (%2$s);
delete from %1$s_uncompared where order_id in (table %1$s_partial);
create index on %1$s_uncompared (order_id);
create index on %1$s_partial (order_id)""".formatted(name, partial));
        for (Join.Side side : join.sides()) {
            if (side.source().isChangeData()) {
                ChangeReplay.repair(connection, side.stream());
            }
        }
        JoinTables.Records retained = ids -> winners(ids).stream()
                .filter(record -> record.isWithdrawal() || record.ts() >= horizon)
                .toList();
        tables().replace(settings, name + "_uncompared", retained, position -> true);
        tables().merge(settings, name + "_partial", retained);
    }

    private JoinTables tables() {
        return new JoinTables(connection, join);
    }

    private List<OrderRecord> winners(List<String> orderIds) throws SQLException {
        List<OrderRecord> winners = new ArrayList<>(records.winners(join.left(), orderIds));
        winners.addAll(records.winners(join.right(), orderIds));
        return winners;
    }

    /** A query for the orders whose stored rows may rest on a message that has no time, so that nothing tells whether Kafka has removed it. */
    private String doubtfulOrders() {
        return tables().withdrawalsQuery() + " union all " + partlyKnownOrders();
    }

    /** A query for the orders with a row of which Kafka has an update, and no whole version before that. */
    private String partlyKnownOrders() {
        if (join.sides().stream().noneMatch(side -> side.source().isChangeData())) {
            return "select null::text where false";
        }
        String baseless = ChangeReplay.ordersWithoutBaseQuery();
        return join.isDeclared() ? tables().keysOfRecordsQuery(baseless) : baseless;
    }

    /** The side's stored columns, in the order and with the types of a staged record's. */
    private static String columns(Join.Side side) {
        SideColumns own = side.columns();
        return String.join(
                ", ",
                Objects.requireNonNullElse(own.id(), "null::text"),
                own.time(),
                Objects.requireNonNullElse(own.label(), "null::text"),
                Objects.requireNonNullElse(own.quantity(), "null::numeric"),
                Objects.requireNonNullElse(own.amount(), "null::numeric"),
                own.extra(),
                "case when " + own.time() + " is not null then " + TypedColumns.asObject(own.typed()) + " end");
    }

    /** The arguments of {@code jsonb_build_object} that show the side's values under their own names. */
    private static String described(Join.Side side, String prefix) {
        SideColumns own = side.columns();
        List<@Nullable String> names =
                Arrays.asList(own.id(), own.time(), own.label(), own.quantity(), own.amount(), own.extra());
        StringJoiner arguments =
                new StringJoiner(", ").add("'" + side.stream().noun() + " columns', " + prefix + "typed");
        for (int i = 0; i < PARTS.size(); i++) {
            if (names.get(i) != null) {
                arguments.add("'" + names.get(i) + "', " + prefix + PARTS.get(i));
            }
        }
        return arguments.toString();
    }
}
