package io.lowwater.cli.verify;

import io.lowwater.cli.verify.scripts.Scripts;
import io.lowwater.config.StreamId;
import io.lowwater.core.Times;
import io.lowwater.orders.changedata.ChangeReplay;
import io.lowwater.orders.dimensions.DimensionRows;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;

/** Compares one dimension's rows with the staged records. They have no time, so a range does not narrow this. */
record DimensionCheck(Connection connection, Findings findings, StagedRecords records, DimensionRows rows) {
    private static final int IDS_AT_ONCE = 1000;

    void compare() throws SQLException {
        String name = rows.relation();
        boolean removed = records.removedThrough(List.of(rows.dimension().topic())) != Times.NONE;
        Scripts.run(
                connection,
                "dimension.sql",
                Map.of(
                        "name",
                        name,
                        "rows",
                        rows.rowsQuery(),
                        "removed",
                        removed,
                        "is_earlier",
                        EarlierSettings.coversCondition("s", "'" + name + "'"),
                        "spares",
                        earlier().spares(),
                        "without_base",
                        ChangeReplay.ordersWithoutBaseQuery()));
        String all = name + "_compared where ";
        long stored = Scripts.count(connection, all + "is_stored");
        long compared = Scripts.count(connection, all + "is_stored and known and not pending");
        findings.results(name, stored, compared, Sql.exists(connection, "select from " + all + "is_expected"));
        findings.losses(connection, name, "(select loss as what from " + name + "_differences where spared) losses");
        if (Sql.exists(connection, "select from " + all + "is_stored and is_earlier and pending")) {
            earlier().markNotYetCompared(List.of(name));
        }
        records.replay()
                .letters()
                .excludeFromComparison(StagedRecords.acceptedLetters(
                        List.of(name), "exists (select from " + all + "id = r.order_id and (pending or not known))"));
        findings.relation(
                connection,
                name,
                Scripts.count(connection, all + "is_expected and known and not pending"),
                Scripts.count(connection, all + "pending"),
                stored - compared,
                name + "_differences");
    }

    /** With {@code unfilled}, the source rows are replaced even if no row differs, since their columns may. */
    void repair(boolean unfilled) throws SQLException {
        String repairs = rows.relation() + "_repairs";
        StreamId id = rows.dimension().id();
        long count = Scripts.count(connection, repairs);
        if (count > 0 || unfilled) {
            earlier().beforeRepairOf(List.of(rows.dimension().topic()));
            ChangeReplay.repair(connection, id);
        }
        Sql.inPages(connection, "id", repairs, IDS_AT_ONCE, page -> {
            rows.reset(connection, repairs, page);
            rows.upsert(connection, records.winners(id, page));
            connection.commit();
        });
        findings.repaired(count);
        records.replay()
                .letters()
                .excludeFromRepair(StagedRecords.acceptedLetters(
                        List.of(rows.relation()),
                        "order_id in (select id from " + rows.relation() + "_differences where spared)"));
    }

    /** A query for the positions of the spared rows. */
    String sparedPositions() {
        return "select generation, part, kafka_offset, record_index from " + rows.relation()
                + "_differences where spared";
    }

    private EarlierSettings earlier() {
        return records.replay().earlier();
    }
}
