package io.lowwater.cli.status;

import io.lowwater.config.DwdSettings;
import io.lowwater.config.StreamSettings;
import io.lowwater.config.StreamShape;
import io.lowwater.dwd.fields.Cells;
import io.lowwater.dwd.fields.FieldFilter;
import io.lowwater.format.JsonValue;
import io.lowwater.format.Refusal;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.BinaryOperator;
import java.util.stream.Collectors;

/**
 * Finds the names in one stream's {@code drop} that are misspelled, or whose column has been renamed. A name is suspect if the rows store an other field
 * that first appears after the last row that had the name. If no row had the name, that is any other field.
 */
final class UnmatchedDrops {
    private static final int MOST_FIELDS = 10_000;
    private static final int FIELDS_SHOWN = 8;

    private final StreamSettings stream;
    private final FieldFilter filter;
    private final Set<String> neededFields;
    private final Map<String, Moment> lastMatchOfName = new HashMap<>();
    private final Map<String, Moment> firstRowOfStoredField = new HashMap<>();
    private long rows;

    /** Orders rows by their Kafka timestamps, and those with one timestamp as they were added. */
    private record Moment(long timestamp, long row) {
        static final Comparator<Moment> ORDER =
                Comparator.comparingLong(Moment::timestamp).thenComparingLong(Moment::row);
    }

    UnmatchedDrops(DwdSettings dwd, StreamSettings stream) {
        this.stream = stream;
        filter = new FieldFilter(dwd, stream);
        neededFields = dwd.neededFields(stream);
    }

    /** Takes a row as it was sent, and its Kafka timestamp. */
    void add(JsonValue row, long timestamp) {
        Moment moment = new Moment(timestamp, rows++);
        eachLeaf(row, "", (path, value) -> {
            for (String name : stream.shape().drop()) {
                // A null or an empty container has nothing in it, so it says nothing against a name that leads into it.
                if (StreamShape.isWithin(path, name)
                        || ((value.isNull() || value.isContainer()) && StreamShape.isWithin(name, path))) {
                    lastMatchOfName.merge(name, moment, BinaryOperator.maxBy(Moment.ORDER));
                }
            }
            if (filter.mayKeep(path) && !neededFields.contains(path) && firstRowOfStoredField.size() < MOST_FIELDS) {
                firstRowOfStoredField.merge(path, moment, BinaryOperator.minBy(Moment.ORDER));
            }
        });
    }

    /** One sentence, with the cure, for each suspect name. It names fields, and never their values. */
    List<String> problems() {
        List<String> problems = new ArrayList<>();
        String prefix = stream.prefix();
        for (String name : stream.shape().drop()) {
            Moment lastMatch = lastMatchOfName.get(name);
            List<String> newer = firstRowOfStoredField.entrySet().stream()
                    .filter(field -> lastMatch == null || Moment.ORDER.compare(field.getValue(), lastMatch) > 0)
                    .map(Map.Entry::getKey)
                    .sorted()
                    .toList();
            if (!newer.isEmpty() && stream.shape().optional().stream().noneMatch(name::equalsIgnoreCase)) {
                problems.add(prefix + ".drop names " + name
                        + ", which matches no field of the newest rows, while those store "
                        + newer.stream().limit(FIELDS_SHOWN).map(Refusal::quote).collect(Collectors.joining(", "))
                        + (newer.size() > FIELDS_SHOWN ? " and more" : "")
                        + ". If it is misspelled, correct it. If its column was renamed, add the new name to drop, and list the old one in "
                        + prefix + ".optional too. If the column is gone or rows may lack it, do only the latter.");
            }
        }
        return problems;
    }

    /** Visits each value that has no members, with its path as {@link FieldFilter} sees it. */
    private static void eachLeaf(JsonValue value, String path, BiConsumer<String, JsonValue> visitor) {
        JsonValue parsed = Cells.parse(value).orElse(value);
        if (parsed.members().isEmpty() && !path.isEmpty()) {
            visitor.accept(path, parsed);
        }
        for (JsonValue member : parsed.members()) {
            eachLeaf(
                    member,
                    parsed.isArray() ? path : path.isEmpty() ? member.name() : path + "." + member.name(),
                    visitor);
        }
    }
}
