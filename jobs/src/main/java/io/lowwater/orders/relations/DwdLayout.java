package io.lowwater.orders.relations;

import io.lowwater.config.DwdSettings;
import io.lowwater.config.Settings;
import io.lowwater.postgres.Catalog;
import io.lowwater.postgres.PinnedSettings;
import io.lowwater.postgres.Sql;
import io.lowwater.progress.SourceProgress;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The joins and dimensions with which a job was last submitted. One that was added or changed after its topics had been read is
 * unfilled, until {@code verify --repair} has given it the earlier records.
 */
public final class DwdLayout {
    private DwdLayout() {}

    /** Records the settings' layout. A job that runs with another one can write no more. */
    public static void apply(Connection connection, Settings settings) throws SQLException {
        DwdSettings dwd = settings.dwd();

        connection.setAutoCommit(false);
        if (differs(connection, settings)) {
            Catalog.excludeWriters(connection);
            Map<String, List<String>> topics = new HashMap<>();
            dwd.joins().forEach(join -> topics.put(join.relation(), dwd.topicsOf(join)));
            dwd.dimensions().forEach(dimension -> topics.put(dimension.id().word(), List.of(dimension.topic())));
            for (Map.Entry<String, String> relation : dwd.layout().entrySet()) {
                Sql.update(
                        connection,
                        """
                        insert into dwd_layout as l values (?, ?, case when ? then clock_timestamp() end)
                        on conflict (relation) do update set definition = excluded.definition, unfilled_since = excluded.unfilled_since
                        where l.definition <> excluded.definition""",
                        relation.getKey(),
                        relation.getValue(),
                        SourceProgress.hasRead(connection, topics.getOrDefault(relation.getKey(), List.of())));
            }
            Sql.update(connection, "delete from dwd_layout where relation <> all (?)", (Object)
                    topics.keySet().toArray(String[]::new));
        }
        PinnedSettings.setLayout(connection, settings);
        TopicFields.apply(connection, settings);
        connection.setAutoCommit(true);
    }

    /** Whether a job was last submitted with another layout than that of the settings. */
    public static boolean differs(Connection connection, Settings settings) throws SQLException {
        return !applied(connection).equals(settings.dwd().layout());
    }

    /** The definition of each relation that the jobs fill. */
    public static Map<String, String> applied(Connection connection) throws SQLException {
        Map<String, String> applied = new HashMap<>();
        Sql.each(
                connection,
                "select relation, definition from dwd_layout",
                row -> applied.put(row.getString(1), row.getString(2)));
        return applied;
    }

    /** Each unfilled relation of the settings, with the time since which it has been so. */
    public static Map<String, Long> unfilled(Connection connection, Settings settings) throws SQLException {
        Map<String, Long> unfilled = new TreeMap<>();
        Sql.each(
                connection,
                "select relation, to_millis(unfilled_since) from dwd_layout where unfilled_since is not null",
                row -> unfilled.put(row.getString(1), row.getLong(2)));
        unfilled.keySet().retainAll(settings.dwd().layout().keySet());
        return unfilled;
    }

    /** Notes that the relation has rows in an old form, which {@code verify --repair} must replace. */
    public static void markUnfilled(Connection connection, String relation) throws SQLException {
        Sql.update(connection, "update dwd_layout set unfilled_since = clock_timestamp() where relation = ?", relation);
    }

    /** Takes the time that {@link #unfilled} gave, so that a change since then stays noted. */
    public static void markFilled(Connection connection, String relation, long since) throws SQLException {
        Sql.update(
                connection,
                "update dwd_layout set unfilled_since = null where relation = ? and to_millis(unfilled_since) = ?",
                relation,
                since);
    }

    /** One sentence, with the cure, for each unfilled relation. */
    public static List<String> problems(Connection connection, Settings settings) throws SQLException {
        return unfilled(connection, settings).keySet().stream()
                .map(relation -> relation
                        + " was added or changed after its topics had been read, so it lacks earlier rows or has them in their old form; "
                        + "`lowwater verify --repair` fills it from what Kafka holds.")
                .toList();
    }
}
