package io.lowwater.dwd.layout;

import io.lowwater.config.Settings;
import io.lowwater.config.StreamSettings;
import io.lowwater.config.StreamSettings.RowFilter;
import io.lowwater.config.StreamShape;
import io.lowwater.core.Times;
import io.lowwater.dwd.fields.FieldFilter;
import io.lowwater.dwd.rows.RowKeys;
import io.lowwater.dwd.rows.RowReader;
import io.lowwater.dwd.rows.StreamLayout;
import io.lowwater.postgres.Catalog;
import io.lowwater.postgres.Sql;
import io.lowwater.progress.SourceProgress;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The statements on one stream's row of {@code stream_layouts}. */
public record StreamLayouts(Settings settings, StreamLayout layout) {
    /** Starts the comment of each relation and column that {@code init} has made. */
    public static final String MARK = "Made by lowwater init";

    /** Starts the comment of a typed column. The field that it is read from follows. */
    public static final String TYPED_MARK = MARK + " from ";

    public static List<StreamLayouts> all(Settings settings) {
        return StreamLayout.all(settings.dwd()).stream()
                .map(layout -> new StreamLayouts(settings, layout))
                .toList();
    }

    /** A text that changes whenever the stored rows would be read differently. */
    public String definition() {
        StreamSettings stream = layout.stream();
        RowFilter filter = stream.filter();
        return Stream.of(
                        layout.columns().stream()
                                .map(column ->
                                        column.stored() + " " + column.type().word() + " " + column.parts())
                                .toList(),
                        identity(),
                        String.valueOf(FieldFilter.storedFields(settings.dwd(), stream)),
                        stream.shape().drop(),
                        settings.dwd().needsTime(stream),
                        filter == null
                                ? ""
                                : List.of(
                                        filter.field(),
                                        filter.negated(),
                                        new TreeSet<>(filter.values()),
                                        new TreeSet<>(filter.patterns())))
                .map(Object::toString)
                .collect(Collectors.joining("; "));
    }

    /** Locks the stream's table until the transaction ends: against other writers too if exclusively, and otherwise only against those that do that. */
    public StreamState lock(Connection connection, boolean exclusively) throws SQLException {
        // The horizons come first in the order of locks.
        Catalog.holdHorizons(connection);
        Sql.update(
                connection,
                "select pg_advisory_xact_lock" + (exclusively ? "" : "_shared") + "(?::regclass::oid::bigint)",
                layout.table());
        return read(connection);
    }

    public StreamState read(Connection connection) throws SQLException {
        return Sql.one(
                connection,
                """
                select to_millis(clock_timestamp()), definition, key_columns, earlier_keys, left_fields_out, fill_cursor, rekeying
                from (select) as always left join stream_layouts on stream = ?""",
                row -> {
                    List<String> cursor = Sql.textsOrNull(row, 6);
                    return row.getString(2) == null
                            ? StreamState.initial(row.getLong(1))
                            : new StreamState(
                                    row.getString(2),
                                    Sql.textsOrNull(row, 3),
                                    Objects.requireNonNull(Sql.textsOrNull(row, 4)),
                                    row.getBoolean(5),
                                    cursor,
                                    row.getBoolean(7),
                                    cursor == null ? Map.of() : formerColumns(connection),
                                    row.getLong(1));
                },
                name());
    }

    /** The table's typed columns that the settings no longer have, each with the field that it was read from. */
    public Map<String, String> formerColumns(Connection connection) throws SQLException {
        Map<String, String> former = new TreeMap<>();
        Sql.each(
                connection,
                "select attname, col_description(attrelid, attnum) from pg_attribute where attrelid = ?::regclass and starts_with(col_description(attrelid, attnum), ?)",
                row -> former.put(row.getString(1), row.getString(2).substring(TYPED_MARK.length())),
                layout.table(),
                TYPED_MARK);
        layout.columns().forEach(column -> former.remove(column.stored()));
        return former;
    }

    /** Records that the rows are to be stored by another primary key, and starts the fill that gives them those keys. The caller has the exclusive lock. */
    public void startRekeying(Connection connection, List<String> keyColumns) throws SQLException {
        Sql.update(connection, """
                update stream_layouts set key_columns = ?, earlier_keys = array_remove(earlier_keys || array_to_string(key_columns, ','), null),
                    fill_cursor = '{}', filled_rows = 0, rekeying = true
                where stream = ?""", keyColumns.toArray(String[]::new), name());
    }

    /** Records how far the fill has come. A null cursor ends it. */
    public void advanceFill(Connection connection, @Nullable List<String> cursor, int rows, boolean exceedsKeep)
            throws SQLException {
        Sql.update(
                connection,
                "update stream_layouts set fill_cursor = ?::text[], filled_rows = filled_rows + ?, rekeying = rekeying and ?, exceeds_keep = exceeds_keep or ? where stream = ?",
                cursor == null ? null : cursor.toArray(String[]::new),
                rows,
                cursor != null,
                exceedsKeep,
                name());
    }

    /** Whether stored rows hold fields that {@code keep} no longer lists. */
    public boolean exceedsKeep(Connection connection) throws SQLException {
        return Sql.exists(connection, "select from stream_layouts where stream = ? and exceeds_keep", name());
    }

