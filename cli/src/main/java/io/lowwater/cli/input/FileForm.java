package io.lowwater.cli.input;

import io.lowwater.config.DeviceSettings;
import io.lowwater.config.SensorSettings;
import io.lowwater.format.JsonValue;
import io.lowwater.format.LineProtocol;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What a file's start shows it to be: JSON, lines of messages, or a table with a layout. It can read the file's rows any number of times. */
final class FileForm {
    private final ColumnFinder finder;
    private final Content content;
    private final @Nullable Layout layout;
    private final @Nullable ColumnMap columns;

    private enum Content {
        /** A table's rows or JSON objects, in which the fields are yet to be found. */
        ROWS,
        /** JSON values that go to the jobs as they stand: change data, or a gateway's messages. */
        JSON_MESSAGES,
        /** Lines that go to the jobs as they stand. */
        LINE_MESSAGES
    }

    private FileForm(ColumnFinder finder, Content content, @Nullable Layout layout) {
        this.finder = finder;
        this.content = content;
        this.layout = layout;
        if (layout != null) {
            checkSurplusCells(layout);
            finder.options().checkReferences(layout.names());
        }
        columns = layout == null
                ? null
                : layout.hasHeader() ? finder.inHeader(layout.firstRow()) : finder.byPlace(layout);
    }

    /** Looks ahead until the form is clear. Returns null for a blank file. */
    static @Nullable FileForm of(Lines lines, ColumnFinder finder) throws IOException {
        boolean envelopes = finder.kind().isChangeData(finder.settings());
        while (lines.lookFurther()) {
            if (finder.options().keySeparator != null || isLineProtocol(lines, finder)) {
                return new FileForm(finder, Content.LINE_MESSAGES, null);
            }
            if (JsonRows.recognizes(lines)) {
                return new FileForm(
                        finder, envelopes || isForGateway(finder) ? Content.JSON_MESSAGES : Content.ROWS, null);
            }
            if (envelopes && !lines.start().isBlank()) {
                throw new Unclear("it is not JSON, which orders.format asks for");
            }
            Character separator = finder.options().separator();
            Dialect dialect = separator != null ? new Dialect(separator) : Dialect.sniff(lines.sample());
            Layout layout = Layout.of(dialect, lines.sample(), finder::isHeader);
            if (layout != null) {
                return new FileForm(finder, Content.ROWS, layout);
            }
        }
        if (!lines.start().isBlank()) {
            throw new Unclear(
                    "it holds neither JSON nor rows of separated values; " + likelyCure(lines.start(), finder));
        }
        return null;
    }

    private static String likelyCure(String start, ColumnFinder finder) {
        if (finder.kind().isReadings() && new LineProtocol(start).startsWithPoint()) {
            return "it looks like line protocol, which needs sensors.format set to influx";
        }
        return "--separator names an unusual one"
                + (start.contains("{") ? ", and --key-separator what stands between a Kafka key and its message" : "");
    }

    /** Null for JSON. */
    @Nullable
    Layout layout() {
        return layout;
    }

    /** The columns of a table. It is null for JSON, in which each object has its own. */
    @Nullable
    ColumnMap columns() {
        return columns;
    }

    /** Whether the rows are messages, which go to the jobs as they stand. */
    boolean isVerbatim() {
        return content != Content.ROWS;
    }

    /** The rows that {@code --where} keeps, from text that has been looked at but not read. */
    Row.Rows rows(Lines lines) throws IOException {
        Row.Rows all = allRows(lines);
        return () -> {
            Row row = all.next();
            while (row instanceof Row.Cells cells && !finder.options().keeps(cells)) {
                row = all.next();
            }
            return row;
        };
    }

    private static boolean isLineProtocol(Lines lines, ColumnFinder finder) {
        return finder.kind().isReadings()
                && finder.settings().sensors().devices().format() == DeviceSettings.Format.INFLUX
                && lines.sample().stream()
                        .filter(line -> !line.isBlank() && !line.startsWith("#"))
                        .limit(3)
                        .anyMatch(line -> new LineProtocol(line).startsWithPoint());
    }

