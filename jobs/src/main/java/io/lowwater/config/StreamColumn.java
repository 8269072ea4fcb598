package io.lowwater.config;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * A column of a stream's table that is filled from the fields of a record.
 *
 * @param name its name in the settings and in the stream's own view
 * @param stored its name in the table, which differs if a typed column has the name of one of Lowwater's own
 * @param fields the input's fields, of which the first that has a value counts.
 * @param setting the key that names those fields
 * @param isComposite whether all those fields make its value together, as they may in an id or a join key
 */
public record StreamColumn(
        String name,
        String stored,
        Role role,
        ColumnType type,
        List<String> fields,
        String setting,
        boolean isComposite)
        implements Serializable {
    /** The columns that every stream's table has beside these, and PostgreSQL's system columns. */
    private static final Set<String> BOOKKEEPING = Set.of(
            "row_key source_table row_state record_key kafka_timestamp generation kafka_partition kafka_offset record_index source_time source_position lacks_schema has_derived_id misfits left_out mended_at updated_at tableoid xmin cmin xmax cmax ctid"
                    .split(" ", -1));

    /** What a column is for. */
    public enum Role {
        ID,
        TIME,
        /** An optional standard field of a built-in stream. */
        STANDARD,
        /** All fields that no other column takes, as one JSON object. */
        EXTRA,
        TYPED,
        /** The join key of a join that has the stream on its left side. A join on an id needs no such column. */
        LEFT_KEY,
        RIGHT_KEY
    }

    /** The stream's columns without its join keys, in the order of the views. */
    static List<StreamColumn> of(StreamSettings stream) {
        StreamDeclaration declaration = stream.declaration();
        List<StreamColumn> columns = new ArrayList<>();
        declaration.ids().forEach(id -> columns.add(standard(stream, id, Role.ID, ColumnType.TEXT)));
        if (!declaration.isDimension()) {
            columns.add(standard(stream, StreamDeclaration.TIME, Role.TIME, ColumnType.TIMESTAMPTZ));
        }
        declaration.values().stream()
                .sorted(Comparator.comparing(value -> value.type() != ColumnType.TEXT))
                .forEach(value -> columns.add(standard(stream, value.name(), Role.STANDARD, value.type())));
        columns.add(new StreamColumn("extra", "extra", Role.EXTRA, ColumnType.JSONB, List.of(), "", false));
        Set<String> taken = new HashSet<>(BOOKKEEPING);
        columns.forEach(column -> taken.add(column.stored));
        stream.shape()
                .columns()
                .forEach((name, type) -> columns.add(new StreamColumn(
                        name,
                        taken.contains(name) ? name + "$typed" : name,
                        Role.TYPED,
                        type,
                        stream.shape().columnFields().getOrDefault(name, List.of(name)),
                        stream.prefix() + ".column-fields." + name,
                        false)));
        return List.copyOf(columns);
    }

    /** Each part of its value, as the fields of which the first that has a value counts. */
    public List<List<String>> parts() {
        return isComposite ? fields.stream().map(List::of).toList() : List.of(fields);
    }

    public boolean isJoinKey() {
        return role == Role.LEFT_KEY || role == Role.RIGHT_KEY;
    }

    /** Its name in the table, as an identifier of SQL. The settings allow no quote in it. */
    public String quoted() {
        return '"' + stored + '"';
    }

    private static StreamColumn standard(StreamSettings stream, String name, Role role, ColumnType type) {
        return new StreamColumn(
                name,
                name,
                role,
                type,
                stream.inputFields(name),
                stream.declaration().fieldSetting(name),
                role == Role.ID && stream.hasCompositeId());
    }
}
