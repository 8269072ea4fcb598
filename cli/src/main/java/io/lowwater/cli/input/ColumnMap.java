package io.lowwater.cli.input;

import io.lowwater.config.Settings;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Which column holds each field.
 *
 * @param timeOfDay the column that completes a date in the column of {@code ts}, or {@link #NONE}
 */
record ColumnMap(Map<String, Integer> fields, int timeOfDay) {
    static final int NONE = -1;

    /** Whether the cells name enough fields to be a header. */
    static boolean isHeader(Kind kind, Settings settings, InputOptions options, List<String> cells) {
        Map<String, String> named = options.columns(kind);
        return kind.fields().stream()
                        .filter(field -> !candidates(kind, settings, field, cells)
                                        .isEmpty()
                                || (named.containsKey(field)
                                        && !named(named.get(field), cells).isEmpty()))
                        .count()
                >= 2;
    }

    /**
     * Finds each field's column by name: the one that {@code --column} gives, else the field's own name, else a usual alias.
     *
     * @param first the cells of a first row, which tell a date from a time of day
     * @param strict whether a missing column is an error, as opposed to one record's missing field
     */
    static ColumnMap byName(
            Kind kind,
            Settings settings,
            InputOptions options,
            List<String> names,
            List<String> first,
            boolean strict) {
        Map<String, Integer> fields = chosen(kind, options, names, strict);
        int timeOfDay = NONE;
        for (String field : kind.fields()) {
            if (options.columns(kind).containsKey(field)) {
                continue;
            }
            List<Integer> found = new ArrayList<>(candidates(kind, settings, field, names));
            found.removeAll(fields.values());
            if (field.equals("ts") && found.size() == 2) {
                timeOfDay = found.stream()
                        .filter(i ->
                                i < first.size() && first.get(i).matches("(?i)\\d\\d?:\\d\\d[\\d:.,]*\\s?([ap]m|z)?"))
                        .findFirst()
                        .orElse(NONE);
                found.remove(Integer.valueOf(timeOfDay));
            }
            if (found.size() > 1) {
                throw new Unclear(field + " could be the column "
                        + found.stream().map(i -> "'" + names.get(i) + "'").collect(Collectors.joining(" or "))
                        + "; choose with --column " + field + "=NAME_OR_NUMBER");
            }
            found.forEach(index -> fields.put(field, index));
        }
        return strict ? complete(kind, settings, fields, timeOfDay, names) : new ColumnMap(fields, timeOfDay);
    }

    /** Finds the fields of a file without a header. They come in the standard order, unless their values contradict that. */
    static ColumnMap byPlace(Kind kind, Settings settings, InputOptions options, Layout layout) {
        Map<String, Integer> fields = chosen(kind, options, layout.names(), true);
        List<String> order = usualOrder(kind, settings, layout);
        for (Map.Entry<String, Integer> field : fields.entrySet()) {
            // Once the user has moved a field, the places of the others would be a guess.
            if (order.indexOf(field.getKey()) != field.getValue()) {
                order = List.of();
            }
        }
        for (int index = 0; index < order.size(); index++) {
            fields.put(order.get(index), index);
        }
        return complete(kind, settings, fields, NONE, layout.names());
    }

    int of(String field) {
        return fields.getOrDefault(field, NONE);
    }

    boolean uses(int column) {
        return column == timeOfDay || fields.containsValue(column);
    }

    private static List<String> usualOrder(Kind kind, Settings settings, Layout layout) {
        int width = layout.names().size();
        if (kind == Kind.READINGS && width == 2) {
            boolean timed = kind.requires(settings, "ts") || mostly(layout.column(0), ColumnMap::looksLikeTime);
            return List.of(timed ? "ts" : "sensor_id", "temperature");
        }
        if (width == 3 && (kind == Kind.READINGS || kind == Kind.ORDERS)) {
            boolean readings = kind == Kind.READINGS;
            boolean secondIsTime = mostly(layout.column(1), ColumnMap::looksLikeTime);
            if (readings && !secondIsTime && mostly(layout.column(0), ColumnMap::looksLikeTime)) {
                return List.of("ts", "sensor_id", "temperature");
            }
            if (readings && !secondIsTime && mostly(layout.column(2), ColumnMap::looksLikeTime)) {
                return List.of("sensor_id", "temperature", "ts");
            }
            if (!readings && !secondIsTime && mostly(layout.column(2), Notation::looksLikeValue)) {
                return List.of("order_id", "user_id", "ts");
            }
        }
        return width <= kind.fields().size() ? kind.fields().subList(0, width) : List.of();
    }

    private static boolean looksLikeTime(String cell) {
        return Notation.looksLikeDate(cell) || cell.matches("\\d{9,}([.,]\\d+)?");
    }

    private static boolean mostly(List<String> cells, Predicate<String> test) {
        return 2 * cells.stream().filter(test).count() > cells.size();
    }

    private static Map<String, Integer> chosen(Kind kind, InputOptions options, List<String> names, boolean strict) {
        Map<String, Integer> fields = new HashMap<>();
        options.columns(kind).forEach((field, column) -> {
            List<Integer> found = named(column, names);
            if (found.isEmpty() && column.matches("[1-9]\\d{0,3}") && Integer.parseInt(column) <= names.size()) {
                found = List.of(Integer.parseInt(column) - 1);
            }
            if (found.size() == 1) {
                fields.put(field, found.get(0));
            } else if (strict) {
                throw new Unclear("--column " + field + "=" + column + " matches " + found.size() + " of its columns: "
                        + String.join(", ", names));
            }
        });
        return fields;
    }

    private static ColumnMap complete(
            Kind kind, Settings settings, Map<String, Integer> fields, int timeOfDay, List<String> names) {
        for (String field : kind.fields()) {
            if (kind.requires(settings, field) && !fields.containsKey(field)) {
                throw new Unclear("no column is plainly " + field + "; name it with --column " + field
                        + "=NAME_OR_NUMBER (columns: " + String.join(", ", names) + ")");
            }
        }
        return new ColumnMap(fields, timeOfDay);
    }

    private static List<Integer> candidates(Kind kind, Settings settings, String field, List<String> names) {
        List<Integer> found = named(kind.inputName(settings, field), names);
        if (found.isEmpty()) {
            found = named(field, names);
        }
        return found.isEmpty() ? where(names, name -> kind.aliases(field).contains(plain(name))) : found;
    }

    private static List<Integer> named(String wanted, List<String> names) {
        List<Integer> exact = where(names, wanted::equals);
        String plain = plain(wanted);
        return exact.isEmpty() && !plain.isEmpty()
                ? where(names, name -> plain(name).equals(plain))
                : exact;
    }

    private static List<Integer> where(List<String> names, Predicate<String> test) {
        return IntStream.range(0, names.size())
                .filter(i -> test.test(names.get(i)))
                .boxed()
                .toList();
    }

    /** A name without its case, its separators and a unit such as "(°C)". */
    private static String plain(String name) {
        return name.toLowerCase(Locale.ROOT).replaceAll("\\(.*\\)|\\[.*]|°.|[^\\p{L}\\p{N}]", "");
    }
}
