package io.lowwater.dwd.layout;

import io.lowwater.config.DwdSettings;
import io.lowwater.config.JoinSettings.Input;
import io.lowwater.dwd.join.Join;
import io.lowwater.postgres.PinnedSettings;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The statements on one join's row of {@code join_layouts}, and on its pinned settings. */
public record JoinLayouts(DwdSettings dwd, Join join) {
    private static final Pattern SIDES = Pattern.compile("(?s)(\\w+) on (.*) with (\\w+) on (.*)");

    /**
     * How far the topic has been published again.
     *
     * @param after the last key that is done
     * @param marksChanges whether the views have changed too
     */
    public record Cursor(String after, boolean marksChanges) {}

    public static List<JoinLayouts> all(DwdSettings dwd) {
        return Join.all(dwd).stream().map(join -> new JoinLayouts(dwd, join)).toList();
    }

    /** Whether the orders job has been submitted with this join. */
    public boolean isKnown(Connection connection) throws SQLException {
        return Sql.exists(connection, "select from join_layouts where join_name = ?", join.name());
    }

    /** It is empty unless the topic is to be published again under these settings. */
    public Optional<Cursor> cursor(Connection connection) throws SQLException {
        return Sql.list(
                        connection,
                        "select fill_cursor, marks_changes from join_layouts where join_name = ? and definition = ? and fill_cursor is not null",
                        row -> new Cursor(row.getString(1), row.getBoolean(2)),
                        join.name(),
                        definition())
                .stream()
                .findAny();
    }

    /** Records that the keys up to this one are done, unless the work has been started anew meanwhile. Null ends it. */
    public void advance(Connection connection, Cursor from, @Nullable String to, int keys) throws SQLException {
        Sql.update(connection, """
                update join_layouts set fill_cursor = ?, filled_keys = filled_keys + ?, marks_changes = marks_changes and ?
                where join_name = ? and fill_cursor = ? and marks_changes = ?""", to, keys, to != null, join.name(), from.after(), from.marksChanges());
    }

    /** Has the whole topic published again. */
    public void restart(Connection connection, boolean viewsHaveChanged) throws SQLException {
        Sql.update(connection, """
                insert into join_layouts as l (join_name, definition, fill_cursor, marks_changes) values (?, ?, '', ?)
                on conflict (join_name) do update set fill_cursor = '', filled_keys = 0, marks_changes = l.marks_changes or excluded.marks_changes""", join.name(), definition(), viewsHaveChanged);
    }

    /** Records that a repair has removed what the topic had from before the join was removed and added again. */
    public void markRepaired(Connection connection) throws SQLException {
        Sql.update(connection, "update join_layouts set stale_since = null where join_name = ?", join.name());
    }

    /** One message if the join has published rows with other sides, or with none of today's key fields. Its consumers could not follow such a change. */
    public List<String> conflicts(Connection connection) throws SQLException {
        Matcher recorded = SIDES.matcher(
                PinnedSettings.recorded(connection, join.settings().prefix()).orElse(""));
        boolean fits = !recorded.matches()
                || (fits(join.settings().left(), recorded.group(1), recorded.group(2))
                        && fits(join.settings().right(), recorded.group(3), recorded.group(4)));
        return fits ? List.of() : PinnedSettings.conflicts(connection, sides());
    }

    /** Records the settings, and has the topic published again if its messages would differ. Writers must be excluded. */
    void apply(Connection connection) throws SQLException {
        boolean hasRows = Sql.exists(
                connection,
                "select from " + join.left().layout().table() + " union all select from "
                        + join.right().layout().table());
        Sql.update(connection, """
                insert into join_layouts as l (join_name, definition, fill_cursor, marks_changes, stale_since)
                values (?, ?, case when ? then '' end, ?, (select clock_timestamp() from %s limit 1))
                on conflict (join_name) do update set definition = excluded.definition, fill_cursor = excluded.fill_cursor, filled_keys = 0,
                    marks_changes = excluded.marks_changes
                where l.definition <> excluded.definition""".formatted(join.keys().name()), join.name(), definition(), hasRows, hasRows);
        PinnedSettings.set(connection, sides());
    }

    String definition() {
        return dwd.describe(join.settings());
    }

    private Map<String, String> sides() {
        return join.settings().isBuiltIn()
                ? Map.of()
                : Map.of(
                        join.settings().prefix(),
                        join.settings().inputs().stream()
                                .map(side -> side.stream() + " on " + String.join(",", side.key()))
                                .collect(Collectors.joining(" with ")));
    }

    private static boolean fits(Input side, String stream, String key) {
        return side.stream().equals(stream)
                && (side.key().contains(key) || !Collections.disjoint(side.key(), List.of(key.split(",", -1))));
    }
}
