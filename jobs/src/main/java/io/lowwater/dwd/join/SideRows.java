package io.lowwater.dwd.join;

import io.lowwater.config.ColumnType;
import io.lowwater.config.StreamColumn;
import io.lowwater.config.StreamColumn.Role;
import io.lowwater.dwd.fields.Cells;
import io.lowwater.dwd.rows.RowTable;
import io.lowwater.dwd.rows.StreamLayout;
import io.lowwater.dwd.rows.Values;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads one side's live rows as entries. It selects only what the topic carries. */
public final class SideRows {
    /** A row with more bytes than this in one column is read only when it is sent, so that a key's rows fit in memory together. */
    private static final int LARGE_BYTES = 1000;

    private final Side side;

    /** The indexes of the cells that {@link #selection} selects, in its order. */
    private final List<Integer> cells;

    private final String byKeys;
    private final String byPrimaryKey;

    /** A row as it was read. A large one lacks its columns, and has its primary key instead. */
    record Loaded(Entry entry, @Nullable List<String> primaryKey) {}

    public SideRows(Side side) {
        this.side = side;
        StreamLayout layout = side.layout();
        boolean hasExtra = !List.of().equals(side.stream().shape().published());
        cells = Stream.concat(
                        Stream.of(0, side.keyCell()), side.shown().stream().map(Side.Shown::cell))
                .distinct()
                .filter(cell -> hasExtra || cell != layout.extraCell())
                .toList();
        // PostgreSQL tells a value's size without reading it, but that of jsonb only after compression.
        String isLarge = cells.stream()
                .map(layout.columns()::get)
                .filter(SideRows::mayBeLarge)
                .map(column -> (column.type() == ColumnType.TEXT
                                ? "octet_length(%1$s) > %2$s"
                                : "pg_column_size(%1$s) > %2$s or pg_column_compression(%1$s) is not null")
                        .formatted(column.quoted(), LARGE_BYTES))
                .collect(Collectors.joining(" or ", "(false or ", ")"))
                .replace("(false or )", "false");
        String primaryKey = layout.firstIdColumn() + ", row_key, source_table";
        String light = cells.stream()
                .map(layout.columns()::get)
                .map(column -> Cells.select(
                        column.type(),
                        mayBeLarge(column)
                                ? "case when " + isLarge + " is not true then " + column.quoted() + " end"
                                : column.quoted()))
                .collect(Collectors.joining(", "));
        String from = " from " + layout.table() + " r where " + RowTable.IS_LIVE + " and ";
        byKeys = "select case when " + isLarge + " then array[" + primaryKey + "] end, record_key, " + light + from
                + side.keyColumn().quoted() + " = any (?) limit ?";
        byPrimaryKey = "select " + selection("r") + from + "(" + primaryKey + ") = (?, ?, ?)";
    }

    /** The columns that {@link #entry} reads, of the table with this alias. */
    public String selection(String alias) {
        return cells.stream()
                .map(side.layout().columns()::get)
                .map(column -> Cells.select(column.type(), alias + "." + column.quoted()))
                .collect(Collectors.joining(", ", alias + ".record_key, ", ""));
    }

    /** The number of columns in {@link #selection}. */
    public int width() {
        return 1 + cells.size();
    }

    /** Reads the {@link #selection} that starts at this column of the result. */
    public Entry entry(ResultSet result, int from) throws SQLException {
        @Nullable String[] values = new String[side.layout().columns().size()];
        for (int i = 0; i < cells.size(); i++) {
            values[cells.get(i)] = result.getString(from + 1 + i);
        }
        return side.entry(new Values(values, null, null, false, false), result.getLong(from));
    }

    /** Up to so many rows of the keys. */
    List<Loaded> load(Connection connection, List<String> keys, int limit) throws SQLException {
        return Sql.list(
                connection,
                byKeys,
                result -> new Loaded(entry(result, 2), Sql.textsOrNull(result, 1)),
                keys.toArray(String[]::new),
                limit);
    }

    /** The row with all its columns. It is empty if a large row has gone since it was loaded, whose departure is then still to be settled. */
    Optional<Entry> whole(Connection connection, Loaded row) throws SQLException {
        List<String> primaryKey = row.primaryKey();
        return primaryKey == null
                ? Optional.of(row.entry())
                : Sql.list(connection, byPrimaryKey, result -> entry(result, 1), primaryKey.toArray()).stream()
                        .findAny();
    }

    private static boolean mayBeLarge(StreamColumn column) {
        return column.type() == ColumnType.JSONB || (column.type() == ColumnType.TEXT && column.role() == Role.TYPED);
    }
}
