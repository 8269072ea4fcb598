package io.lowwater.cli.verify;

import io.lowwater.cli.term.Text;
import io.lowwater.config.DwdSettings;
import io.lowwater.config.JoinSettings;
import io.lowwater.dwd.join.Join;
import io.lowwater.dwd.join.Side;
import io.lowwater.dwd.rows.RowTable;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Counts the pairs that a source has by their join key, and that a join's bounds leave out. Equal rows alone would hide that loss. */
final class PairsOutOfBounds {
    private static final String COUNT = """
            select count(*) filter (where to_millis(r.ts) - to_millis(l.ts) not between ? and ?), count(*) from (%s) l join (%s) r using (join_key)""";

    private PairsOutOfBounds() {}

    /** One sentence for each join of change data that leaves out any. */
    static List<String> describe(Connection connection, DwdSettings dwd) throws SQLException {
        connection.setNetworkTimeout(Runnable::run, 0);
        List<String> sentences = new ArrayList<>();
        for (JoinSettings settings : dwd.joins()) {
            if (settings.hasBound()
                    && settings.inputs().stream()
                            .allMatch(side -> dwd.stream(side.stream()).isChangeData())) {
                Join join = Join.of(dwd, settings);
                Sql.each(
                        connection,
                        COUNT.formatted(rows(join.side(true)), rows(join.side(false))),
                        row -> {
                            if (row.getLong(1) > 0) {
                                sentences.add(settings.relation() + ": the bounds leave out "
                                        + Text.count(row.getLong(1)) + " of the " + Text.count(row.getLong(2), "pair")
                                        + " that the source has by their join key.");
                            }
                        },
                        settings.lower(),
                        settings.upper());
            }
        }
        return sentences;
    }

    private static String rows(Side side) {
        return "select " + side.keyColumn().quoted() + " as join_key, ts from "
                + side.layout().table() + " where " + RowTable.IS_LIVE;
    }
}
