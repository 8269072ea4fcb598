package io.lowwater.dwd.rows;

import io.lowwater.config.Setting;
import io.lowwater.config.StreamColumn;
import io.lowwater.config.StreamColumn.Role;
import io.lowwater.config.StreamDeclaration;
import io.lowwater.core.Position;
import io.lowwater.core.Times;
import io.lowwater.dwd.fields.Cells;
import io.lowwater.dwd.rows.Row.State;
import io.lowwater.flink.JdbcBatch;
import io.lowwater.format.envelope.Envelope.SourceLog;
import io.lowwater.postgres.CopyRows;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The statements on one stream's table, or on a temporary table of its form. A writer <i>takes</i> rows out of the table, which deletes
 * and so locks them, and inserts them again with its changes. Two writers that add the same row collide in a unique index.
 */
public final class RowTable {
    /** Few enough rows for a small heap, even if each is as large as a row may be. */
    public static final int PAGE = 500;

    /** The condition that the views show a row. */
    public static final String IS_LIVE = "row_state = 'live'";

    /** From this many rows on, {@code COPY} is faster than the JDBC connector's batch. */
    private static final int FEWEST_COPIED = 200;

    /** The columns before the cells. Those of eight bytes come first, which saves their padding, but for one that is nearly always null. */
    private static final List<String> BOOKKEEPING = List.of(
            "record_key bigint not null default 0",
            "kafka_timestamp bigint not null default 0",
            "kafka_offset bigint not null default 0",
            "source_time bigint",
            "source_position bigint",
            "updated_at timestamptz not null default now()",
            "generation integer not null default 0",
            "kafka_partition integer not null default 0",
            "record_index integer not null default 0",
            "lacks_schema boolean",
            "has_derived_id boolean",
            "row_state text not null default 'live'",
            "row_key text collate \"C\" not null",
            "source_table text collate \"C\" not null default '" + Row.EVENT + "'",
            "misfits text",
            "left_out text",
            "mended_at bigint");

    private static final Map<State, String> STATE_WORDS =
            Stream.of(State.values()).collect(Collectors.toMap(state -> state, state -> Setting.word(state)));

    private final StreamLayout layout;
    private final String table;
    private final String names;
    private final String insert;
    private final CopyRows copier = new CopyRows();

    public RowTable(StreamLayout layout) {
        this(layout, layout.table());
    }

    public RowTable(StreamLayout layout, String table) {
        this.layout = layout;
        this.table = table;
        names = join(definition -> definition.split(" ", -1)[0], StreamColumn::quoted);
        insert = "insert into " + table + " (" + names + ") values ("
                + join(
                        definition -> "?::text::" + definition.split(" ", -1)[1],
                        column -> "?::text::" + column.type().word())
                + ")";
    }

    /** The statements that create the table with its standard columns. The primary key leads with the first id, so a join on that needs no other index. */
    public List<String> creation() {
        Stream<String> standard = layout.columns().subList(0, layout.extraCell() + 1).stream()
                .map(column -> column.quoted() + " " + type(column));
        List<String> statements = new ArrayList<>(List.of(
                "create table %s (%s, primary key (%s))"
                        .formatted(
                                table,
                                Stream.concat(BOOKKEEPING.stream(), standard).collect(Collectors.joining(", ")),
                                primaryKey()),
                "create unique index on %s (row_key, source_table) where source_table <> '%s'"
                        .formatted(table, Row.EVENT),
                "create index on %s (row_state) where row_state = 'refused' or misfits is not null or left_out is not null"
                        .formatted(table)));
        if (layout.timeCell() >= 0) {
            statements.add("create index on " + table + " (" + StreamDeclaration.TIME + ")");
        }
        return statements;
    }

    /** Ids and join keys sort by their bytes. */
    public static String type(StreamColumn column) {
        return column.type().word() + (column.role() == Role.ID || column.isJoinKey() ? " collate \"C\"" : "");
    }

    /** The values of a row's primary key, after which {@link #page} goes on. */
    public static List<String> cursor(Row row) {
        return List.of(row.values().firstId(), row.key(), row.table());
    }