    public void markWithinKeep(Connection connection) throws SQLException {
        Sql.update(connection, "update stream_layouts set exceeds_keep = false where stream = ?", name());
    }

    /** Since when the stream has lacked a table or a field that was never stored, or {@link Times#NONE}. */
    public long unreadSince(Connection connection) throws SQLException {
        return Sql.one(
                connection,
                "select (select to_millis(unread_since) from stream_layouts where stream = ?)",
                row -> Sql.longOr(row, 1, Times.NONE),
                name());
    }

    /** Records that the stream has all that the settings had gained up to this time. */
    public void markRead(Connection connection, long time) throws SQLException {
        Sql.update(
                connection,
                "update stream_layouts set unread_since = null where stream = ? and to_millis(unread_since) <= ?",
                name(),
                time);
    }

    /** Records the stream as an upgrade has left it. The first orders job then reads its rows again under its own settings. */
    public void recordUpgraded(Connection connection, @Nullable List<String> keyColumns, boolean isUnread)
            throws SQLException {
        insert(connection, "", isUnread);
        Sql.update(
                connection,
                "update stream_layouts set key_columns = coalesce(key_columns, ?::text[]) where stream = ?",
                keyColumns == null ? null : keyColumns.toArray(String[]::new),
                name());
    }

    /** Records the settings, and starts a fill if they read the stored rows differently. Writers must be excluded. */
    void apply(Connection connection) throws SQLException {
        StreamSettings stream = layout.stream();
        boolean hasRead = SourceProgress.hasRead(connection, List.of(stream.topic()));
        insert(connection, "", hasRead);
        boolean gains = hasRead
                && Sql.one(
                        connection,
                        "select kept, dropped, source_tables from stream_layouts where stream = ?",
                        row -> gainsFields(Sql.textsOrNull(row, 1), Objects.requireNonNull(Sql.textsOrNull(row, 2)))
                                || gainsTables(connection, row.getString(3)),
                        name());
        Sql.update(
                connection,
                """
                update stream_layouts set
                    fill_cursor = case when definition = new_definition then fill_cursor when has_rows then '{}' end,
                    filled_rows = case when definition = new_definition then filled_rows else 0 end,
                    exceeds_keep = exceeds_keep and definition = new_definition,
                    rekeying = has_rows and (rekeying or (identity <> new_identity and has_events)),
                    key_columns = case when identity = new_identity then key_columns end,
                    earlier_keys = case when identity = new_identity then earlier_keys else '{}' end,
                    unread_since = case when ? then clock_timestamp() else unread_since end,
                    left_fields_out = left_fields_out or ?,
                    definition = new_definition, identity = new_identity, source_tables = ?, kept = ?::text[], dropped = ?
                from (select ?::text, ?::text, ?::boolean, exists (select from %s)) as given (new_definition, new_identity, has_events, has_rows)
                where stream = ?""".formatted(layout.table()),
                gains,
                stream.shape().leavesFieldsOut(),
                stream.table(),
                kept(),
                dropped(),
                definition(),
                identity(),
                stream.hasEvents(),
                name());
    }

    private void insert(Connection connection, String definition, boolean isUnread) throws SQLException {
        Sql.update(
                connection,
                """
                insert into stream_layouts (stream, definition, identity, source_tables, kept, dropped, left_fields_out, unread_since)
                values (?, ?, ?, ?, ?::text[], ?, ?, case when ? then clock_timestamp() end) on conflict do nothing""",
                name(),
                definition,
                identity(),
                layout.stream().table(),
                kept(),
                dropped(),
                layout.stream().shape().leavesFieldsOut(),
                isUnread);
    }

    /** Whether the settings store a field that the earlier ones left out. */
    private boolean gainsFields(@Nullable List<String> keptBefore, List<String> droppedBefore) {
        StreamShape shape = layout.stream().shape();
        FieldFilter now = new FieldFilter(settings.dwd(), layout.stream());
        if (droppedBefore.stream().anyMatch(now::mayKeep)) {
            return true;
        }
        List<String> kept = FieldFilter.storedFields(settings.dwd(), layout.stream());
        return keptBefore != null
                && (kept == null
                        || kept.stream()
                                .anyMatch(field -> !shape.drops(field)
                                        && keptBefore.stream().noneMatch(outer -> StreamShape.isWithin(field, outer))));
    }

    /** Whether the settings read a table whose changes the earlier ones skipped. */
    private boolean gainsTables(Connection connection, String tablesBefore) throws SQLException {
        return !tablesBefore.equals(layout.stream().table())
                && TableCounts.stored(connection).skippedTables().anyMatch(table -> layout.stream().tables().stream()
                        .anyMatch(item -> item.matches(table)));
    }

    private String @Nullable [] kept() {
        List<String> kept = FieldFilter.storedFields(settings.dwd(), layout.stream());
        return kept == null ? null : kept.toArray(String[]::new);
    }

    private String[] dropped() {
        return layout.stream().shape().drop().toArray(String[]::new);
    }

    private String identity() {
        return new RowKeys(new RowReader(settings, layout.stream())).describe();
    }

    private String name() {
        return layout.stream().name();
    }
}
