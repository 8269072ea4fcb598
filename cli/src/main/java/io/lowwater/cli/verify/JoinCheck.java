package io.lowwater.cli.verify;

import io.lowwater.cli.support.Range;
import io.lowwater.cli.verify.scripts.Scripts;
import io.lowwater.config.Settings;
import io.lowwater.config.SideColumns;
import io.lowwater.core.Limits;
import io.lowwater.core.Times;
import io.lowwater.orders.Join;
import io.lowwater.orders.JoinTables;
import io.lowwater.orders.OrderRecord;
import io.lowwater.orders.RecordQueries;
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
import org.jspecify.annotations.Nullable;

/** Compares one join's pairs and outer rows with the staged records, for the orders or keys that have a record in a range. */
record JoinCheck(Connection connection, Settings settings, Findings findings, StagedRecords records, Join join) {
    /** The names that join.sql takes for a side's columns. */
    private static final List<String> PARTS = List.of("id", "time", "label", "quantity", "amount", "extra");

    /** The values of the scripts that name the join's temporary tables and its two sides. */
    static Map<String, Object> names(Join join) {
        return new HashMap<>(Map.of(
                "name",
                join.name(),
                "left",
                StagedRecords.tag(join.left()),
                "right",
                StagedRecords.tag(join.right()),
                "left_records",
                RecordQueries.of(join, join.left()),
                "right_records",
                RecordQueries.of(join, join.right()),
                "key_noun",
                join.isDeclared() ? "key" : "order"));
    }

