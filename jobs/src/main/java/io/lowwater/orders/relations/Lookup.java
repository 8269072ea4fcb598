package io.lowwater.orders.relations;

import io.lowwater.config.ColumnType;
import io.lowwater.config.SideColumns;
import io.lowwater.config.SideColumns.Typed;
import io.lowwater.config.StreamId;
import io.lowwater.config.StreamSettings;
import io.lowwater.orders.Join;
import io.lowwater.orders.dimensions.DimensionRows;

/** The SQL that finds a dimension's id in one side of the join's row {@code r}. A number loses the zeros after its point, as a join's key does. */
record Lookup(Join join, Join.Side side, DimensionRows dimension) {
    /** The field as text, wherever the row has it. A row from before a typed column was added has it among the other fields. */
    String id(String name) {
        StreamSettings source = side.source();
        StreamId stream = side.stream();
        SideColumns own = side.columns();
        String field = source.inputField(name);
        if (field.equals(source.inputField(stream.firstIdField()))) {
            return fromText("r." + (join.isDeclared() ? side.firstIdColumn() : "order_id"));
        }
        if (field.equals(source.inputField(stream.idField()))) {
            return fromText("r." + own.id());
        }
        String label = stream.labelField();
        if (label != null && field.equals(source.inputField(label))) {
            return fromText("r." + own.label());
        }
        String untyped = fromJson("r." + own.extra(), field);
        for (Typed column : own.typed()) {
            String stored = "r." + column.quoted();
            if (column.field().equals(field)) {
                return "coalesce(%s, %s)".formatted(fromColumn(stored, column.type()), untyped);
            }
            if (column.type() == ColumnType.JSONB && field.startsWith(column.field() + ".")) {
                return "coalesce(%s, %s)"
                        .formatted(
                                fromJson(stored, field.substring(column.field().length() + 1)), untyped);
            }
        }
        return untyped;
    }

    private String fromColumn(String column, ColumnType type) {
        return switch (type) {
            case NUMERIC -> "trim_scale(" + column + ")::text";
            case JSONB -> asText(column);
            case TEXT -> fromText(column);
            default -> column + "::text";
        };
    }

    /** Stored text does not tell whether it was sent as a number, so {@code 7.0} stands for {@code 7} unless it is an id itself. */
    private String fromText(String column) {
        return "case when %1$s ~ '^-?[0-9]+[.]0+$' and not exists (select from %2$s exact where exact.id = %1$s) then split_part(%1$s, '.', 1) else %1$s end"
                .formatted(column, dimension.table());
    }

    private static String fromJson(String object, String path) {
        return asText("coalesce(%1$s -> '%2$s', %1$s #> string_to_array('%2$s', '.'))".formatted(object, path));
    }

    private static String asText(String json) {
        return "case when jsonb_typeof(%1$s) = 'number' then trim_scale(%1$s::numeric)::text else %1$s #>> '{}' end"
                .formatted(json);
    }
}
