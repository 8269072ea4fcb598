package io.lowwater.cli.input;

import io.lowwater.config.Settings;
import io.lowwater.config.SettingsException;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that settle what a file leaves unclear. */
public final class InputOptions {
    /** The mark between a number's whole part and its fraction. */
    enum Decimal {
        POINT,
        COMMA
    }

    /** The order of a date's parts. */
    enum DateOrder {
        DMY,
        MDY,
        YMD;

        String firstPart() {
            return switch (this) {
                case DMY -> "day";
                case MDY -> "month";
                case YMD -> "year";
            };
        }
    }

    @Option(
            names = "--column",
            paramLabel = "FIELD=COLUMN",
            description =
                    "A field's column, by name or by number from 1; ts=1+2 joins two. With several files: lines.amount=price.")
    Map<String, String> columns = new LinkedHashMap<>();

    @Option(
            names = "--sensor-id",
            paramLabel = "TEXT",
            description = "The sensor of a file with no id column (default: the file's name).")
    @Nullable
    String sensorId;

    @Option(names = "--encoding", paramLabel = "NAME", description = "The file's encoding, such as GBK.")
    @Nullable
    Charset encoding;

    @Option(names = "--separator", paramLabel = "CHAR", description = "What separates cells; tab and space by name.")
    @Nullable
    String separator;

    @Option(names = "--decimal", paramLabel = "point|comma", description = "The decimal mark.")
    @Nullable
    Decimal decimal;

    @Option(names = "--date-order", paramLabel = "dmy|mdy|ymd", description = "How to read a date such as 01/02/2024.")
    @Nullable
    DateOrder dateOrder;

    @Option(
            names = "--time-format",
            paramLabel = "PATTERN",
            description = "The times' pattern, such as yyyyMMddHHmm, or excel for a spreadsheet's day numbers.")
    @Nullable
    String timeFormat;

    @Option(
            names = "--where",
            paramLabel = "COLUMN=VALUE",
            description = "Reads only the rows with this value. May be repeated.")
    Map<String, String> where = new LinkedHashMap<>();

    @Option(
            names = "--ignore",
            paramLabel = "COLUMN",
            description = "A column that holds no field and no part of one, whatever it seems. May be repeated.")
    List<String> ignored = new ArrayList<>();

    @Option(
            names = "--key-separator",
            paramLabel = "TEXT",
            description = "Each line is a Kafka key, this text, and a message that is sent as it stands.")
    @Nullable
    String keySeparator;

    /** Refuses a {@code --column} that is no field of any of these kinds. */
    public void check(Collection<Kind> kinds, Settings settings) {
        for (String key : columns.keySet()) {
            if (kinds.stream().noneMatch(kind -> allFields(kind, settings)
                    .anyMatch(List.of(withoutKind(kind, key), field(kind, settings, key))::contains))) {
                throw new SettingsException("--column names " + key + ", which is no field here; use "
                        + kinds.stream()
                                .flatMap(kind -> allFields(kind, settings))
                                .distinct()
                                .collect(Collectors.joining(", ")));
            }
        }
    }

    /** The column that the user named for the field, if any. */
    @Nullable
    String columnOf(Kind kind, DeclaredField field) {
        return Stream.of(kind + "." + field.name(), field.name())
                .flatMap(name -> Stream.of(name, name.replace('_', '-')))
                .map(columns::get)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    }

    /** The columns that the user named for the kind's fields. */
    Map<String, String> columns(Kind kind, Settings settings) {
        Map<String, String> named = new HashMap<>();
        columns.forEach((key, column) -> {
            String field = field(kind, settings, key);
            if (kind.fields(settings).contains(field) && (key.contains(".") || !named.containsKey(field))) {
                named.put(field, column);
            }
        });
        return named;
    }

    boolean ignores(int column, List<String> names) {
        return ignored.stream()
                .anyMatch(reference -> ColumnNames.referredTo(reference, names).contains(column));
    }

    /** Whether the row has every value that {@code --where} asks for. */
    boolean keeps(Row.Cells row) {
        return where.entrySet().stream()
                .allMatch(wanted -> ColumnNames.referredTo(wanted.getKey(), row.names()).stream()
                        .anyMatch(column -> row.text(column).equals(wanted.getValue())));
    }

    /** Refuses a {@code --where} or an {@code --ignore} that names no column of a table. */
    void checkReferences(List<String> names) {
        Map.of("--where ", where.keySet(), "--ignore ", ignored)
                .forEach((flag, references) -> references.forEach(reference -> {
                    if (ColumnNames.referredTo(reference, names).size() != 1) {
                        throw ColumnNames.unmatched(flag + reference, names);
                    }
                }));
    }

    @Nullable
    Character separator() {
        if (separator == null) {
            return null;
        }
        String text = Map.of("tab", "\t", "\\t", "\t", "space", " ").getOrDefault(separator, separator);
        if (text.length() != 1 || "\"\r\n".contains(text)) {
            throw new SettingsException("--separator takes one character other than a quote, or tab, or space");
        }
        return text.charAt(0);
    }

    /** Whether a flag says how to read the columns of this kind's rows. */
    boolean describesColumns(Kind kind, Settings settings) {
        return !columns(kind, settings).isEmpty()
                || !where.isEmpty()
                || Stream.of(timeFormat, dateOrder, decimal, sensorId).anyMatch(Objects::nonNull);
    }

    private static String field(Kind kind, Settings settings, String key) {
        String name = withoutKind(kind, key);
        return kind.fields(settings).contains(name) ? name : name.replace('-', '_');
    }

    private static String withoutKind(Kind kind, String key) {
        return key.startsWith(kind + ".") ? key.substring(key.indexOf('.') + 1) : key;
    }

    private static Stream<String> allFields(Kind kind, Settings settings) {
        return Stream.concat(
                kind.fields(settings).stream(),
                DeclaredField.of(kind, settings).stream().map(DeclaredField::name));
    }
}
