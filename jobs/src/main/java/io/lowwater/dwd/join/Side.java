package io.lowwater.dwd.join;

import io.lowwater.config.DwdSettings;
import io.lowwater.config.JoinSettings;
import io.lowwater.config.JoinSettings.Input;
import io.lowwater.config.StreamColumn;
import io.lowwater.config.StreamColumn.Role;
import io.lowwater.config.StreamSettings;
import io.lowwater.dwd.fields.Cells;
import io.lowwater.dwd.fields.FieldFilter;
import io.lowwater.dwd.rows.Row;
import io.lowwater.dwd.rows.StreamLayout;
import io.lowwater.dwd.rows.Values;
import io.lowwater.format.JsonObject;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One side of a join.
 *
 * @param keyCell the index of the join key among the cells of its rows
 * @param shown its columns in the views and on the topic, in their order
 */
public record Side(JoinSettings join, boolean isLeft, StreamLayout layout, int keyCell, List<Shown> shown)
        implements Serializable {
    /** A column under its name in the join, with its index among the cells. */
    public record Shown(String name, int cell, StreamColumn column) implements Serializable {}

    static Side of(DwdSettings dwd, JoinSettings join, Input input) {
        StreamLayout layout = StreamLayout.of(dwd, dwd.stream(input.stream()));
        List<Shown> shown = new ArrayList<>();
        join.columnsOf(input, layout.stream())
                .forEach((name, column) ->
                        shown.add(new Shown(name, layout.columns().indexOf(column), column)));
        return new Side(
                join, input.isLeft(), layout, layout.columns().indexOf(dwd.keyColumn(join, input)), List.copyOf(shown));
    }

    /** Every side that the stream is on. */
    public static List<Side> allOf(DwdSettings dwd, String stream) {
        return Join.all(dwd).stream()
                .flatMap(join -> join.sides().stream())
                .filter(side -> side.stream().name().equals(stream))
                .toList();
    }

    public StreamSettings stream() {
        return layout.stream();
    }

    public StreamColumn keyColumn() {
        return layout.columns().get(keyCell);
    }

    /** The name in the join of its first column with this role. It is empty for the id of the orders, which is the join's key. */
    public Optional<String> shownAs(Role role) {
        return shown.stream()
                .filter(one -> one.column.role() == role)
                .map(Shown::name)
                .findFirst();
    }

    /** The join key of a live row. It is empty while a new join's fill has not reached the row. */
    public String key(Values values) {
        return Objects.requireNonNullElse(values.cells()[keyCell], "");
    }

    /** The row's {@link Entry#token}. A release fixes this form, since consumers keep rows under their {@code pair_id}. */
    public String token(Values values, long recordKey) {
        long number = join.isBuiltIn() ? recordKey : layout.hashedId(isLeft, values, recordKey);
        return token(
                isLeft, number, stream().declaration().ids().size() > 1 ? layout.secondId(values) : values.firstId());
    }

    static String token(boolean isLeft, long number, String ownId) {
        String text = number == Row.ROW_KEY ? "row" : Long.toString(number);
        return isLeft ? text : text + ":" + ownId;
    }

    /** The token of the missing side of an unmatched row. */
    static String missing(boolean isLeft) {
        return isLeft ? "none" : "none:";
    }

    public Entry entry(Values values, long recordKey) {
        return new Entry(isLeft, key(values), token(values, recordKey), layout.time(values), members(values));
    }

    /** The side's part of a message. For null, every column is null. Of the other fields, it has only those that {@code keep} lists. */
    byte[] members(@Nullable Values values) {
        JsonObject json = new JsonObject();
        for (Shown one : shown) {
            String cell = values == null ? null : values.cells()[one.cell];
            Cells.add(
                    json,
                    one.name,
                    one.column.type(),
                    one.column.role() == Role.EXTRA
                            ? FieldFilter.published(stream().shape(), cell)
                            : cell);
        }
        return json.members();
    }
}
