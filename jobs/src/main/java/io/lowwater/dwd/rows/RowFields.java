package io.lowwater.dwd.rows;

import io.lowwater.config.StreamColumn;
import io.lowwater.config.StreamColumn.Role;
import io.lowwater.dwd.fields.Cells;
import io.lowwater.format.JsonSelection;
import io.lowwater.format.JsonValue;
import java.nio.CharBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Turns a stored row back into the fields of a record. That is how a partial update gets the columns that it lacks, and how a row is
 * read again under new settings without its message.
 */
public record RowFields(StreamLayout layout) {
    /** All fields of the row. A {@link RowReader} with the same settings reads the same values from them. */
    public JsonValue of(Values values) {
        return JsonValue.ofObject("", some(values, List.of(), name -> true));
    }

    /**
     * The fields of an update, with those of the stored row that it lacks.
     *
     * @param unchanged the columns for which the update has a placeholder. If there are none, it takes every column that it does not have.
     */
    public JsonValue completed(JsonValue update, List<String> unchanged, Values stored) {
        Predicate<String> isWanted = unchanged.isEmpty()
                ? name -> update.get(name).isAbsent() && update.get(root(name)).isAbsent()
                : name -> unchanged.contains(name) || unchanged.contains(root(name));
        List<JsonValue> fields = some(stored, unchanged, isWanted);
        fields.addAll(update.members());
        return JsonValue.ofObject("", fields);
    }

    /** A cell comes after the other fields, so that it wins if one of those has its name. The other field is then kept as it is. */
    private List<JsonValue> some(Values values, List<String> unchanged, Predicate<String> isWanted) {
        JsonValue others = parse(values.cells()[layout.extraCell()]);
        JsonValue misfits = parse(values.misfits());
        List<JsonValue> fields = new ArrayList<>(others.members());
        parse(values.leftOut())
                .members()
                .forEach(name -> fields.add(JsonValue.ofString(name.text(), RowReader.LEFT_OUT)));
        misfits.members().stream()
                .filter(misfit -> !layout.stream().shape().columns().containsKey(misfit.name()))
                .forEach(fields::add);
        fields.removeIf(field -> !isWanted.test(field.name()));

        Set<String> given = new HashSet<>();
        for (int cell = layout.columns().size() - 1; cell >= 0; cell--) {
            StreamColumn column = layout.columns().get(cell);
            String text = values.cells()[cell];
            JsonValue value = text == null || column.role() == Role.EXTRA
                    ? JsonValue.ABSENT
                    : Cells.value(column.type(), "", text);
            value = column.role() == Role.TYPED && text == null ? misfits.get(column.name()) : value;
            List<String> names = namesOf(column, values);
            if (!value.isAbsent()
                    && !names.isEmpty()
                    && (unchanged.isEmpty()
                            ? names.stream().allMatch(isWanted)
                            : names.stream().anyMatch(isWanted))) {
                String name = names.stream()
                        .filter(one -> isWanted.test(one) && others.find(one).isAbsent())
                        .findFirst()
                        .orElse(names.get(0));
                if (!given.add(name)) {
                    // A typed column reads the field too. The standard one has it as it was written, so that one
                    // counts.
                    fields.removeIf(field ->
                            field.name().equals(name) && !others.members().contains(field));
                }
                fields.add(value.named(name));
            }
        }
        return fields;
    }

    /** The fields of a join key and of a composite id are stored by themselves. */
    private List<String> namesOf(StreamColumn column, Values values) {
        boolean isOwnId = column.role() == Role.ID
                && column.name().equals(layout.stream().declaration().idField());
        if (column.isJoinKey() || column.isComposite()) {
            return List.of();
        }
        return isOwnId && values.hasDerivedId() ? List.of(RowReader.DERIVED_ID) : column.fields();
    }

    /** The column of the source that a path leads into. */
    private static String root(String path) {
        int end = path.replace('[', '.').indexOf('.');
        return end < 0 ? path : path.substring(0, end);
    }

    private static JsonValue parse(@Nullable String json) {
        return json == null ? JsonValue.ABSENT : JsonSelection.EVERYTHING.read(CharBuffer.wrap(json.toCharArray()));
    }
}