    /**
     * The next rows in the order of the primary key that meet the condition.
     *
     * @param after a {@link #cursor}, or an empty list for the start
     * @param former the typed columns that the settings no longer have, each with its field. Their values are read as other fields.
     */
    public List<Row> page(Connection connection, List<String> after, String condition, Map<String, String> former)
            throws SQLException {
        return Sql.list(
                connection,
                "select %s from %s where (%s) > (?, ?, ?) and %s order by %s limit %s"
                        .formatted(
                                selection(former),
                                table + " r",
                                primaryKey(),
                                condition,
                                "r." + layout.firstIdColumn() + ", r.row_key, r.source_table",
                                PAGE),
                this::read,
                (after.isEmpty() ? List.of("", "", "") : after).toArray());
    }

    /** The rows with these keys. The table needs an index of its own on them. */
    public List<Row> withKeys(Connection connection, List<String> keys) throws SQLException {
        return Sql.list(
                connection,
                "select " + selection(Map.of()) + " from " + table + " where row_key = any (?)",
                this::read,
                (Object) keys.toArray(String[]::new));
    }

    /** The source rows with these keys, in all source tables. */
    public List<Row> sourceRows(Connection connection, Collection<String> keys) throws SQLException {
        return Sql.list(
                connection,
                "select %s from %s where row_key = any (?) and source_table <> '%s'"
                        .formatted(selection(Map.of()), table, Row.EVENT),
                this::read,
                (Object) keys.toArray(String[]::new));
    }

    /** Deletes the source rows with these keys, in all source tables, and gives them to the taker. */
    public void takeSourceRows(
            Connection connection, Collection<String> keys, Map<String, String> former, Consumer<Row> taker)
            throws SQLException {
        if (!keys.isEmpty()) {
            Sql.eachInSmallFetches(
                    connection,
                    "delete from %s where row_key = any (?) and source_table <> '%s' returning %s"
                            .formatted(table, Row.EVENT, selection(former)),
                    result -> taker.accept(read(result)),
                    (Object) keys.toArray(String[]::new));
        }
    }

    /** Deletes the plain records that have the identities of these, and gives them to the taker. */
    public void takeEvents(Connection connection, List<Row> events, Map<String, String> former, Consumer<Row> taker)
            throws SQLException {
        if (!events.isEmpty()) {
            Sql.eachInSmallFetches(
                    connection,
                    "delete from %s using unnest(?::text[], ?::text[]) as i (\"$id\", \"$key\") where (%s) = (\"$id\", \"$key\", '%s') returning %s"
                            .formatted(table, primaryKey(), Row.EVENT, selection(former)),
                    result -> taker.accept(read(result)),
                    Sql.texts(events, row -> row.values().firstId()),
                    Sql.texts(events, Row::key));
        }
    }

    /** Whether the table has a source row with one of these keys. */
    public boolean hasAny(Connection connection, Collection<String> keys) throws SQLException {
        return !keys.isEmpty()
                && Sql.exists(
                        connection,
                        "select from %s where row_key = any (?) and source_table <> '%s'".formatted(table, Row.EVENT),
                        (Object) keys.toArray(String[]::new));
    }

    /** Inserts the rows. Those that have yet to be written get the given time as their {@code updated_at}. */
    public void insert(Connection connection, List<Row> rows, long now) throws SQLException {
        if (rows.size() >= FEWEST_COPIED) {
            copier.copy(connection, table, names, rows, (row, out) -> copy(row, now, out));
        } else if (!rows.isEmpty()) {
            JdbcBatch.execute(connection, insert, rows, row -> parameters(row, now));
        }
    }

    private String primaryKey() {
        return layout.firstIdColumn() + ", row_key, source_table";
    }

    private String join(UnaryOperator<String> ofBookkeeping, Function<StreamColumn, String> ofCell) {
        return Stream.concat(
                        BOOKKEEPING.stream().map(ofBookkeeping),
                        layout.columns().stream().map(ofCell))
                .collect(Collectors.joining(", "));
    }

