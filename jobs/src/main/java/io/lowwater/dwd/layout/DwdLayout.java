package io.lowwater.dwd.layout;

import io.lowwater.config.DwdSettings;
import io.lowwater.config.JoinSettings;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamSettings;
import io.lowwater.core.Times;
import io.lowwater.dwd.join.Join;
import io.lowwater.dwd.rows.StreamLayout;
import io.lowwater.postgres.Catalog;
import io.lowwater.postgres.PinnedSettings;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** The whole layer as the orders job was last submitted with it. */
public final class DwdLayout {
    private DwdLayout() {}

    /** One fill that is under way. The total is PostgreSQL's estimate, and may be too low. */
    public record Filling(String what, long done, long total) {}

    /** Records the settings' layout, and starts the fills that it needs. A job that runs with another one can write no more. */
    public static void apply(Connection connection, Settings settings) throws SQLException {
        connection.setAutoCommit(false);
        Catalog.excludeWriters(connection);
        PinnedSettings.setLayout(connection, settings);
        for (StreamLayouts stream : StreamLayouts.all(settings)) {
            stream.apply(connection);
        }
        for (JoinLayouts join : JoinLayouts.all(settings.dwd())) {
            join.apply(connection);
        }
        Sql.update(connection, "delete from stream_layouts where stream <> all (?)", (Object)
                Sql.texts(settings.dwd().streams(), StreamSettings::name));
        Sql.update(connection, "delete from join_layouts where join_name <> all (?)", (Object)
                Sql.texts(settings.dwd().joins(), JoinSettings::name));
        connection.setAutoCommit(true);
    }

    /** Whether a job was last submitted with other joins, streams or columns than the settings have. */
    public static boolean differs(Connection connection, Settings settings) throws SQLException {
        return !PinnedSettings.conflicts(connection, PinnedSettings.layout(settings))
                .isEmpty();
    }

    /** The names of the streams and joins that the orders job runs with, and the settings lack, as their views. */
    public static List<String> removedRelations(Connection connection, DwdSettings dwd) throws SQLException {
        return Sql.list(
                connection,
                """
                select case when starts_with(stream, 'dim_') then stream else 'ods_' || stream end from stream_layouts where stream <> all (?)
                union all
                select 'dwd_' || case join_name when 'lines' then 'order_detail' when 'payments' then 'payment' else join_name end
                from join_layouts where join_name <> all (?) order by 1""",
                row -> row.getString(1),
                Sql.texts(dwd.streams(), StreamSettings::name),
                Sql.texts(dwd.joins(), JoinSettings::name));
    }

    public static boolean isFilling(Connection connection) throws SQLException {
        return Sql.exists(
                connection,
                "select from stream_layouts where fill_cursor is not null union all select from join_layouts where fill_cursor is not null");
    }

    /** The fills that are under way or waiting: first those of the streams' rows, and then those of the topics. */
    public static List<Filling> fillings(Connection connection, DwdSettings dwd) throws SQLException {
        List<Filling> fillings = new ArrayList<>();
        String estimate = "(select reltuples::bigint from pg_class where oid = ?::regclass)";
        for (StreamLayout stream : StreamLayout.all(dwd)) {
            Sql.each(
                    connection,
                    "select filled_rows, " + estimate
                            + " from stream_layouts where stream = ? and fill_cursor is not null",
                    row -> fillings.add(
                            new Filling("the rows of " + stream.stream().relation(), row.getLong(1), row.getLong(2))),
                    stream.table(),
                    stream.stream().name());
        }
        for (Join join : Join.all(dwd)) {
            Sql.each(
                    connection,
                    "select filled_keys, " + estimate
                            + " from join_layouts where join_name = ? and fill_cursor is not null",
                    row -> fillings.add(new Filling(
                            "the keys of the topic " + join.settings().topic(), row.getLong(1), row.getLong(2))),
                    join.keys().name(),
                    join.name());
        }
        return fillings;
    }

    /** One sentence, with the cure, for each part of a change that the stored rows cannot fill in. */
    public static List<String> gaps(Connection connection, Settings settings) throws SQLException {
        List<String> gaps = new ArrayList<>();
        for (StreamLayouts one : StreamLayouts.all(settings)) {
            StreamSettings stream = one.layout().stream();
            if (one.unreadSince(connection) != Times.NONE) {
                gaps.add(stream.relation()
                        + " has gained a table or a field that was never stored, so it lacks the earlier values. If "
                        + stream.topic()
                        + " still has them, `lowwater verify --repair` brings them. Otherwise "
                        + (stream.hasEvents()
                                ? "send them again, and then run `lowwater verify --repair --accept-loss`."
                                : "`lowwater verify --source --repair` copies them from the source database."));
            }
            if (one.exceedsKeep(connection)) {
                gaps.add(
                        "Rows of " + stream.relation() + " hold fields that " + stream.prefix()
                                + ".keep does not list; list them, or delete them with `lowwater verify --repair --accept-loss`.");
            }
        }
        for (JoinSettings join : settings.dwd().joins()) {
            if (Sql.exists(
                    connection,
                    "select from join_layouts where join_name = ? and stale_since is not null",
                    join.name())) {
                gaps.add(join.relation() + " was removed and has been added again, so " + join.topic()
                        + " may have rows that are gone; `lowwater verify --repair` withdraws them.");
            }
        }
        return gaps;
    }
}
