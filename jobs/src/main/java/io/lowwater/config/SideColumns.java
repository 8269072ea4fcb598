package io.lowwater.config;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The columns that one side's records have in a join's rows and on its topic. A column that the side lacks is null here.
 *
 * @param id null for the orders of a built-in join, whose id is the join's key
 * @param typed the typed columns
 */
public record SideColumns(
        @Nullable String id,
        String time,
        @Nullable String label,
        @Nullable String quantity,
        @Nullable String amount,
        String extra,
        List<Typed> typed)
        implements Serializable {
    /** In a declared join, the field of a line or a payment that holds the id of its order. No typed column has such a name. */
    public static final String ORDER_ID = "order id";

    /** A column, and the field of the record's typed values that it holds. */
    public record Typed(String field, String column, ColumnType type) implements Serializable {
        /** The column as an identifier of SQL. The settings allow no quote in it. */
        public String quoted() {
            return '"' + column + '"';
        }
    }

    public static SideColumns of(JoinSettings join, StreamSettings stream) {
        StreamId id = stream.id();
        if (!join.isDeclared()) {
            return new SideColumns(
                    id.hasSecondId() ? id.idField() : null,
                    id.noun() + "_time",
                    id.labelField(),
                    id.quantityField(),
                    id.amountField(),
                    id.noun() + "_extra",
                    typed(stream, id.noun() + "_"));
        }
        String prefix = id.word() + "_";
        List<Typed> typed = new ArrayList<>(typed(stream, prefix));
        if (id.hasSecondId()) {
            typed.add(0, new Typed(ORDER_ID, prefix + "order_id", ColumnType.TEXT));
        }
        return new SideColumns(
                prefix + "id",
                prefix + "time",
                prefixed(prefix, id.labelField()),
                prefixed(prefix, id.quantityField()),
                prefixed(prefix, id.amountField()),
                prefix + "extra",
                List.copyOf(typed));
    }

    /** The stream's typed columns, with the prefix before each name. */
    public static List<Typed> typed(StreamSettings stream, String prefix) {
        return stream.shape().columns().entrySet().stream()
                .map(column -> new Typed(column.getKey(), prefix + column.getKey(), column.getValue()))
                .toList();
    }

    /** All their names, in the order of the views. */
    public List<String> names() {
        return Stream.concat(
                        Stream.of(id, time, label, quantity, amount, extra).filter(Objects::nonNull),
                        typed.stream().map(Typed::column))
                .toList();
    }

    private static @Nullable String prefixed(String prefix, @Nullable String field) {
        return field == null ? null : prefix + field;
    }
}
