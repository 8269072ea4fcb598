package io.lowwater.config;

import java.io.Serializable;
import java.util.List;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What becomes of a stream's fields beside its ids and its time.
 *
 * @param columns the fields that get a typed column, by name
 * @param columnFields the input's fields for each typed column that is not read from the field of its own name
 * @param keep the only other fields to store, or null for all
 * @param published the other fields that the DWD and late topics carry, or null for all that are stored
 * @param drop the fields to store nowhere
 * @param optional the names in {@code drop} that rows may lack
 * @param lookups for each dimension, the fields that may hold its id
 */
public record StreamShape(
        SortedMap<String, ColumnType> columns,
        SortedMap<String, List<String>> columnFields,
        @Nullable List<String> keep,
        @Nullable List<String> published,
        List<String> drop,
        List<String> optional,
        SortedMap<String, List<String>> lookups)
        implements Serializable {
    private static final String ALL_FIELDS = "*";

    /** Two sides and their lookups then stay well within the 1,600 columns that PostgreSQL allows a view. */
    private static final int MOST_COLUMNS = 200;

    private static final Pattern COLUMN = Pattern.compile("[\\p{L}_][\\p{L}\\p{N}_]*");

    private static final Pattern INDEX = Pattern.compile("\\[\\d+]|\\.\\d+(?=[.\\[]|$)");

    static List<Setting<?>> all(StreamDeclaration stream) {
        return List.of(
                column(stream, "COLUMN"),
                columnFields(stream, "COLUMN"),
                keep(stream),
                drop(stream),
                optional(stream),
                lookup(stream, "DIMENSION"));
    }

    /** Unless it is told to, a dimension keeps no other fields, since it often describes people. */
    static StreamShape of(StreamDeclaration stream, SettingValues values) {
        SortedMap<String, ColumnType> columns = new TreeMap<>();
        for (String name : values.under(stream.prefix() + ".columns.").keySet()) {
            Setting<ColumnType> column = column(stream, name);
            if (!COLUMN.matcher(name).matches()) {
                throw new SettingsException(
                        column.key() + " cannot name a column: that takes letters, digits and '_', and no digit first");
            }
            values.find(column).ifPresent(type -> columns.put(name, type));
        }
        if (columns.size() > MOST_COLUMNS) {
            throw new SettingsException(stream.prefix() + ".columns has " + columns.size()
                    + " columns; a stream takes at most " + MOST_COLUMNS);
        }
        SortedMap<String, List<String>> columnFields = new TreeMap<>();
        for (String name : values.under(stream.prefix() + ".column-fields.").keySet()) {
            if (!columns.containsKey(name)) {
                throw new SettingsException(
                        columnFields(stream, name).key() + " names no typed column; give its type as "
                                + column(stream, name).key());
            }
            values.find(columnFields(stream, name)).ifPresent(fields -> columnFields.put(name, fields));
        }
        SortedMap<String, List<String>> lookups = new TreeMap<>();
        for (String name : values.under(stream.prefix() + ".lookups.").keySet()) {
            values.find(lookup(stream, name)).ifPresent(field -> lookups.put(name, field));
        }
        List<String> listed = values.find(keep(stream)).orElse(stream.isDimension() ? List.of() : null);
        boolean keepsAll = listed != null && listed.contains(ALL_FIELDS);
        return new StreamShape(
                columns,
                columnFields,
                keepsAll ? null : listed,
                keepsAll ? null : Objects.requireNonNullElse(listed, List.of()),
                values.find(drop(stream)).orElse(List.of()),
                values.find(optional(stream)).orElse(List.of()),
                lookups);
    }

    /** Whether {@link #drop} has the field, or an object that it lies in. Case is ignored, since a slip in it would keep the field. */
    public boolean drops(String field) {
        return drop.stream().anyMatch(dropped -> isWithin(field, dropped));
    }

    /** The path as {@code keep} and {@code drop} see it, which treat all elements of an array alike. */
    public static String withoutIndexes(String path) {
        return INDEX.matcher(path).replaceAll("");
    }

    /** Whether the one path is the other, or leads further into it. */
    public static boolean isWithin(String path, String outer) {
        return path.regionMatches(true, 0, outer, 0, outer.length())
                && (path.length() == outer.length() || path.charAt(outer.length()) == '.');
    }

    /** A text that changes whenever the other fields on the topics do. It is {@code *} for all of them, and empty for none. */
    String describePublished() {
        String listed = published == null ? ALL_FIELDS : String.join(",", new TreeSet<>(published));
        return listed.isEmpty() || drop.isEmpty()
                ? listed
                : listed + " without " + String.join(",", new TreeSet<>(drop));
    }

    /** Whether some field of a message may have to stay out of everything that is stored. */
    public boolean leavesFieldsOut() {
        return keep != null || !drop.isEmpty();
    }

    private static Setting<ColumnType> column(StreamDeclaration stream, String name) {
        return new Setting<>(
                stream.prefix() + ".columns." + name,
                "",
                "Gives the field a column of this type: `text`, `bigint`, `numeric`, `boolean`, `date`, `timestamptz` or `jsonb`.",
                Setting.choice("", ColumnType.TEXT, "").parser());
    }

    private static Setting<List<String>> columnFields(StreamDeclaration stream, String name) {
        return Setting.fields(
                stream.prefix() + ".column-fields." + name,
                "",
                "The field with that typed column's value. Default: the column's name.");
    }

    private static Setting<List<String>> keep(StreamDeclaration stream) {
        return fields(
                stream.prefix() + ".keep",
                stream.isDimension()
                        ? "The other fields to store for typed columns that you may add later; `[\"*\"]` for all. Default: none."
                        : "The only other fields to store, which the DWD and late topics then carry too; `[]` for none, and `[\"*\"]` for all. Default: PostgreSQL stores all, and the topics carry none.");
    }

    private static Setting<List<String>> drop(StreamDeclaration stream) {
        return fields(stream.prefix() + ".drop", "Fields that are stored and sent nowhere.");
    }

    private static Setting<List<String>> optional(StreamDeclaration stream) {
        return fields(
                stream.prefix() + ".optional",
                "The names in `drop` that rows may lack. `status` is unhealthy while any other one matches no field.");
    }

    /** An index or a stray bracket would match no field, and so leave in what was to go. */
    private static Setting<List<String>> fields(String key, String description) {
        return new Setting<>(key, "", description, text -> {
            List<String> fields = Setting.items(text.strip().equals("[]") ? "" : text);
            Setting.require(
                    fields.stream()
                            .noneMatch(field -> field.contains("[")
                                    || field.contains("]")
                                    || INDEX.matcher(field).find()),
                    "fields with commas between them, and without brackets or indexes; items.phone is the phone of every element of items");
            return fields;
        });
    }

    private static Setting<List<String>> lookup(StreamDeclaration stream, String dimension) {
        return Setting.fields(
                stream.prefix() + ".lookups." + dimension, "", "The field that holds the dimension's id.");
    }
}
