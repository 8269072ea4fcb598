package io.lowwater.config;

import io.lowwater.core.Limits;
import java.io.Serializable;
import java.math.BigDecimal;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Where one order-side stream comes from, and what its fields are called there.
 *
 * @param table in change data, its tables, between commas
 * @param fields each standard field name, and the field that holds it in the input
 * @param primaryKey the columns that identify a source row; empty to go by the messages
 * @param timeZone null for the pipeline's
 * @param decimalScales the scale of each column that Debezium sends as a decimal in base64 without a schema
 */
public record StreamSettings(
        OrderStream stream,
        String topic,
        String table,
        Map<String, String> fields,
        @Nullable RowFilter filter,
        List<String> primaryKey,
        @Nullable ZoneId timeZone,
        Map<String, Integer> decimalScales)
        implements Serializable {

    /** Keeps the rows whose field, as text, is among the values (or, if negated, is not). */
    public record RowFilter(String field, boolean negated, Set<String> values) implements Serializable {
        private static final String FORM =
                "one condition, FIELD=VALUE or FIELD!=VALUE, with commas between several values, and quotes around a value that has =, <, > or a comma";
        private static final Pattern CONDITION = Pattern.compile("(?s)([^=<>!&|'\"]+?)\\s*(!?)=\\s*(.+)");
        private static final Pattern VALUE =
                Pattern.compile("\\G(?:'([^']*)'|\"([^\"]*)\"|([^,=<>'\"][^,=<>]*?))\\s*(?:,\\s*|$)");

        /** What joins a second condition to the first in SQL or Java, if that one has no sign of comparison. */
        private static final Pattern SECOND_CONDITION =
                Pattern.compile("(?is).*(&&|\\|\\||\\s(and|or)\\s.*\\b(is|in|like|not|between)\\b).*");

        static RowFilter parse(String text) {
            Matcher condition = CONDITION.matcher(text.strip());
            Setting.require(condition.matches() && !condition.group(1).matches("(?is)(.*\\s)?(and|or|not)\\s.*"), FORM);
            Set<String> values = new HashSet<>();
            int end = 0;
            for (Matcher value = VALUE.matcher(condition.group(3)); value.find(); end = value.end()) {
                String bare = value.group(3);
                Setting.require(bare == null || !SECOND_CONDITION.matcher(bare).matches(), FORM);
                values.add(bare != null ? bare : Objects.requireNonNullElse(value.group(1), value.group(2)));
            }
            Setting.require(end == condition.group(3).length(), FORM);
            return new RowFilter(condition.group(1), !condition.group(2).isEmpty(), Set.copyOf(values));
        }

        public boolean keeps(@Nullable String value) {
            return (value != null && values.contains(value)) != negated;
        }

        /** A number equals a value however many zeros end either. */
        public boolean keepsNumber(BigDecimal number) {
            return values.stream()
                            .anyMatch(value -> Limits.isNumber(value) && new BigDecimal(value).compareTo(number) == 0)
                    != negated;
        }
    }

    /** A stream without settings of its own for keys, time zone and decimals. */
    public StreamSettings(
            OrderStream stream, String topic, String table, Map<String, String> fields, @Nullable RowFilter filter) {
        this(stream, topic, table, fields, filter, List.of(), null, Map.of());
    }

    public List<TablePattern> tables() {
        return Setting.items(table).stream().map(TablePattern::new).toList();
    }

    static List<Setting<?>> all(OrderStream stream) {
        List<Setting<?>> all = new ArrayList<>(List.of(
                topic(stream),
                table(stream),
                primaryKey(stream),
                filter(stream),
                timeZone(stream),
                decimalScales(stream)));
        stream.fields().forEach(name -> all.add(field(stream, name)));
        return all;
    }

    static StreamSettings of(OrderStream stream, SettingValues values, @Nullable String sharedTopic) {
        Map<String, String> fields = new LinkedHashMap<>();
        stream.fields().forEach(name -> fields.put(name, values.get(field(stream, name))));
        return new StreamSettings(
                stream,
                sharedTopic != null ? sharedTopic : values.get(topic(stream)),
                String.join(",", Setting.items(values.get(table(stream)))),
                fields,
                values.find(filter(stream)).orElse(null),
                values.find(primaryKey(stream)).orElse(List.of()),
                values.find(timeZone(stream)).orElse(null),
                values.find(decimalScales(stream)).orElse(Map.of()));
    }

    private static Setting<String> topic(OrderStream stream) {
        return Setting.topic(stream.prefix() + ".topic", stream.defaultTopic(), "The topic of " + stream.word() + ".");
    }

    private static Setting<String> table(OrderStream stream) {
        return Setting.text(
                stream.prefix() + ".table",
                stream.defaultTopic().replace('-', '_'),
                "In change data, the tables of " + stream.word()
                        + ": a list of `TABLE`, `SCHEMA.TABLE` or `DATABASE.TABLE`, with `*` for any part of a name.");
    }

    private static Setting<List<String>> primaryKey(OrderStream stream) {
        return Setting.list(
                stream.prefix() + ".primary-key",
                "In change data, the columns that identify a row. Default: those that the message or its Kafka key names, or else the ids.");
    }

    private static Setting<RowFilter> filter(OrderStream stream) {
        return new Setting<>(
                stream.prefix() + ".filter",
                "",
                "Keeps only the " + stream.word() + " with `FIELD=A,B` or `FIELD!=A,B`.",
                RowFilter::parse);
    }

    private static Setting<ZoneId> timeZone(OrderStream stream) {
        return Setting.zone(stream.prefix() + ".time-zone", "", "Overrides `time-zone` for " + stream.word() + ".");
    }

    private static Setting<Map<String, Integer>> decimalScales(OrderStream stream) {
        return new Setting<>(
                stream.prefix() + ".decimal-scales",
                "",
                "The columns that Debezium sends as decimals in base64 without a schema, as a list of `COLUMN=SCALE`.",
                text -> {
                    Map<String, Integer> scales = new HashMap<>();
                    for (String item : Setting.items(text)) {
                        Setting.require(
                                item.matches("[^=]+=\\s*\\d{1,2}"), "COLUMN=SCALE, with commas between several");
                        int sign = item.indexOf('=');
                        scales.put(
                                item.substring(0, sign).strip(),
                                Integer.parseInt(item.substring(sign + 1).strip()));
                    }
                    return Map.copyOf(scales);
                });
    }

    private static Setting<String> field(OrderStream stream, String name) {
        return Setting.text(
                stream.prefix() + ".fields." + name.replace('_', '-'), name, "The field with `" + name + "`.");
    }
}
