package io.lowwater.cli.input;

import com.fasterxml.jackson.databind.JsonNode;
import io.lowwater.cli.term.Text;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What a first pass over a file's rows shows, before any is sent. Of a stream, it sees only the start. */
final class FileSurvey {
    private static final int SAMPLED_TIMES = 1000;
    private static final int PROFILED_COLUMNS = 200;
    private static final int COMPARED_ROWS = 50_000;
    private static final int COMPARED_CHARS = 2 << 20;

    final NumberNotation.Evidence numbers = new NumberNotation.Evidence();
    /** This is replaced before a stream's rows are surveyed again, since their order counts. */
    DateOrders dates = new DateOrders();

    final IdNotation ids = new IdNotation();

    /** The first times, as they are written. */
    final List<String> times = new ArrayList<>();

    private final List<ColumnProfile> profiles = new ArrayList<>();
    /** The names of the standard and declared fields that any row has a column for. */
    private final Set<String> fields = new HashSet<>();

    /** In a file with one measure to a row, each measure and what its column of units says, if it has one. */
    private final Map<String, String> unitByMeasure = new TreeMap<>();

    private Row.@Nullable Cells first;
    /** The first row of each sensor and time, among the file's first rows. */
    private final Map<String, Row.Cells> firstAtTime = new HashMap<>();

    private long compared;
    private long comparedChars;
    private long rows;

    void add(Row.Cells row, ColumnMap columns) {
        String time = "";
        String measure = noteMeasure(row, columns);
        fields.addAll(columns.fields().keySet());
        for (String field : columns.fields().keySet()) {
            JsonNode cell = columns.cell(field, row);
            String text = cell == null ? "" : cell.asText().strip();
            if (field.equals("ts")) {
                time = text;
            } else if (cell != null && cell.isTextual() && Kind.isNumber(field)) {
                numbers.add(field.equals(Kind.VALUE) ? measure : field, text, field.endsWith("amount"));
            } else if (Kind.isId(field)) {
                ids.add(field, text, row.line());
            }
        }
        columns.declared().forEach((column, field) -> addDeclared(field, row, column));
        if (!time.isEmpty()) {
            dates.add(time);
            if (times.size() < SAMPLED_TIMES) {
                times.add(Text.shorten(time, 100));
            }
        }
        first = first == null ? row : first;
        // In JSON, only the objects with the first one's fields have the same columns.
        if (row.names().equals(first.names())) {
            JsonNode sensor = columns.cell("sensor_id", row);
            Row.Cells twin = null;
            if (!time.isEmpty() && compared < COMPARED_ROWS && comparedChars < COMPARED_CHARS) {
                compared++;
                comparedChars += row.cells().stream()
                        .mapToLong(cell -> 1 + (cell.isContainerNode() ? cell.toString() : cell.asText()).length())
                        .sum();
                twin = firstAtTime.putIfAbsent(
                        time + " " + measure + " " + (sensor == null ? "" : sensor.asText()), row);
            }
            for (int column = 0; column < Math.min(row.names().size(), PROFILED_COLUMNS); column++) {
                profile(column)
                        .add(
                                row.text(column),
                                twin != null && !twin.text(column).equals(row.text(column)));
            }
        }
        rows++;
    }

    private void addDeclared(DeclaredField field, Row.Cells row, int column) {
        fields.add(field.name());
        String text = row.text(column).strip();
        if (text.isEmpty() || !row.isText(column)) {
            return;
        }
        if (field.form() == DeclaredField.Form.NUMBER) {
            numbers.add(field.name(), text, /* mayBeMoney= */ true);
        } else if (field.form() == DeclaredField.Form.KEY) {
            ids.add(field.name(), text, row.line());
        }
    }

    /** The name of the row's one measure, or nothing. Refuses a measure whose rows differ in their unit. */
    private String noteMeasure(Row.Cells row, ColumnMap columns) {
        JsonNode cell = columns.cell(Kind.MEASURE, row);
        if (cell == null || unitByMeasure.size() == PROFILED_COLUMNS) {
            return cell == null ? "" : "another measure";
        }
        String measure = Text.shorten(cell.asText().strip(), 100);
        String unit = ColumnNames.where(row.names(), name -> name.regionMatches(true, 0, "unit", 0, 4)).stream()
                .map(row::text)
                .findFirst()
                .orElse("");
        String earlier = unitByMeasure.merge(measure, unit, (old, added) -> old.isEmpty() ? added : old);
        if (!unit.isEmpty() && !unit.equals(earlier)) {
            throw new Unclear(measure + " is in " + earlier + " in some rows and in " + unit
                    + " in others; convert them to one unit, or choose rows with --where COLUMN=VALUE");
        }
        return measure;
    }

    /** The names in the column that says which measure a row has. */
    Set<String> measures() {
        return unitByMeasure.keySet();
    }

    /** Whether any row has a column for the field. */
    boolean hasField(String field) {
        return fields.contains(field);
    }

    /** Whether a quarter of the rows or more repeat an earlier one's sensor and time, and nearly all of those differ from it in the column. */
    boolean tellsRepeatsApart(int column) {
        long repeats = compared - firstAtTime.size();
        return repeats > 0 && 4 * repeats >= compared && 10 * profile(column).differencesFromTwins >= 9 * repeats;
    }

    /** Whether any time may depend on a zone: it is no epoch number, and has no offset. */
    boolean hasLocalTimes() {
        return times.isEmpty()
                || times.stream()
                        .anyMatch(time ->
                                !time.matches("\\d{9,10}(\\d{3}|[.,]\\d+)?|.*(Z|:\\d\\d(\\.\\d+)? ?[-+][\\d:]{2,5})"));
    }

    long rows() {
        return rows;
    }

    /** Null if the file has no row of cells. */
    Row.@Nullable Cells first() {
        return first;
    }

    ColumnProfile profile(int column) {
        while (profiles.size() <= column) {
            profiles.add(new ColumnProfile());
        }
        return profiles.get(column);
    }

    /** Refuses numbers that would pass for times in the 1970s, and names the format that they seem to have. */
    void checkEpochs(boolean delimited, String unitSetting) {
        String example = times.isEmpty() ? "" : times.get(0);
        String format = null;
        if (delimited && times.stream().allMatch(time -> time.matches("[34]\\d{4}([.,]\\d+)?"))) {
            format = TimeFormat.DAY_NUMBERS;
        } else if (times.stream().allMatch(time -> time.matches("20\\d\\d[01]\\d[0-3]\\d([0-2]\\d([0-5]\\d){0,2})?"))) {
            format = "yyyyMMddHHmmss".substring(0, example.length());
        }
        if (format != null && !times.isEmpty()) {
            throw new Unclear("times such as " + example + " look like "
                    + (format.equals(TimeFormat.DAY_NUMBERS)
                            ? "a spreadsheet's day numbers"
                            : "dates without separators")
                    + "; say --time-format " + format + " or, if they are epoch seconds, --set " + unitSetting + "=s");
        }
    }
}
