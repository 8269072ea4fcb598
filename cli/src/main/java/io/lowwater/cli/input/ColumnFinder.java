package io.lowwater.cli.input;

import io.lowwater.config.Measure;
import io.lowwater.config.SensorSettings;
import io.lowwater.config.Settings;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds the columns of one kind's fields. A field that a flag or a setting names is looked for under that name alone. */
record ColumnFinder(Kind kind, Settings settings, InputOptions options) {
    List<String> fields() {
        return kind.fields(settings);
    }

    /** The declared measure that a row calls by its name or by one of its fields. */
    Optional<Measure> measureCalled(String name) {
        List<Measure> measures = settings.sensors().measures();
        String plain = ColumnNames.plain(name);
        return measures.stream()
                .filter(measure ->
                        measure.name().equals(name) || measure.fields().contains(name))
                .findFirst()
                .or(() -> measures.stream()
                        .filter(measure -> ColumnNames.plain(measure.name()).equals(plain))
                        .findFirst());
    }

    /** Whether the cells name enough fields to be a header. */
    boolean isHeader(List<String> cells) {
        Map<String, String> flagged = options.columns(kind, settings);
        Predicate<String> isThere = name -> !ColumnNames.named(name, cells).isEmpty();
        Predicate<String> hasColumn =
                field -> isThere.test(flagged.getOrDefault(field, kind.inputName(settings, field)))
                        || !usual(field, cells).isEmpty();
        Stream<String> declared = DeclaredField.of(kind, settings).stream()
                .map(field -> options.columns.getOrDefault(field.name(), field.name()));
        return fields().stream().filter(hasColumn).count()
                        + declared.filter(isThere).count()
                >= 2;
    }

    /** Whether the user has said, by {@code --column} or by a setting, where the field is. */
    boolean isNamed(String field) {
        return options.columns(kind, settings).containsKey(field)
                || !kind.inputNames(settings, field).equals(List.of(field));
    }

    /** Finds the fields under a header, and refuses a file that lacks a required one. The first row tells a date from a time of day. */
    ColumnMap inHeader(Row.Cells first) {
        Map<String, List<Integer>> fields = flagged(first.names(), true);
        List<String> doubts = findOthers(
                fields,
                first,
                field -> isNamed(field)
                        ? firstNamed(field, name -> ColumnNames.named(name, first.names()))
                        : usual(field, first.names()));
        return complete(fields, doubts, first.names(), true);
    }

    /**
     * Finds the fields of one JSON object. A field that it lacks is left for the decoder to refuse.
     *
     * @param otherFields names that other objects have beside the fields. If one object has both {@code temperature} and
     *     {@code value}, then {@code value} is no temperature in the rest either.
     */
    ColumnMap inObject(Row.Cells object, Set<String> otherFields) {
        List<String> names = object.names();
        Map<String, List<Integer>> fields = flagged(names, false);
        List<String> doubts = findOthers(
                fields,
                object,
                field -> isNamed(field)
                        ? firstNamed(field, name -> ColumnNames.where(names, name::equals))
                        : usual(field, names).stream()
                                .filter(column ->
                                        names.get(column).equals(field) || !otherFields.contains(names.get(column)))
                                .toList());
        if (!doubts.isEmpty()) {
            throw new Unclear(String.join("; ", doubts));
        }
        return withDeclared(fields, names, false);
    }

    /** Finds the fields of a file without a header. They come in the standard order, unless their values contradict that. */
    ColumnMap byPlace(Layout layout) {
        Map<String, List<Integer>> fields = flagged(layout.names(), true);
        List<List<Integer>> places = places(layout);
        List<String> order = usualOrder(layout, places);
        // Once the user has moved a field, the places of the others would be a guess.
        boolean moved = fields.entrySet().stream()
                .anyMatch(field -> !order.contains(field.getKey())
                        || !places.get(order.indexOf(field.getKey())).equals(field.getValue()));
        for (int place = 0; !moved && place < order.size(); place++) {
            if (fields().contains(order.get(place))) {
                fields.put(order.get(place), places.get(place));
            }
        }
        return complete(fields, new ArrayList<>(), layout.names(), false);
    }

