package io.lowwater.dwd.rows;

import io.lowwater.config.Spelling;
import io.lowwater.config.StreamColumn;
import io.lowwater.config.StreamColumn.Role;
import io.lowwater.config.StreamSettings;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A value that a stream's settings expect its records to have.
 *
 * @param alternatives the fields of which a record must have one
 * @param column the column that it fills, if any
 */
public record NamedField(
        StreamSettings stream,
        List<String> alternatives,
        String setting,
        @Nullable StreamColumn column) {
    /** All of them but those that {@code optional} or {@code drop} lists. A field that several settings read counts once. */
    public static List<NamedField> allOf(StreamLayout layout) {
        StreamSettings stream = layout.stream();
        List<NamedField> all = new ArrayList<>();
        layout.columns().forEach(column -> column.parts()
                .forEach(part -> all.add(new NamedField(stream, part, column.setting(), column))));
        stream.shape()
                .lookups()
                .forEach((dimension, fields) -> all.add(new NamedField(
                        stream, stream.inputFields(fields), stream.prefix() + ".lookups." + dimension, null)));
        stream.primaryKey()
                .forEach(name -> all.add(new NamedField(
                        stream,
                        stream.inputFields(name).contains(name) ? stream.inputFields(name) : List.of(name),
                        stream.prefix() + ".primary-key",
                        null)));
        Optional.ofNullable(stream.filter())
                .ifPresent(filter ->
                        all.add(new NamedField(stream, List.of(filter.field()), stream.prefix() + ".filter", null)));
        Set<List<String>> seen = new HashSet<>();
        return all.stream()
                .filter(field -> !field.alternatives.isEmpty()
                        && field.alternatives.stream()
                                .noneMatch(name -> stream.shape().drops(name)
                                        || stream.shape().optional().contains(name)))
                .filter(field -> field.isDefault() || seen.add(field.alternatives))
                .toList();
    }

    /** Whether it is a standard field under its standard name, which no setting needs to have given. */
    public boolean isDefault() {
        return column != null
                && column.role() != Role.TYPED
                && !column.isJoinKey()
                && alternatives.equals(List.of(column.name()));
    }

    /** What to do now that records lack it, given the fields that may have taken its place. */
    public String cure(Collection<String> candidates) {
        String ifGone =
                "it is gone for good, remove it from the settings, or list it in " + stream.prefix() + ".optional.";
        if (candidates.isEmpty()) {
            return "If " + ifGone;
        }
        String likely = Spelling.nearest(alternatives.get(0), candidates);
        boolean takesList = column == null
                ? setting.contains(".lookups.")
                : !column.isComposite()
                        && !(column.role() == Role.ID && !stream.declaration().isBuiltIn());
        return "If it is " + likely + " now, "
                + (takesList
                        ? "set " + setting + " to [" + String.join(", ", alternatives) + ", " + likely + "]"
                        : "correct " + setting)
                + ", run `lowwater init`, and restart the jobs or, for a local stack, `up`. If " + ifGone;
    }
}
