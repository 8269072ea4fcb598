package io.lowwater.dwd.views;

import io.lowwater.config.ColumnType;
import io.lowwater.config.Lookup;
import io.lowwater.config.StreamColumn;
import io.lowwater.config.StreamColumn.Role;
import io.lowwater.postgres.Sql;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** The SQL that finds a dimension's id in the row that a lookup starts from. It compares as a join key does, so that a new lookup needs no fill. */
record LookupId(Lookup lookup, String dimensionTable) {
    /** The first of the lookup's fields that has a value, as text. */
    String expression() {
        List<String> candidates = new ArrayList<>();
        for (String name : lookup.fields()) {
            List<String> fields = lookup.from().inputFields(name);
            for (StreamColumn column : lookup.from().columns()) {

                if (column.role() != Role.EXTRA
                        && (column.name().equals(name)
                                || (!column.isComposite() && !Collections.disjoint(column.fields(), fields)))) {
                    candidates.add(fromColumn(column));
                }
                for (String field : column.type() == ColumnType.JSONB ? fields : List.<String>of()) {
                    column.fields().stream()
                            .filter(own -> field.startsWith(own + "."))
                            .forEach(own ->
                                    candidates.add(fromJson(qualified(column), field.substring(own.length() + 1))));
                }
            }
            // A row also has the field among its others until the fill of a new typed column has reached it.
            fields.forEach(field -> candidates.add(fromJson(lookup.fromAlias() + ".extra", field)));
        }
        String first = "coalesce(" + String.join(", ", candidates) + ")";
        return "(" + (lookup.from().ignoresPadding() ? "rtrim(" + first + ", ' ')" : first) + ")";
    }

    private String fromColumn(StreamColumn column) {
        String stored = qualified(column);
        return switch (column.type()) {
            case NUMERIC -> "trim_scale(" + stored + ")::text";
            case JSONB -> asText(stored);
            case TEXT -> column.role() == Role.ID ? stored : fromText(stored);
            default -> "to_jsonb(" + stored + ") #>> '{}'";
        };
    }

    /** Stored text does not tell whether it was sent as a number, so {@code 7.0} stands for {@code 7} unless it is an id itself. */
    private String fromText(String column) {
        return "case when %1$s ~ '^-?[0-9]+[.]0+$' and not exists (select from %2$s exact where exact.id = %1$s) then split_part(%1$s, '.', 1) else %1$s end"
                .formatted(column, dimensionTable);
    }

    private String qualified(StreamColumn column) {
        return lookup.fromAlias() + "." + column.quoted();
    }

    private static String fromJson(String object, String path) {
        String steps = path.replaceAll("\\[(\\d+)]", ".$1");
        return asText("coalesce(%1$s -> %2$s, %1$s #> string_to_array(%3$s, '.'))"
                .formatted(object, Sql.literal(path), Sql.literal(steps)));
    }

    private static String asText(String json) {
        return "case when jsonb_typeof(%1$s) = 'number' then trim_scale(%1$s::numeric)::text else %1$s #>> '{}' end"
                .formatted(json);
    }
}