    /** Adds the fields that no flag names. Returns a question for each one that several columns could hold. */
    private List<String> findOthers(
            Map<String, List<Integer>> fields, Row.Cells first, Function<String, List<Integer>> candidates) {
        List<String> doubts = new ArrayList<>();
        boolean oneMeasureToARow = kind.hasMeasures(settings)
                && Stream.of(Kind.MEASURE, Kind.VALUE)
                        .allMatch(field -> fields.containsKey(field)
                                || !candidates.apply(field).isEmpty());
        addIdParts(fields, first.names());
        for (String field : fields()) {
            boolean isOfOtherLayout = kind.hasMeasures(settings)
                    && !field.equals("sensor_id")
                    && !field.equals("ts")
                    && oneMeasureToARow != (field.equals(Kind.MEASURE) || field.equals(Kind.VALUE));
            if (options.columns(kind, settings).containsKey(field) || fields.containsKey(field) || isOfOtherLayout) {
                continue;
            }
            List<Integer> found = new ArrayList<>(candidates.apply(field));
            found.removeIf(column -> new ColumnMap(fields).uses(column) || options.ignores(column, first.names()));
            if (field.equals("ts")) {
                // 14.03.24 could be a time of day as well, so the first column that could be a date is the date.
                found.stream()
                        .filter(column -> TimeNotation.isDateOrMidnight(first.text(column)))
                        .findFirst()
                        .ifPresent(date -> found.removeIf(
                                column -> !column.equals(date) && TimeNotation.isTimeOfDay(first.text(column))));
            }
            if (found.size() > 1) {
                doubts.add(field + " could be " + ColumnNames.show(found, " or ", first.names())
                        + ": choose with --column " + field + "=NAME_OR_NUMBER"
                        + (field.equals("ts")
                                ? ", or join a date and a time with --column ts=" + (found.get(0) + 1) + "+"
                                        + (found.get(1) + 1)
                                : ""));
            }
            if (!found.isEmpty()) {
                fields.put(field, found);
            }
        }
        addTimeOfDay(fields, first);
        return doubts;
    }

    /** The columns under the first of the field's names that any has. A declared measure may also stand under its own name. */
    private List<Integer> firstNamed(String field, Function<String, List<Integer>> named) {
        boolean isMeasure = kind.hasMeasures(settings) && Kind.isNumber(field);
        return Stream.concat(kind.inputNames(settings, field).stream(), isMeasure ? Stream.of(field) : Stream.empty())
                .map(named)
                .filter(found -> !found.isEmpty())
                .findFirst()
                .orElse(List.of());
    }

    /** If the id is a template, and there is a column for each of its fields, those hold the id. */
    private void addIdParts(Map<String, List<Integer>> fields, List<String> names) {
        SensorSettings.Fields ids = settings.sensors().fields();
        ids.firstIdWith(part -> kind.isReadings()
                        && ids.hasTemplate()
                        && !exactly(List.of(part), names).isEmpty())
                .ifPresent(id -> fields.putIfAbsent("sensor_id", exactly(id.names(), names)));
    }

    /** Completes a date by the one column that is called a time, and holds a time of day. */
    private void addTimeOfDay(Map<String, List<Integer>> fields, Row.Cells first) {
        List<Integer> date = fields.getOrDefault("ts", List.of());
        // Midnight in a column that is called a date is a spreadsheet's padding. In any other, it is a time.
        if (date.size() == 1
                && TimeNotation.isDateOrMidnight(first.text(date.get(0)))
                && (!first.text(date.get(0)).contains(":")
                        || ColumnNames.plain(first.names().get(date.get(0))).endsWith("date"))) {
            List<Integer> times = ColumnNames.where(first.names(), this::isCalledATime).stream()
                    .filter(column -> !date.contains(column)
                            && TimeNotation.isTimeOfDay(first.text(column))
                            && !options.ignores(column, first.names()))
                    .toList();
            if (times.size() == 1) {
                fields.put("ts", List.of(date.get(0), times.get(0)));
            }
        }
    }

    /** The columns with the field's own name, or else with a usual one, or else with a zone or a unit that gives the field away. */
    private List<Integer> usual(String field, List<String> names) {
        List<Integer> found = ColumnNames.named(field, names);
        if (found.isEmpty()) {
            found = ColumnNames.where(
                    names, name -> kind.aliases(settings, field).contains(ColumnNames.plain(name)));
        }
        if (found.isEmpty() && field.equals("ts")) {
            return ColumnNames.where(names, this::isCalledATime);
        }
        if (found.isEmpty()
                && field.equals("temperature")
                && names.stream().anyMatch(NumberNotation::mentionsDegrees)) {
            return ColumnNames.where(
                    names, name -> NumberNotation.mentionsDegrees(name) || ColumnNames.suggestsTemperature(name));
        }
        return found;
    }

    private boolean isCalledATime(String name) {
        return kind.aliases(settings, "ts").contains(ColumnNames.plain(HeaderZone.removeFrom(name)));
    }

    private Map<String, List<Integer>> flagged(List<String> names, boolean mustExist) {
        Map<String, List<Integer>> fields = new HashMap<>();
        options.columns(kind, settings).forEach((field, reference) -> {
            List<List<Integer>> parts = Stream.of(
                            names.stream().anyMatch(reference::equalsIgnoreCase)
                                    ? new String[] {reference}
                                    : reference.split("\\+", -1))
                    .map(part -> ColumnNames.referredTo(part, names))
                    .toList();
            if (parts.stream().allMatch(part -> part.size() == 1)) {
                fields.put(field, parts.stream().map(part -> part.get(0)).toList());
            } else if (mustExist) {
                throw ColumnNames.unmatched("--column " + field + "=" + reference, names);
            }
        });
        return fields;
    }

