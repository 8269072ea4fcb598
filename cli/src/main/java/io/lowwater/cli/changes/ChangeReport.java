package io.lowwater.cli.changes;

import io.lowwater.cli.term.Text;
import io.lowwater.config.DwdSettings;
import io.lowwater.config.TableName;
import io.lowwater.core.Limits;
import io.lowwater.dwd.decode.Change.Outcome;
import io.lowwater.dwd.layout.TableCounts;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** Says what became of change data that is not wholly in the results. */
public final class ChangeReport {
    private static final int TABLES_SHOWN = 6;

    private ChangeReport() {}

    /** A sentence for each cause of skipping, for the rows that lack a large field, and for each doubt about a table setting. */
    public static List<String> lines(TableCounts counts, DwdSettings dwd, long leavingOut) {
        List<String> lines = new ArrayList<>();
        counts.skipped().forEach((cause, tables) -> {
            String named = tables.stream()
                    .filter(table -> !table.getKey().equals(TableName.NONE))
                    .limit(TABLES_SHOWN)
                    .map(table -> Text.count(table.getValue()) + " of " + table.getKey())
                    .collect(Collectors.joining(", "));
            lines.add("Skipped "
                    + Text.count(tables.stream().mapToLong(Map.Entry::getValue).sum(), "record") + " " + cause(cause)
                    + (named.isEmpty() ? "" : ": " + named)
                    + (tables.size() > TABLES_SHOWN ? ", and those of other tables." : "."));
        });
        if (leavingOut > 0) {
            lines.add("A field is left out of " + Text.count(leavingOut, "row")
                    + ", since a row's other fields may take only " + Limits.EXTRA_BYTES / 1024
                    + " KiB, and must be JSON that PostgreSQL can store.");
        }
        counts.warnings(dwd).forEach(warning -> lines.add("Warning: " + warning + "."));
        return lines;
    }

    /** A warning if changes are dead letters for want of their row, which may then be missing or out of date. */
    public static Optional<String> unappliedChanges(Connection connection) throws SQLException {
        return Sql.list(
                        connection,
                        """
                select count(*) over (), detail from dead_letters where reason in ('partial_row', 'unknown_key')
                order by refused_at desc limit 1""",
                        row -> "Warning: " + Text.count(row.getLong(1), "change")
                                + " could not be applied, and dead_letters has " + (row.getLong(1) == 1 ? "it" : "them")
                                + ". The newest: " + row.getString(2) + ".")
                .stream()
                .findFirst();
    }

    private static String cause(Outcome outcome) {
        return switch (outcome) {
            case FILTER -> "by a filter";
            case OTHER_TABLE -> "of other tables";
            case NOTICE -> "without a row, such as DDL or a heartbeat";
            case TOMBSTONE -> "without a value, such as a tombstone";
            case READ, REFUSED -> throw new IllegalArgumentException(outcome + " is no cause for skipping");
        };
    }
}
