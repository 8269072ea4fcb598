package io.lowwater.cli.verify;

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
                        "without_base",
                        ChangeReplay.ordersWithoutBaseQuery()));
        String all = name + "_compared where ";
        long stored = Scripts.count(connection, all + "is_stored");
        long compared = Scripts.count(connection, all + "is_stored and known and not pending");
        findings.results(stored, compared);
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
        String differences = rows.relation() + "_differences";
        StreamId id = rows.dimension().id();
        long count = Scripts.count(connection, differences);
        if (count > 0 || unfilled) {
            ChangeReplay.repair(connection, id);
        }
        Sql.inPages(connection, "id", differences, IDS_AT_ONCE, page -> {
            rows.reset(connection, differences, page);
            rows.upsert(connection, records.winners(id, page));
            connection.commit();
        });
        findings.repaired(count);
    }
}
