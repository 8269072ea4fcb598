package io.lowwater.dwd.rows;

import io.lowwater.config.DwdSettings;
import io.lowwater.config.StreamColumn;
import io.lowwater.config.StreamColumn.Role;
import io.lowwater.config.StreamSettings;
import io.lowwater.core.Hashes;
import io.lowwater.core.Times;
import io.lowwater.dwd.rows.Row.State;
import java.io.Serializable;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The columns of one stream's table, and so the meaning of each cell of its {@link Values}. The ids come first.
 *
 * @param timeCell the index of its time, or -1 for a dimension
 * @param extraCell the index of its other fields
 */
public record StreamLayout(StreamSettings stream, List<StreamColumn> columns, int timeCell, int extraCell)
        implements Serializable {
    /**
     * Starts the join key of a row that has none. The row's {@link #hashedId} follows, so it meets no partner, as a null meets none in SQL.
     * A release fixes this form.
     */
    public static final String NO_KEY = "\u0001";

    public static StreamLayout of(DwdSettings dwd, StreamSettings stream) {
        List<StreamColumn> columns = dwd.columns(stream);
        List<Role> roles = columns.stream().map(StreamColumn::role).toList();
        return new StreamLayout(stream, columns, roles.indexOf(Role.TIME), roles.indexOf(Role.EXTRA));
    }

    public static List<StreamLayout> all(DwdSettings dwd) {
        return dwd.streams().stream().map(stream -> of(dwd, stream)).toList();
    }

    public String table() {
        return stream.relation() + "_rows";
    }

    /** The column of {@link Values#firstId}, by which the table is ordered. */
    public String firstIdColumn() {
        return columns.get(0).quoted();
    }

    public List<StreamColumn> idColumns() {
        return columns.subList(0, stream.declaration().ids().size());
    }

    /** The id of a line or a payment within its order. It is empty for the other streams. */
    public String secondId(Values values) {
        return stream.declaration().ids().size() > 1 ? Objects.requireNonNullElse(values.cells()[1], "") : "";
    }

    public boolean hasSameIds(Values one, Values other) {
        return one.firstId().equals(other.firstId()) && secondId(one).equals(secondId(other));
    }

    /** The event time, or {@link Times#NONE}. */
    public long time(Values values) {
        String cell = timeCell < 0 ? null : values.cells()[timeCell];
        return cell == null ? Times.NONE : Long.parseLong(cell);
    }

    /** Whether a partial update can build on the row. One that is not live has its other fields at least as an empty object, unless nothing is known of them. */
    public boolean hasFields(Row row) {
        return row.isLive() || row.values().cells()[extraCell] != null;
    }

    /** Makes a row that has yet to be written. The values of a live one become part of it, and must not be used for another. */
    public Row row(String key, String table, State state, long recordKey, Values values, LogPlace place) {
        for (int cell = extraCell; state == State.LIVE && cell < columns.size(); cell++) {
            StreamColumn column = columns.get(cell);
            if (column.isJoinKey() && values.cells()[cell] == null) {
                values.cells()[cell] = NO_KEY + hashedId(column.role() == Role.LEFT_KEY, values, recordKey);
            }
        }
        return new Row(key, table, state, recordKey, values, place, Times.NONE);
    }

    /** The row under another record key. A join key that stands for none is made anew, since that depends on it. */
    public Row withRecordKey(Row row, long recordKey) {
        Values values = row.values().copy();
        for (int cell = extraCell; cell < columns.size(); cell++) {
            String text = values.cells()[cell];
            values.cells()[cell] =
                    columns.get(cell).isJoinKey() && text != null && text.startsWith(NO_KEY) ? null : text;
        }
        return row(row.key(), row.table(), row.state(), recordKey, values, row.place());
    }

    /** Nothing of the values but their ids. */
    public Values idsOf(Values values) {
        @Nullable String[] cells = new String[columns.size()];
        System.arraycopy(values.cells(), 0, cells, 0, idColumns().size());
        return new Values(cells, null, null, false, values.hasDerivedId());
    }

    /** The row as the views no longer show it. It keeps its fields. */
    public Row withheld(Row row) {
        Values values = row.isLive() && row.values().cells()[extraCell] == null
                ? row.values().with(extraCell, "{}")
                : row.values();
        return row(row.key(), row.table(), State.WITHHELD, row.recordKey(), values, row.place());
    }

    /** One number for the row's identity on one side of a join. The side is part of it, so that two rows without a join key never meet. A release fixes the hash. */
    public long hashedId(boolean isLeft, Values values, long recordKey) {
        long hash =
                Hashes.of61Bits((isLeft ? "L" : "R") + values.firstId() + "\0" + secondId(values) + "\0" + recordKey);
        return recordKey < Row.FIRST_ROW_KEY ? hash : Row.FIRST_ROW_KEY | hash;
    }
}
