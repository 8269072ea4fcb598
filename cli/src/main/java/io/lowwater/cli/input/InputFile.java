package io.lowwater.cli.input;

import com.fasterxml.jackson.databind.JsonNode;
import io.lowwater.LowwaterException;
import io.lowwater.cli.term.Text;
import io.lowwater.config.EpochUnit;
import io.lowwater.config.OrderSettings;
import io.lowwater.config.Settings;
import java.io.EOFException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.apache.commons.io.input.BoundedInputStream;
import org.jspecify.annotations.Nullable;

/** Streams the records of a file of any supported form. What is ambiguous fails as it is opened. */
public final class InputFile implements AutoCloseable {
    private static final int MOST_SHAPES = 1000;

    private final Source source;
    private final Kind kind;
    private final Settings settings;
    private final InputOptions options;
    private final Consumer<String> notes;
    private final Preview preview;
    private final BoundedInputStream counted;
    private final Row.Rows rows;
    private final Map<Kind, Messages> messages = new EnumMap<>(Kind.class);
    private final Map<Shape, ColumnMap> shapes = new HashMap<>();
    private Notation notation;
    private @Nullable ColumnMap fixed;

    private record Shape(Kind kind, List<String> names) {}

    /**
     * Reads the source's start.
     *
     * @param notes takes what the user should know of how it is read
     */
    public InputFile(Source source, Kind kind, Settings settings, InputOptions options, Consumer<String> notes) {
        this.source = source;
        this.kind = kind;
        this.settings = settings;
        this.options = options;
        this.notes = note -> notes.accept(source.name() + ": " + note);
        preview = new Preview(settings);
        notation = new Notation(options.decimal, options.dateOrder);
        try {
            counted =
                    BoundedInputStream.builder().setInputStream(source.bytes()).get();
            rows = open(new Lines(new TextReader(counted, options.encoding, this.notes), source.mayPause()));
        } catch (IOException | Unclear e) {
            throw failure(e);
        }
    }

    public Source source() {
        return source;
    }

    public long bytesRead() {
        return counted.getCount();
    }

    /** The next row, or null at the end. */
    public @Nullable Parsed next() {
        try {
            Row row = rows.next();
            if (row instanceof Row.Cells cells) {
                return parse(cells);
            }
            if (row instanceof Row.Verbatim verbatim) {
                return preview.of(row.line(), kind, verbatim.text());
            }
            return row instanceof Row.Unreadable unreadable ? Parsed.unsendable(row.line(), unreadable.why()) : null;
        } catch (IOException | Unclear e) {
            throw failure(e);
        }
    }

    @Override
    public void close() throws IOException {
        source.bytes().close();
    }

    private Row.Rows open(Lines lines) throws IOException {
        boolean envelopes = kind != Kind.READINGS && settings.orders().format() != OrderSettings.Format.JSON;
        while (lines.lookFurther()) {
            if (JsonRows.recognizes(lines)) {
                List<String> paths = new ArrayList<>(options.columns.values());
                kind.fields().forEach(field -> paths.add(kind.inputName(settings, field)));
                paths.removeIf(path -> !path.contains("."));
                return new JsonRows(lines, envelopes, paths);
            }
            if (envelopes && !lines.start().isBlank()) {
                throw new Unclear("it is not JSON, which orders.format asks for");
            }
            Character separator = options.separator();
            Dialect dialect = separator != null ? new Dialect(separator) : Dialect.sniff(lines.sample());
            Layout layout =
                    Layout.of(dialect, lines.sample(), cells -> ColumnMap.isHeader(kind, settings, options, cells));
            if (layout != null) {
                return delimited(lines, layout);
            }
        }
        if (!lines.start().isBlank()) {
            throw new Unclear("it holds neither JSON nor rows of separated values; --separator names an unusual one");
        }
        return () -> null;
    }

