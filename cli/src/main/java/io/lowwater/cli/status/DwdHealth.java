package io.lowwater.cli.status;

import io.lowwater.cli.changes.ChangeReport;
import io.lowwater.cli.changes.FillReport;
import io.lowwater.cli.term.Text;
import io.lowwater.config.DwdSettings;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamDeclaration;
import io.lowwater.config.StreamSettings;
import io.lowwater.core.Limits;
import io.lowwater.dwd.join.Join;
import io.lowwater.dwd.layout.DwdLayout;
import io.lowwater.dwd.layout.TableCounts;
import io.lowwater.dwd.rows.RowTable;
import io.lowwater.dwd.rows.StreamLayout;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the stored rows tell of the DWD layer's health, whether or not the jobs run.
 *
 * @param tables the records read and skipped, by source table
 * @param leavingOut the number of rows that lack a large field which the connector left out
 */
record DwdHealth(List<String> problems, List<String> advice, TableCounts tables, long leavingOut) {
    private static final double MANY = 0.1;

    /** Reads only small tables and indexes. */
    static DwdHealth take(Connection connection, Settings settings) throws SQLException {
        DwdSettings dwd = settings.dwd();
        List<String> problems = new ArrayList<>();
        if (DwdLayout.differs(connection, settings)) {
            problems.add(
                    "The jobs were submitted with other joins, dimensions or columns than these settings have; upgrade the orders job and the reconciler.");
        }
        DwdLayout.fillings(connection, dwd).forEach(filling -> problems.add(FillReport.sentence(filling)));
        problems.addAll(DwdLayout.gaps(connection, settings));
        long leavingOut = 0;
        for (StreamLayout stream : StreamLayout.all(dwd)) {
            leavingOut += checkRows(connection, stream, problems);
        }
        for (Join join : Join.all(dwd)) {
            List<String> crowded = Sql.list(
                    connection, join.keys().crowdedKeysQuery() + " order by 1 limit 5", row -> row.getString(1));
            if (!crowded.isEmpty()) {
                problems.add("These keys of " + join.settings().relation() + " have had more than "
                        + Text.count(Limits.PAIRS) + " pairs, so "
                        + join.settings().topic()
                        + " lacks their changes: " + String.join(", ", crowded)
                        + ". The views have them. Check the field that is read as the join key; "
                        + "once a key has fewer rows, `lowwater verify --repair` publishes it again.");
            }
        }
        TableCounts tables = dwd.hasChanges() ? TableCounts.stored(connection) : new TableCounts();
        return new DwdHealth(problems, ChangeReport.lines(tables, dwd, leavingOut), tables, leavingOut);
    }

    /** What samples of the rows suggest about the settings. */
    static List<String> sampledAdvice(Connection connection, DwdSettings dwd) throws SQLException {
        List<String> lines = new ArrayList<>();
        for (Join join : Join.all(dwd)) {
            double share = join.settings().hasBound() ? outOfBoundsShare(connection, join) : 0;
            String prefix = join.settings().prefix();
            if (share >= MANY) {
                lines.add("Warning: " + Math.round(100 * share) + "% of "
                        + join.right().stream().name() + " fall outside the join's bounds, and so are in no pair; see "
                        + prefix + ".lower and " + prefix + ".upper.");
            }
        }
        for (StreamLayout layout : StreamLayout.all(dwd)) {
            StreamSettings stream = layout.stream();
            if (!stream.isDimension()
                    && Sql.exists(
                            connection,
                            "select from " + Sql.sample(layout.table(), "r") + " where " + RowTable.IS_LIVE
                                    + " having count(*) > 0 and count(ts) = 0")) {
                lines.add("The rows of " + stream.relation() + " have no time. If a field holds one, name it in "
                        + stream.declaration().fieldSetting(StreamDeclaration.TIME) + ".");
            }
        }
        return lines;
    }

    /** Notes the rows that are refused or have a cell missing. Returns the number of those that lack a large field. */
    private static long checkRows(Connection connection, StreamLayout layout, List<String> problems)
            throws SQLException {
        String relation = layout.stream().relation();
        String detail =
                "(select detail from dead_letters d where (d.generation, d.kafka_partition, d.kafka_offset, d.record_index) = (r.generation, r.kafka_partition, r.kafka_offset, r.record_index))";
        return Sql.one(connection, """
                with faulty as (select row_state, misfits, left_out, generation, kafka_partition, kafka_offset, record_index from %1$s
                                where row_state = 'refused' or misfits is not null or left_out is not null)
                select count(*) filter (where row_state = 'refused'), (select %2$s from faulty r where row_state = 'refused' limit 1),
                       count(*) filter (where %3$s and misfits is not null), (select %2$s from faulty r where %3$s and misfits is not null limit 1),
                       count(*) filter (where %3$s and left_out is not null)
                from faulty""".formatted(layout.table(), detail, RowTable.IS_LIVE), row -> {
            if (row.getLong(1) > 0) {
                problems.add(relation + " lacks " + Text.count(row.getLong(1), "source row")
                        + " whose last change was refused; see dead_letters" + example(row.getString(2)));
            }
            if (row.getLong(3) > 0) {
                problems.add("In " + Text.count(row.getLong(3), "row") + " of " + relation
                        + ", a value does not fit its typed column; see bad_column in dead_letters"
                        + example(row.getString(4)));
            }
            return row.getLong(5);
        });
    }

    private static String example(@Nullable String detail) {
        return detail == null ? "." : " (" + detail + ").";
    }

    /** Among a sample of the right side's rows, the share that have a left row, but none within the bounds. */
    private static double outOfBoundsShare(Connection connection, Join join) throws SQLException {
        String left = "select from %s l where l.%s = r.%s and l.%s"
                .formatted(
                        join.left().layout().table(),
                        join.left().keyColumn().quoted(),
                        join.right().keyColumn().quoted(),
                        RowTable.IS_LIVE);
        return Sql.one(
                connection,
                "select avg((exists (%1$s) and not exists (%1$s and to_millis(r.ts) - to_millis(l.ts) between %2$s and %3$s))::int) from (select * from %4$s where %5$s order by random() limit 2000) r"
                        .formatted(
                                left,
                                join.settings().lower(),
                                join.settings().upper(),
                                Sql.sample(join.right().layout().table(), "s"),
                                RowTable.IS_LIVE),
                row -> row.getDouble(1));
    }
}