    /** If the join is to be filled, this also finds what {@link #fill} writes. */
    void compare(Range range, long horizon, boolean fills) throws SQLException {
        String name = join.name();
        long removedThrough = records.removedThrough(topics());
        Map<String, Object> values = names(join);
        values.putAll(Map.of(
                "outer_rows", DwdView.outerRows(join),
                "left_columns", columns(join.left()),
                "right_columns", columns(join.right()),
                "left_described", described(join.left(), "o_"),
                "right_described", described(join.right(), "p_"),
                "lower", join.settings().lower(),
                "upper", join.settings().upper(),
                "left_id", String.valueOf(join.left().columns().id()),
                "right_id", join.partnerIdColumn(),
                "withdrawals", doubtfulOrders()));
        values.putAll(Map.of(
                "from",
                range.from(),
                "to",
                range.to(),
                "removed",
                removedThrough != Times.NONE,
                "most_pairs",
                Limits.PAIRS,
                "fills",
                fills,
                "partly_known",
                partlyKnownOrders(),
                "whole_from",
                Math.max(horizon, removedThrough + 1)));
        Scripts.run(connection, "join.sql", values);
        new SparedRecords(connection, settings, replay().earlier(), findings, join).spare();
        replay().letters()
                .excludeFromComparison(acceptedLetters("not exists (select from " + name
                        + "_orders o where o.order_id = r.order_id and not o.pending)"));
        long stored = Scripts.count(connection, DwdView.outerRows(join));
        long compared = Scripts.count(connection, name + "_stored");
        boolean hasInput = Sql.exists(
                connection,
                "select from winners where stream in (?, ?) and ts >= ? and ts < ?",
                StagedRecords.tag(join.left()),
                StagedRecords.tag(join.right()),
                Math.max(range.from(), horizon),
                range.to());
        findings.results(join.outerView(), stored, compared, hasInput);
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

    /** Gives each order that differs the rows of its winning records. The stored records that are newer stay, and so do the spared ones. */
    void repair() throws SQLException {
        String repairs = join.name() + "_repairs";
        String spared = "(table " + join.name() + "_spared_orders)";
        long count = Scripts.count(connection, repairs);
        if (count > 0) {
            replay().earlier().beforeRepairOf(topics());
        }
        tables().replace(settings, repairs, ids -> recordsIn(join.name() + "_repaired", ids), replay()::isPending);
        for (Join.Side side : join.sides()) {
            if (join.isDeclared() && side.source().isChangeData() && count > 0) {
                ChangeReplay.repair(connection, side.stream());
            }
        }
        if (!join.isDeclared() && join.left().source().isChangeData()) {
            ChangeReplay.repair(connection, repairs);
        }
        findings.repaired(
                Scripts.count(connection, "(select order_id from " + repairs + " except " + spared + ") mended"));
        replay().letters()
                .excludeFromRepair(
                        acceptedLetters("(stream, order_id, id, key) in (table " + join.name() + "_displaced)"));
    }

    /** A query for the positions of the spared records. */
    String sparedPositions() {
        return "select generation, part, kafka_offset, record_index from " + join.name() + "_spared";
    }

    /**
     * Writes Kafka's records anew for the orders that could not be compared, because they are changing or are older than what Kafka has.
     * Their other stored records stay. So does a stored version that Kafka has only as a partial update.
     */
    void fill(long horizon) throws SQLException {
        String name = join.name();
        replay().earlier().beforeRepairOf(topics());
        for (Join.Side side : join.sides()) {
            if (side.source().isChangeData()) {
                ChangeReplay.repair(connection, side.stream());
                ChangeReplay.repairRecordKeys(connection, side.stream());
            }
        }
        JoinTables.Records retained = ids -> retained(name + "_repaired", ids, horizon);
        tables().rewrite(settings, name + "_uncompared", retained);
        tables().rewrite(settings, name + "_partial", ids -> retained(name + "_rekeyed", ids, horizon));
        tables().merge(settings, name + "_partial", retained);
    }

    private JoinTables tables() {
        return new JoinTables(connection, join);
    }

    private Replay replay() {
        return records.replay();
    }

    private List<String> topics() {
        return settings.dwd().topicsOf(join.settings());
    }

    private List<OrderRecord> retained(String relation, List<String> orderIds, long horizon) throws SQLException {
        return recordsIn(relation, orderIds).stream()
                .filter(record -> record.isWithdrawal() || record.ts() >= horizon)
                .toList();
    }

    /** The records of both sides that one of the scripts' relations has for the orders. */
    private List<OrderRecord> recordsIn(String relation, List<String> orderIds) throws SQLException {
        List<OrderRecord> all = new ArrayList<>();
        for (Join.Side side : join.sides()) {
            all.addAll(records.records(relation, side, orderIds));
        }
        return all;
    }

    private String acceptedLetters(String condition) {
        return StagedRecords.acceptedLetters(
                join.sides().stream().map(StagedRecords::tag).toList(), condition);
    }

    /** A query for the orders whose stored rows may rest on a message that has no time, so that nothing tells whether Kafka has removed it. */
    private String doubtfulOrders() {
        List<String> queries = new ArrayList<>(List.of(tables().withdrawalsQuery(), partlyKnownOrders()));
        if (records.hasRemovedFutureRecord(topics())) {
            // The times of the removed records are unknown, so this goes by the position of each stored one.
            join.sides().forEach(side -> queries.add("""
                    select order_id from (%s) s
                    where not exists (select from covered c where (c.generation, c.part) = (s.generation, s.part) and s.kafka_offset >= c.first)
                      and not exists (select from order_records r
                                      where (r.generation, r.part, r.kafka_offset) = (s.generation, s.part, s.kafka_offset))""".formatted(RecordQueries.of(join, side))));
        }
        return String.join(" union all ", queries);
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

    /** An expression of type {@code jsonb} with the side's values under the names of their columns. */
    private static String described(Join.Side side, String prefix) {
        SideColumns own = side.columns();
        List<@Nullable String> names =
                Arrays.asList(own.id(), own.time(), own.label(), own.quantity(), own.amount(), own.extra());
        StringJoiner arguments = new StringJoiner(", ", "jsonb_build_object(", ")");
        for (int i = 0; i < PARTS.size(); i++) {
            if (names.get(i) != null) {
                arguments.add("'" + names.get(i) + "', " + prefix + PARTS.get(i));
            }
        }
        StringJoiner typed = new StringJoiner(", ", "jsonb_build_object(", ")");
        own.typed()
                .forEach(column ->
                        typed.add("'" + column.column() + "', " + prefix + "typed -> '" + column.field() + "'"));
        return arguments + " || " + typed;
    }
}
