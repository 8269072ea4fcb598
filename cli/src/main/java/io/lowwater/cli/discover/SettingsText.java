package io.lowwater.cli.discover;

import io.lowwater.cli.term.Text;
import io.lowwater.config.ColumnType;
import io.lowwater.config.SourceUrl;
import io.lowwater.dwd.source.SourceColumn;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.yaml.snakeyaml.DumperOptions;
import org.yaml.snakeyaml.Yaml;

/** Writes a planned layer as a settings file for a person to edit. */
final class SettingsText {
    private static final String HEAD = """
            # Lowwater's settings for %s. docs/dwd.md explains streams, joins and dimensions.
            sensors: {enabled: false}
            orders: {enabled: false, format: debezium}

            # The zone of the source's times that have none. Nothing can tell that it is wrong, so check it before the first start.
            time-zone: UTC

            # The password comes from the variable LOWWATER_SOURCE_PASSWORD.
            source:
              url: %s
              user: %s
              # Every row is compared with the source once an hour. With true, what differs is mended, and not only reported.
              repair: false
            """;

    private static final String NO_TIME = "no_time";

    private final StringBuilder text = new StringBuilder();
    private final SourceUrl url;

    private SettingsText(SourceUrl url) {
        this.url = url;
    }

    static String of(SourceUrl url, Layer layer) {
        SettingsText file = new SettingsText(url);
        file.text.append(HEAD.formatted(
                Text.oneLine(url.database()),
                scalar(url.withoutLogin()),
                scalar(url.option("user").orElseThrow())));
        file.section(
                "A stream is the view ods_NAME. Review each drop: what it lists is stored nowhere.",
                "streams",
                layer.streams(),
                file::table);
        file.section(
                "A join is the view dwd_NAME and a topic. The view dwd_NAME_wide adds the lookups.",
                "joins",
                layer.joins(),
                file::join);
        file.section(
                "A dimension is the view dim_NAME. Only its typed columns are stored.",
                "dimensions",
                layer.dimensions(),
                file::table);
        return file.text.toString();
    }

    private <T> void section(String comment, String key, List<T> entries, Consumer<T> writer) {
        if (!entries.isEmpty()) {
            text.append("\n# ").append(comment).append('\n').append(key).append(":\n");
            entries.forEach(writer);
        }
    }

    private void table(PlannedTable table) {
        line(1, scalar(table.name) + ":");
        table.notes.forEach(note -> line(2, "# " + Text.oneLine(note)));
        line(2, "topic: " + scalar(Names.topic(url, table)));
        line(2, "table: " + list(List.of(table.qualified())));
        line(2, "id: " + list(table.id));
        List<String> optional = new ArrayList<>();
        if (!table.isDimension) {
            time(table, optional);
        }
        mapping(
                "columns",
                table.typed.entrySet().stream()
                        .map(column -> Map.entry(
                                column.getKey(),
                                (column.getValue().isArray()
                                                ? ColumnType.JSONB
                                                : column.getValue().kind().columnType())
                                        .word())));
        mapping(
                "column-fields",
                table.typed.entrySet().stream()
                        .filter(column ->
                                !column.getKey().equals(column.getValue().name()))
                        .map(column -> Map.entry(
                                column.getKey(), list(List.of(column.getValue().name())))));
        mapping(
                "lookups",
                table.lookups.entrySet().stream()
                        .map(lookup -> Map.entry(lookup.getKey(), list(table.fields(List.of(lookup.getValue()))))));
        if (!table.dropped.isEmpty()) {
            line(2, "drop:");
            table.dropped.forEach((column, reason) -> line(3, "- " + scalar(column) + "  # " + reason.sentence()));
        }
        // The connector may send no such field.
        table.dropped.entrySet().stream()
                .filter(column -> column.getValue() != DropReason.PERSONAL)
                .forEach(column -> optional.add(column.getKey()));
        if (!optional.isEmpty()) {
            line(2, "optional: " + list(optional));
        }
    }

    /** A stream needs no time, and the catalog cannot tell which column is the one. A column {@code ts} would be taken for it, though. */
    private void time(PlannedTable table, List<String> optional) {
        List<String> times = table.columns.stream()
                .filter(column -> !column.isArray() && column.kind().columnType() == ColumnType.TIMESTAMPTZ)
                .map(SourceColumn::name)
                .toList();
        if (!times.contains("ts")
                && table.columns.stream().anyMatch(column -> column.name().equals("ts"))) {
            line(2, "ts: " + NO_TIME + "  # The column ts holds no time, so this names a field that no row has.");
            optional.add(NO_TIME);
        } else if (!times.isEmpty() && !times.contains("ts")) {
            line(2, "# ts: " + scalar(times.get(0)) + "  # Retention and a join's bounds need a time.");
        }
    }

    private void join(Layer.Join join) {
        line(1, scalar(join.name()) + ":");
        line(2, "left: " + scalar(join.parent().name));
        line(2, "left-key: " + list(join.parent().fields(join.key().parentColumns())));
        line(2, "right: " + scalar(join.child().name));
        line(2, "right-key: " + list(join.child().fields(join.key().columns())));
        if (join.key().columns().size() > 1) {
            line(2, "composite-key: true");
        }
    }

    private void mapping(String key, Stream<Map.Entry<String, String>> entries) {
        List<String> lines = entries.map(entry -> scalar(entry.getKey()) + ": " + entry.getValue())
                .toList();
        if (!lines.isEmpty()) {
            line(2, key + ":");
            lines.forEach(entry -> line(3, entry));
        }
    }

    private void line(int depth, String line) {
        text.append("  ".repeat(depth)).append(line).append('\n');
    }

    /** A setting would split a lone name at a comma, so such a name is written as a list too. */
    private static String list(List<String> names) {
        return names.size() == 1 && !names.get(0).contains(",")
                ? scalar(names.get(0))
                : names.stream().map(SettingsText::scalar).collect(Collectors.joining(", ", "[", "]"));
    }

    private static String scalar(String value) {
        DumperOptions options = new DumperOptions();
        options.setSplitLines(false);
        options.setDefaultScalarStyle(
                value.matches("\\p{L}[\\p{L}\\w.-]*")
                        ? DumperOptions.ScalarStyle.PLAIN
                        : DumperOptions.ScalarStyle.DOUBLE_QUOTED);
        return new Yaml(options).dump(value).strip();
    }
}
