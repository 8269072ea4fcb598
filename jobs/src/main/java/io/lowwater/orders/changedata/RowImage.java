package io.lowwater.orders.changedata;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import io.lowwater.core.Limits;
import io.lowwater.format.JsonSelection;
import io.lowwater.format.JsonValue;
import io.lowwater.format.Refusal;
import io.lowwater.format.Refusal.Reason;
import io.lowwater.orders.fields.OtherFields;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;

/**
 * A source row's decoded columns, or those that a change has. It is stored as the JSON {@code [COLUMNS, UNCHANGED, LEFT_OUT]}, a
 * form that a release fixes.
 *
 * @param unchanged the columns for which a change has only a placeholder
 * @param leftOut the columns that cannot be carried along
 */
record RowImage(Map<String, JsonValue> columns, Set<String> unchanged, Set<String> leftOut) {

    /** The stored form adds two levels, and must be readable again. */
    private static final int DEEPEST_COLUMN = Limits.NESTING - 2;

    static RowImage of(Collection<JsonValue> columns) {
        RowImage image = new RowImage(new LinkedHashMap<>(), new TreeSet<>(), new TreeSet<>());
        columns.forEach(column -> image.columns.put(column.name(), column));
        return image;
    }

    static RowImage read(byte[] stored) {
        List<JsonValue> parts = JsonSelection.EVERYTHING.read(stored).members();
        RowImage image = of(parts.get(0).members());
        parts.get(1).members().forEach(name -> image.unchanged.add(name.text()));
        parts.get(2).members().forEach(name -> image.leftOut.add(name.text()));
        return image;
    }

    /** Tells from the end of the stored form, which is {@code []]} if no column is left out. */
    static boolean leavesOut(byte[] stored) {
        return stored[stored.length - 3] != '[';
    }

    JsonValue asObject() {
        return JsonValue.ofObject("", columns.values());
    }

    /** Takes the unchanged columns from the stored row, and if the change is sparse, all others that it lacks. */
    void completeFrom(RowImage stored, boolean sparse) {
        Predicate<String> lacks =
                name -> sparse ? !columns.containsKey(name) && !leftOut.contains(name) : unchanged.contains(name);
        stored.columns.values().stream()
                .filter(column -> lacks.test(column.name()))
                .toList()
                .forEach(column -> columns.put(column.name(), column));
        leftOut.addAll(stored.leftOut.stream().filter(lacks).toList());
        unchanged.clear();
    }

    /** Leaves out the carried columns that cannot be stored, and the largest until the rest are within {@link Limits#EXTRA_BYTES}, and returns the stored form. */
    byte[] fit(Predicate<String> isCarried) {
        leaveOutUnstorable(isCarried);
        byte[] stored = write();
        if (stored.length <= Limits.EXTRA_BYTES) {
            return stored;
        }
        List<Map.Entry<String, Long>> sizes = columns.values().stream()
                .filter(column -> isCarried.test(column.name()))
                .map(column -> Map.entry(column.name(), size(column.name()) + size(column) + 2))
                .sorted(Map.Entry.<String, Long>comparingByValue().reversed().thenComparing(Map.Entry.comparingByKey()))
                .toList();
        long total = 1 + sizes.stream().mapToLong(Map.Entry::getValue).sum();
        for (int i = 0; total > Limits.EXTRA_BYTES; total -= sizes.get(i++).getValue()) {
            columns.remove(sizes.get(i).getKey());
            leftOut.add(sizes.get(i).getKey());
        }
        return write();
    }

    private void leaveOutUnstorable(Predicate<String> isCarried) {
        for (JsonValue column : List.copyOf(columns.values())) {
            boolean tooDeep = column.depth() > DEEPEST_COLUMN;
            if ((tooDeep || !OtherFields.accepts(column)) && isCarried.test(column.name())) {
                columns.remove(column.name());
                leftOut.add(column.name());
            } else if (tooDeep) {
                throw Reason.TOO_LARGE.because(
                        Refusal.quote(column.name()) + " is nested more than " + DEEPEST_COLUMN + " deep");
            }
        }
    }

    private byte[] write() {
        return JsonValue.ofArray("", List.of(asObject(), names(unchanged), names(leftOut)))
                .toJson();
    }

    private static JsonValue names(Set<String> names) {
        return JsonValue.ofArray(
                "", names.stream().map(name -> JsonValue.ofString("", name)).toList());
    }

    /** The bytes that the value takes among a record's other fields. */
    private static long size(JsonValue value) {
        if (value.isContainer()) {
            return 2
                    + value.members().stream()
                            .mapToLong(member -> size(member) + 1 + (value.isObject() ? size(member.name()) + 1 : 0))
                            .sum();
        }
        return value.isString()
                ? size(value.text())
                : Math.max("null".length(), value.text().length());
    }

    private static long size(String text) {
        return 2L + new String(JsonStringEncoder.getInstance().quoteAsString(text)).getBytes(UTF_8).length;
    }
}
