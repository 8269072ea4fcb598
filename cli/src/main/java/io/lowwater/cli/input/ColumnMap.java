package io.lowwater.cli.input;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The columns that hold each field. A field in several columns, such as a date and a time of day, is their text between spaces.
 *
 * @param declared the fields beside the standard ones that a setting reads, by column
 * @param alternatives for each field of readings that no flag names, the columns of all its names. A row's first filled one counts
 */
record ColumnMap(
        Map<String, List<Integer>> fields,
        Map<Integer, DeclaredField> declared,
        Map<String, List<Integer>> alternatives) {
    /** A spreadsheet writes this after a date that has no time. */
    private static final Pattern MIDNIGHT = Pattern.compile("[T ](0?0:00(:00(\\.0+)?)?|12:00(:00)? ?[Aa][Mm])$");

    ColumnMap(Map<String, List<Integer>> fields) {
        this(fields, Map.of(), Map.of());
    }

    List<Integer> of(String field) {
        return fields.getOrDefault(field, List.of());
    }

    boolean has(String field) {
        return fields.containsKey(field);
    }

    boolean uses(int column) {
        return declared.containsKey(column)
                || Stream.concat(fields.values().stream(), alternatives.values().stream())
                        .anyMatch(columns -> columns.contains(column));
    }

    /** The field's value in the row, or null if it has none. */
    @Nullable
    JsonNode cell(String field, Row.Cells row) {
        List<Integer> columns = of(field);
        if (!columns.isEmpty() && row.isBlank(columns.get(0))) {
            Stream<Integer> filled =
                    alternatives.getOrDefault(field, List.of()).stream().filter(one -> !row.isBlank(one));
            columns = filled.findFirst().map(List::of).orElse(columns);
        }
        if (columns.isEmpty() || (row.text(columns.get(0)).isEmpty() && !row.isContainer(columns.get(0)))) {
            return null;
        }
        if (columns.size() == 1) {
            return row.cells().get(columns.get(0));
        }
        String first = row.text(columns.get(0));
        boolean timeFollows = TimeNotation.isTimeOfDay(row.text(columns.get(1)));
        StringBuilder joined =
                new StringBuilder(timeFollows ? MIDNIGHT.matcher(first).replaceFirst("") : first);
        if (timeFollows && joined.indexOf(":") >= 0) {
            return row.cells().get(columns.get(0));
        }
        // A missing part must make the value unreadable, or a date without its time would pass for midnight.
        columns.stream().skip(1).map(row::text).forEach(part -> joined.append(' ')
                .append(part.isEmpty() ? "?" : part));
        return new TextNode(joined.toString());
    }
}
