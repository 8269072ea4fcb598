package io.lowwater.cli.input;

import io.lowwater.cli.term.Text;
import io.lowwater.config.EpochUnit;
import io.lowwater.config.Settings;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** How a file is read, as its flags and a first pass over its rows settle it. What they leave in doubt is refused or warned of. */
final class Interpretation {
    private static final int LONGEST_EXAMPLE = 200;

    private final ColumnFinder finder;
    private final @Nullable Layout layout;
    private final FileSurvey survey;
    private final Notation notation;

    /** {@code whole} says whether the survey has seen the whole file, and not only the start of a stream. */
    Interpretation(
            ColumnFinder finder,
            @Nullable Layout layout,
            FileSurvey survey,
            RowColumns columns,
            boolean whole,
            Consumer<String> warnings) {
        this.finder = finder;
        this.layout = layout;
        this.survey = survey;
        InputOptions options = finder.options();
        Settings settings = finder.settings();
        ZoneId zone = finder.kind().isReadings()
                ? settings.timeZone()
                : settings.timeZone(settings.dwd().stream(finder.kind().stream()));
        Row.Cells first = survey.first() != null || layout == null ? survey.first() : layout.firstRow();
        if (first != null) {
            ColumnMap chosen = columns.ifClear(first);
            new ColumnChecks(columns.finder(first), survey, chosen, first.names()).run(warnings);
            if (survey.hasLocalTimes()) {
                zone = HeaderZone.of(
                        chosen.of("ts").stream().map(first.names()::get).collect(Collectors.joining(" ")),
                        zone,
                        warnings);
            }
        }
        boolean hasTransform = settings.sensors().devices().transform() != null;
        if (hasTransform && layout != null && finder.kind().isReadings()) {
            warnings.accept("the transform does not apply to a table, so its values are stored in their own unit");
        }
        if (whole && survey.rows() == 0 && !options.where.isEmpty()) {
            throw new Unclear("no row has what --where asks for");
        }
        notation = new Notation(
                survey.numbers.conclude(
                        options.decimal, layout != null && layout.dialect().separator() == ';'),
                times(zone, whole, warnings),
                survey.ids);
    }

    Notation notation() {
        return notation;
    }

    /** Says how the file is laid out, and how it writes its values. */
    String describeForm() {
        List<String> parts = new ArrayList<>();
        if (layout == null) {
            parts.add("JSON");
        } else {
            String line = " line " + (layout.titles() + 1);
            parts.add(
                    layout.hasHeader()
                            ? "header on" + line
                            : "no header" + (layout.titles() > 0 ? ", rows from" + line : ""));
            parts.add("separator " + layout.dialect().name());
        }
        finder.options().where.forEach((column, value) -> parts.add("only rows with " + column + "=" + value));
        if (notation.numbers().decimal() == InputOptions.Decimal.COMMA) {
            parts.add("decimal comma");
        }
        InputOptions.DateOrder order = notation.times().order();
        if (finder.options().timeFormat != null) {
            parts.add("times as '" + finder.options().timeFormat + "'");
        } else if (order != null) {
            parts.add("dates with the " + order.firstPart() + " first");
        }
        ZoneId zone = notation.times().zone();
        parts.add("times without a zone in " + (zone.equals(ZoneOffset.UTC) ? "UTC" : zone));
        return String.join(", ", parts);
    }

    /** Says where each field of the row comes from, and shows the message that it becomes, unless that may hold a field that must reach no log. */
    String describeRow(Kind kind, Row.Cells row, ColumnMap columns, String defaultSensor, String message) {
        List<String> parts = new ArrayList<>();
        for (String field : kind.fields(finder.settings())) {
            String unit = survey.numbers.unit(field);
            if (columns.has(field)) {
                parts.add(field + " from " + ColumnNames.show(columns.of(field), " + ", row.names())
                        + (unit.isEmpty() ? "" : " in " + unit));
            } else if (field.equals("sensor_id") && !defaultSensor.isEmpty()) {
                parts.add("no id column, so the sensor is '" + defaultSensor + "' (see --sensor-id)");
            }
        }
        columns.declared()
                .forEach((column, field) -> parts.add(field.name() + " from " + ColumnNames.show(column, row.names())));
        boolean hidesFields = !kind.isReadings()
                && finder.settings().dwd().stream(kind.stream()).shape().leavesFieldsOut();
        List<Integer> others = IntStream.range(0, row.names().size())
                .filter(column -> !columns.uses(column))
                .boxed()
                .toList();
        return String.join(", ", parts)
                + (others.isEmpty()
                        ? ""
                        : (kind.isReadings() ? "; not used: " : "; other fields: ")
                                + ColumnNames.show(others, ", ", row.names()))
                + (hidesFields ? "" : ". Line " + row.line() + " gives " + Text.shorten(message, LONGEST_EXAMPLE));
    }

    private TimeNotation times(ZoneId zone, boolean whole, Consumer<String> warnings) {
        InputOptions options = finder.options();
        EpochUnit unit = finder.kind().epochUnit(finder.settings());
        TimeFormat format = options.timeFormat == null ? null : new TimeFormat(options.timeFormat);
        InputOptions.DateOrder order = options.dateOrder;
        boolean needsTimes = finder.kind().requires(finder.settings(), "ts");
        if (format == null && order == null) {
            order = survey.dates.conclude(survey.rows(), warnings);
        }
        if (format == null && unit == EpochUnit.AUTO) {
            survey.checkEpochs(layout != null, (finder.kind().isReadings() ? "sensors" : "orders") + ".epoch-unit");
        }
        TimeNotation times = new TimeNotation(
                order, format, finder.kind().isReadings() ? unit.readingTimes(zone) : unit.times(zone));
        // In a stream, a bad first line may be a slip of whoever types it.
        if (whole
                && needsTimes
                && (layout != null || format != null)
                && !survey.times.isEmpty()
                && survey.times.stream().allMatch(time -> times.fault(time).isPresent())) {
            throw new Unclear(times.fault(survey.times.get(0)).orElseThrow());
        }
        return times;
    }
}