    private String selection(Map<String, String> former) {
        StringBuilder extra = new StringBuilder("extra");
        former.forEach((column, field) -> extra.insert(
                0,
                "case when \"%1$s\" is null then '{}' else jsonb_build_object(%2$s, \"%1$s\") end || "
                        .formatted(column, Sql.literal(field))));
        String allOthers = former.isEmpty()
                ? "extra"
                : "coalesce(nullif(" + extra.toString().replaceFirst("extra$", "coalesce(extra, '{}')")
                        + ", '{}'), extra)";
        return join(
                definition -> definition.startsWith("updated_at")
                        ? "(date_part('epoch', updated_at) * 1000)::bigint"
                        : definition.split(" ", -1)[0],
                column -> Cells.select(column.type(), column.role() == Role.EXTRA ? allOthers : column.quoted()));
    }

    private Row read(ResultSet result) throws SQLException {
        @Nullable String[] cells = new String[layout.columns().size()];
        for (int cell = 0; cell < cells.length; cell++) {
            cells[cell] = result.getString(BOOKKEEPING.size() + 1 + cell);
        }
        cells[0] = "".equals(cells[0]) ? null : cells[0];
        Position position = new Position(result.getInt(7), result.getInt(8), result.getLong(3), result.getInt(9));
        return new Row(
                result.getString(13),
                result.getString(14),
                State.valueOf(result.getString(12).toUpperCase(Locale.ROOT)),
                result.getLong(1),
                new Values(
                        cells,
                        result.getString(15),
                        result.getString(16),
                        result.getBoolean(10),
                        result.getBoolean(11)),
                new LogPlace(
                        result.getLong(2),
                        position,
                        Sql.longOr(result, 4, SourceLog.UNKNOWN),
                        Sql.longOr(result, 5, SourceLog.UNKNOWN),
                        Sql.longOr(result, 17, Times.NONE)),
                result.getLong(6));
    }

    private void copy(Row row, long now, CopyRows out) {
        LogPlace place = row.place();
        Values values = row.values();
        out.bigint(row.recordKey())
                .bigint(place.timestamp())
                .bigint(place.position().offset());
        (row.isEvent() ? out.nulls(2) : out.bigint(place.sourceTime()).bigint(place.sourcePosition()))
                .time(updatedAt(row, now));
        out.integer(place.position().generation())
                .integer(place.position().partition())
                .integer(place.position().index());
        (row.isEvent() ? out.nulls(2) : out.bool(values.lacksSchema()).bool(values.hasDerivedId()))
                .text(STATE_WORDS.get(row.state()));
        out.text(row.key()).text(row.table()).text(values.misfits()).text(values.leftOut());
        (place.isMended() ? out.bigint(place.mendedAt()) : out.nulls(1)).text(values.firstId());
        for (int cell = 1; cell < values.cells().length; cell++) {
            Cells.copy(layout.columns().get(cell).type(), values.cells()[cell], out);
        }
    }

    private List<@Nullable Object> parameters(Row row, long now) {
        LogPlace place = row.place();
        Position at = place.position();
        Values values = row.values();
        List<@Nullable Object> parameters = new ArrayList<>(List.of(
                row.recordKey(),
                place.timestamp(),
                at.offset(),
                place.sourceTime(),
                place.sourcePosition(),
                Times.iso(updatedAt(row, now)),
                at.generation(),
                at.partition(),
                at.index(),
                values.lacksSchema(),
                values.hasDerivedId(),
                Setting.word(row.state()),
                row.key(),
                row.table()));
        parameters.add(values.misfits());
        parameters.add(values.leftOut());
        parameters.add(place.isMended() ? place.mendedAt() : null);
        parameters.add(values.firstId());
        for (int cell = 1; cell < values.cells().length; cell++) {
            String text = values.cells()[cell];
            parameters.add(
                    text == null
                            ? null
                            : Cells.literal(layout.columns().get(cell).type(), text));
        }
        return parameters;
    }

    private static long updatedAt(Row row, long now) {
        return row.updatedAt() == Times.NONE ? now : row.updatedAt();
    }
}