    private Row.Rows delimited(Lines lines, Layout layout) throws IOException {
        // With every column named by the user, cells beyond the header cannot be mistaken for a field.
        boolean allNamed = kind.fields().stream()
                .allMatch(field ->
                        !kind.requires(settings, field) || options.columns(kind).containsKey(field));
        if (layout.rowsOutrunHeader() && !allNamed) {
            throw new Unclear(
                    "its rows have more cells than its header. If numbers have decimal commas, quote them; "
                            + "if the header is right as far as it goes, confirm each field with --column FIELD=NAME_OR_NUMBER");
        }
        List<String> first =
                layout.sample().isEmpty() ? List.of() : layout.sample().get(0);
        ColumnMap columns = layout.hasHeader()
                ? ColumnMap.byName(kind, settings, options, layout.names(), first, true)
                : ColumnMap.byPlace(kind, settings, options, layout);
        fixed = layout.names().contains(Messages.STREAM) && kind != Kind.READINGS ? null : columns;
        List<String> numbers = new ArrayList<>();
        columns.fields().forEach((field, column) -> {
            if (Kind.isNumber(field)) {
                numbers.addAll(layout.column(column));
            }
        });
        List<String> times = columns.of("ts") == ColumnMap.NONE ? List.of() : layout.column(columns.of("ts"));
        checkEpochs(times);
        notation = Notation.learn(options, layout.dialect().separator(), numbers, times);
        long titles = lines.sample().stream()
                .limit(layout.titles())
                .filter(line -> !line.isBlank())
                .count();
        if (titles > 0) {
            notes.accept("passed over " + Text.count(titles, "line") + " before the table");
        }
        if (kind == Kind.READINGS && columns.of("sensor_id") == ColumnMap.NONE && options.sensorId == null) {
            notes.accept("no id column, so the sensor is " + source.stem() + "; see --sensor-id and --column");
        }
        return new CsvRows(lines, layout, allNamed && layout.rowsOutrunHeader());
    }

    /** A spreadsheet's day numbers, and dates without separators, would pass for times in 1970. */
    private void checkEpochs(List<String> times) {
        EpochUnit unit = kind.epochUnit(settings);
        String dayNumberOrDate = "[34]\\d{4}([.,]\\d+)?|20\\d\\d[01]\\d[0-3]\\d(\\d{4}|\\d{6})?";
        if (unit == EpochUnit.AUTO
                && !times.isEmpty()
                && times.stream().allMatch(time -> time.matches(dayNumberOrDate))) {
            throw new Unclear("times such as " + times.get(0) + " look like a spreadsheet's day numbers or like dates "
                    + "without separators. Save them as dates, or if they are epoch seconds, say --set "
                    + (kind == Kind.READINGS ? "sensors" : "orders") + ".epoch-unit=s");
        }
    }

    private Parsed parse(Row.Cells row) {
        Kind routed = routed(row);
        Kind own = routed == null ? kind : routed;
        ColumnMap columns = fixed != null ? fixed : columns(own, row);
        for (int i = 0; i < row.cells().size(); i++) {
            if (columns.uses(i) && TextReader.isDamaged(row.cells().get(i).asText())) {
                return Parsed.unsendable(row.line(), TextReader.DAMAGED);
            }
        }
        // In JSON, one record without an id among others is a bad record, and no sensor of its own.
        boolean fallBack = fixed != null
                || options.sensorId != null
                || shapes.values().stream().allMatch(shape -> shape.of("sensor_id") == ColumnMap.NONE);
        try {
            if (!fallBack && columns.of("sensor_id") == ColumnMap.NONE && own == Kind.READINGS) {
                return preview.of(row.line(), own, new Messages(own, settings, "").json(row, columns, notation, false));
            }
            Messages writer = messages.computeIfAbsent(
                    own,
                    key -> new Messages(key, settings, Objects.requireNonNullElse(options.sensorId, source.stem())));
            return preview.of(row.line(), own, writer.json(row, columns, notation, routed != null));
        } catch (Unclear e) {
            return Parsed.unsendable(row.line(), e.why());
        }
    }

    private ColumnMap columns(Kind own, Row.Cells row) {
        if (shapes.size() > MOST_SHAPES) {
            shapes.clear();
        }
        return shapes.computeIfAbsent(
                new Shape(own, row.names()),
                shape -> ColumnMap.byName(
                        own,
                        settings,
                        options,
                        row.names(),
                        row.cells().stream().map(JsonNode::asText).toList(),
                        false));
    }

    /** The kind that a row of a mixed file names for itself. */
    private @Nullable Kind routed(Row.Cells row) {
        int column = kind == Kind.READINGS ? -1 : row.names().indexOf(Messages.STREAM);
        if (column < 0 || column >= row.cells().size()) {
            return null;
        }
        return switch (row.cells().get(column).asText()) {
            case "orders", "order" -> Kind.ORDERS;
            case "lines", "line", "order-lines" -> Kind.LINES;
            case "payments", "payment" -> Kind.PAYMENTS;
            default -> null;
        };
    }

    private LowwaterException failure(Exception e) {
        String why = e instanceof EOFException ? "the gzip data is cut off" : e.getMessage();
        return new LowwaterException("cannot read " + source.name() + ": " + why, e);
    }
}
