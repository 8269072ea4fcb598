package io.lowwater.cli.verify;

import io.lowwater.cli.support.Range;
import io.lowwater.cli.verify.scripts.Scripts;
import io.lowwater.config.JoinSettings;
import io.lowwater.config.Lookup;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamColumn.Role;
import io.lowwater.core.Limits;
import io.lowwater.dwd.join.Join;
import io.lowwater.dwd.join.Side;
import io.lowwater.dwd.rows.RowTable;
import io.lowwater.dwd.views.Relations;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Compares one join's three views with a plain full outer join of the stored rows, whose own check has shown whether they are right. */
record JoinCheck(Connection connection, Settings settings, Findings findings, Join join) {
    /** What the names of the join's temporary tables start with. */
    static String tablePrefix(Join join) {
        return "j_" + join.name();
    }

    /** Lists the keys with too many pairs to go through, in the temporary table {@code NAME_crowded}. */
    static void findCrowdedKeys(Connection connection, Join join) throws SQLException {
        List<String> counts = join.sides().stream()
                .map(side -> "(select %s as join_key, count(*) as rows from %s where %s group by 1)"
                        .formatted(side.keyColumn().quoted(), side.layout().table(), RowTable.IS_LIVE))
                .toList();
        Sql.update(connection, """
                create temporary table %1$s_crowded as
                select join_key, coalesce(l.rows, 0) + coalesce(r.rows, 0) as rows from %2$s l full join %3$s r using (join_key) where join_key is not null and coalesce(l.rows, 1) * coalesce(r.rows, 1) > %4$s;
                analyze %1$s_crowded""".formatted(tablePrefix(join), counts.get(0), counts.get(1), Limits.PAIRS));
    }

    /** A from-clause with the full outer join of the live rows, as {@code l} and {@code r}, without the crowded keys. */
    static String fullJoin(Join join) {
        JoinSettings bounds = join.settings();
        List<String> sides = join.sides().stream()
                .map(side ->
                        "(select * from %s t where %s and not exists (select from %s_crowded c where c.join_key = t.%s))"
                                .formatted(
                                        side.layout().table(),
                                        RowTable.IS_LIVE,
                                        tablePrefix(join),
                                        side.keyColumn().quoted()))
                .toList();
        return "%s l full join %s r on l.%s = r.%s"
                        .formatted(
                                sides.get(0),
                                sides.get(1),
                                join.left().keyColumn().quoted(),
                                join.right().keyColumn().quoted())
                + (bounds.hasBound()
                        ? " and extract(epoch from r.ts - l.ts) * 1000 between " + bounds.lower() + " and "
                                + bounds.upper()
                        : "");
    }

    void compare(Range range) throws SQLException {
        String name = tablePrefix(join);
        String relation = join.settings().relation();
        List<String> shown = new ArrayList<>();
        List<String> expected = new ArrayList<>();
        for (Side side : join.sides()) {
            side.shown().forEach(column -> {
                shown.add('"' + column.name() + '"');
                expected.add((side.isLeft() ? "l." : "r.") + column.column().quoted());
            });
        }
        Map<String, Object> values = new HashMap<>(Map.of(
                "name",
                name,
                "relation",
                relation,
                "key",
                join.settings().keyColumn(),
                "full_join",
                fullJoin(join),
                "left_key",
                join.left().keyColumn().quoted(),
                "right_key",
                join.right().keyColumn().quoted(),
                "shown",
                String.join(", ", shown),
                "expected",
                String.join(", ", expected),
                "expected_in_range",
                inRange(range, "l.ts", "r.ts"),
                "is_compared",
                inRange(
                                range,
                                join.left().shownAs(Role.TIME).orElseThrow(),
                                join.right().shownAs(Role.TIME).orElseThrow())
                        + " and not exists (select from " + name + "_crowded c where c.join_key = v."
                        + join.settings().keyColumn() + ")"));
        StringBuilder lookups = new StringBuilder();
        for (Lookup lookup : Lookup.of(settings.dwd(), join.settings())) {
            lookups.append(new LookupCheck(connection, settings, lookup, name + "_" + lookup.alias()).joinClause());
            lookup.columns().forEach((column, source) -> {
                shown.add('"' + column + '"');
                expected.add(lookup.alias() + "." + source.quoted());
            });
        }
        values.putAll(Map.of(
                "lookups",
                lookups,
                "shown_wide",
                String.join(", ", shown),
                "expected_wide",
                String.join(", ", expected)));
        Scripts.run(connection, "join-views.sql", values);
        for (String view : List.of(relation, join.outerView(), relation + "_wide")) {
            long rows = Scripts.count(
                    connection,
                    name + "_joined where in_range" + (view.equals(join.outerView()) ? "" : " and is_pair"));
            findings.relation(
                    connection,
                    view,
                    rows,
                    0,
                    view.equals(join.outerView())
                            ? Sql.number(connection, "select coalesce(sum(rows), 0) from " + name + "_crowded")
                            : 0,
                    "(select what from " + name + "_view_differences where relation = '" + view + "') differences");
        }
        Sql.each(
                connection,
                "select join_key from " + name + "_crowded order by 1 limit 5",
                row -> findings.note("The join key " + row.getString(1) + " has too many rows for "
                        + join.settings().topic() + ", so its pairs are not checked."));
    }

    /** A view can differ only if someone has changed it, so it is made anew. */
    void repair() throws SQLException {
        String differences = tablePrefix(join) + "_view_differences";
        List<String> views =
                Sql.list(connection, "select distinct relation from " + differences, row -> row.getString(1));
        boolean isMended = !views.isEmpty();
        for (String view : views) {
            isMended &= Relations.restore(connection, settings, view);
        }
        findings.repaired(isMended ? Scripts.count(connection, differences) : 0);
    }

    private static String inRange(Range range, String leftTime, String rightTime) {
        return range.equals(Range.ALL)
                ? "true"
                : "(to_millis(coalesce(%s, %s)) between %s and %s) is true"
                        .formatted(leftTime, rightTime, range.from(), range.to() - 1);
    }
}