    /** Asks for all that is missing or in doubt in one message. */
    private ColumnMap complete(
            Map<String, List<Integer>> fields, List<String> doubts, List<String> names, boolean hasHeader) {
        List<String> missing = fields().stream()
                .filter(field -> !fields.containsKey(field))
                .filter(field -> kind.requires(settings, field)
                        || (hasHeader && field.equals("sensor_id") && isNamed(field) && options.sensorId == null))
                .toList();
        if (!missing.isEmpty()) {
            doubts.add(missing.stream()
                            .map(field -> isNamed(field)
                                    ? field + " (which the settings call '" + kind.inputName(settings, field) + "')"
                                    : field)
                            .collect(Collectors.joining(" or ", "no column is plainly ", ": add"))
                    + missing.stream()
                            .map(field -> " --column " + field + "=NAME_OR_NUMBER")
                            .collect(Collectors.joining())
                    + (missing.contains("ts") ? " (ts=1+2 joins a date and a time)" : ""));
        }
        if (kind.hasMeasures(settings)
                && (fields.containsKey(Kind.MEASURE) != fields.containsKey(Kind.VALUE)
                        || fields.keySet().stream().noneMatch(Kind::isNumber))) {
            doubts.add("no column is plainly "
                    + String.join(" or ", settings.sensors().measureNames())
                    + ": add --column MEASURE=NAME_OR_NUMBER for each or, "
                    + "if each row has one measure, --column measure=NAME_OR_NUMBER --column value=NAME_OR_NUMBER");
        }
        if (!doubts.isEmpty()) {
            throw new Unclear(String.join("; ", doubts) + ". Its columns are " + ColumnNames.showAll(names));
        }
        return withDeclared(fields, names, true);
    }

    /** Adds the column of each declared field: the one that a flag names, or else an unused one with the field's name. */
    private ColumnMap withDeclared(Map<String, List<Integer>> fields, List<String> names, boolean mustExist) {
        List<DeclaredField> wanted = DeclaredField.of(kind, settings);
        Map<Integer, DeclaredField> declared = new TreeMap<>();

        List<String> idFields = settings.sensors().fields().idFields();
        Map<String, List<Integer>> alternatives = new HashMap<>();
        for (String field : kind.isReadings() ? fields.keySet() : Set.<String>of()) {
            alternatives.put(
                    field, exactly(field.equals("sensor_id") ? idFields : kind.inputNames(settings, field), names));
        }
        alternatives.keySet().removeAll(options.columns(kind, settings).keySet());
        ColumnMap columns = new ColumnMap(fields, declared, alternatives);
        for (DeclaredField field : wanted) {
            String reference = options.columnOf(kind, field);
            List<Integer> found = new ArrayList<>(
                    reference == null
                            ? ColumnNames.named(field.name(), names)
                            : ColumnNames.referredTo(reference, names));
            if (reference == null) {
                found.removeIf(column -> columns.uses(column)
                        || options.ignores(column, names)
                        || wanted.stream()
                                .anyMatch(other ->
                                        !other.equals(field) && other.name().equals(names.get(column))));
            } else if (found.size() != 1 && mustExist) {
                throw ColumnNames.unmatched("--column " + field.name() + "=" + reference, names);
            }
            if (found.size() > 1) {
                throw new Unclear(field.name() + " could be " + ColumnNames.show(found, " or ", names)
                        + ": choose with --column " + field.name() + "=NAME_OR_NUMBER");
            }
            found.forEach(column -> declared.put(column, field));
        }
        return columns;
    }

    /** The columns with exactly these names, in their order, but for those that are ignored. */
    private List<Integer> exactly(List<String> wanted, List<String> names) {
        Stream<Integer> columns = wanted.stream().map(names::indexOf);
        return columns.filter(column -> column >= 0 && !options.ignores(column, names))
                .toList();
    }

    /** Each column on its own, but a date together with the time of day that follows it. */
    private static List<List<Integer>> places(Layout layout) {
        List<List<Integer>> places = new ArrayList<>();
        for (int column = 0; column < layout.names().size(); column++) {
            if (column > 0
                    && layout.mostly(column - 1, TimeNotation::isDateOrMidnight)
                    && layout.mostly(column, TimeNotation::isTimeOfDay)) {
                places.set(places.size() - 1, List.of(column - 1, column));
            } else {
                places.add(List.of(column));
            }
        }
        return places;
    }

    private List<String> usualOrder(Layout layout, List<List<Integer>> places) {
        int width = places.size();
        List<Boolean> isTime = places.stream()
                .map(place -> layout.mostly(place.get(0), TimeNotation::looksLikeTime))
                .toList();
        if (kind.isReadings() && width == 2) {
            return List.of(kind.requires(settings, "ts") || isTime.get(0) ? "ts" : "sensor_id", "temperature");
        }
        if (width == 3 && !isTime.get(1)) {
            if (kind.isReadings() && isTime.get(0)) {
                return List.of("ts", "sensor_id", "temperature");
            }
            if (kind.isReadings() && isTime.get(2)) {
                return List.of("sensor_id", "temperature", "ts");
            }
            if (kind.equals(Kind.ORDERS) && layout.mostly(places.get(2).get(0), Layout::looksLikeValue)) {
                return List.of("order_id", "user_id", "ts");
            }
        }
        List<String> standard = kind.standardFields();
        return width <= standard.size() ? standard.subList(0, width) : List.of();
    }
}