    /** Whether the settings describe messages that only the jobs' decoder can read, and no flag says that the file holds something else. */
    private static boolean isForGateway(ColumnFinder finder) {
        SensorSettings sensors = finder.settings().sensors();
        boolean isNested = finder.fields().stream()
                .flatMap(field -> finder.kind().inputNames(finder.settings(), field).stream())
                .anyMatch(name -> name.contains(".") || JsonValue.hasIndex(name));
        DeviceSettings devices = sensors.devices();
        boolean isDescribed = finder.options().describesColumns(finder.kind(), finder.settings());
        if (finder.kind().isReadings() && isDescribed && devices.transform() != null) {
            throw new Unclear(
                    "it is JSON, which the transform reads whole, so flags for columns and notations do not apply; leave them out or, if the file needs no transform, set that to nothing with --set");
        }
        return finder.kind().isReadings()
                && !isDescribed
                && (isNested
                        || devices.records() != null
                        || devices.filter() != null
                        || devices.transform() != null
                        || sensors.fields().hasTemplate());
    }

    private Row.Rows allRows(Lines lines) throws IOException {
        if (content == Content.LINE_MESSAGES) {
            return new MessageRows(lines, finder.options().keySeparator);
        }
        if (layout != null && columns != null) {
            boolean joins =
                    layout.dialect().separator() == ',' && finder.options().decimal == InputOptions.Decimal.COMMA;
            CsvRows.Surplus unjoined = layout.rowsOutrunHeader() ? CsvRows.Surplus.KEPT : CsvRows.Surplus.REFUSED;
            return new CsvRows(lines, layout, columns, joins ? CsvRows.Surplus.JOINED : unjoined);
        }
        List<String> paths = new ArrayList<>(finder.options().columns.values());
        finder.fields().forEach(field -> paths.addAll(finder.kind().inputNames(finder.settings(), field)));
        paths.removeIf(path -> !path.contains("."));
        boolean isTransformed = finder.kind().isReadings()
                && finder.settings().sensors().devices().transform() != null;
        return new JsonRows(lines, isVerbatim(), isVerbatim() && isTransformed, paths);
    }

    /** Refuses a table whose rows are longer than its header, until flags say what the surplus cells are. */
    private void checkSurplusCells(Layout table) {
        InputOptions options = finder.options();
        boolean commas = table.dialect().separator() == ',';
        if (!table.rowsOutrunHeader() || (commas && options.decimal == InputOptions.Decimal.COMMA)) {
            return;
        }
        boolean mayBeDecimals = commas
                && options.decimal == null
                && table.sample().stream()
                        .allMatch(row -> row.size() <= table.names().size()
                                || (!CsvRows.splitNumbers(row).isEmpty()
                                        && row.stream().noneMatch(cell -> cell.matches("-?\\d+\\.\\d+"))));
        // With every column named by the user, cells beyond the header cannot be mistaken for a field.
        List<String> unnamed = finder.fields().stream()
                .filter(field -> finder.kind().requires(finder.settings(), field)
                        && !options.columns(finder.kind(), finder.settings()).containsKey(field))
                .toList();
        if (mayBeDecimals || !unnamed.isEmpty()) {
            throw new Unclear("its rows have more cells than its header. "
                    + (mayBeDecimals
                            ? "If numbers such as 22,5 are split at their decimal comma, say --decimal comma. "
                            : "")
                    + "If the header is right as far as it goes, say" + (mayBeDecimals ? " --decimal point" : "")
                    + unnamed.stream()
                            .map(field -> " --column " + field + "=NAME_OR_NUMBER")
                            .collect(Collectors.joining())
                    + ". Its columns are " + ColumnNames.showAll(table.names()));
        }
    }
}
