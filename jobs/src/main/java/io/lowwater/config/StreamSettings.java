package io.lowwater.config;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Where one order-side stream comes from, and what its fields are called there.
 *
 * @param fields each standard field name, and the field that holds it in the input
 */
public record StreamSettings(
        OrderStream stream,
        String topic,
        String table,
        Map<String, String> fields,
        @Nullable RowFilter filter) implements Serializable {

    /** Keeps the rows whose field, as text, is among the values (or, if negated, is not). */
    public record RowFilter(String field, boolean negated, Set<String> values) implements Serializable {
        static RowFilter parse(String text) {
            String[] sides = text.strip().split("\\s*!?=\\s*", 2);
            Setting.require(
                    sides.length == 2 && !sides[0].isEmpty() && !sides[1].isEmpty(),
                    "FIELD=VALUE or FIELD!=VALUE, with commas between several values");
            boolean negated = text.charAt(text.indexOf('=') - 1) == '!';
            return new RowFilter(sides[0], negated, Set.copyOf(List.of(sides[1].split("\\s*,\\s*"))));
        }

        public boolean keeps(@Nullable String value) {
            return (value != null && values.contains(value)) != negated;
        }
    }

    static List<Setting<?>> all(OrderStream stream) {
        List<Setting<?>> all = new ArrayList<>(List.of(topic(stream), table(stream), filter(stream)));
        stream.fields().forEach(name -> all.add(field(stream, name)));
        return all;
    }

    static StreamSettings of(OrderStream stream, SettingValues values, @Nullable String sharedTopic) {
        Map<String, String> fields = new LinkedHashMap<>();
        stream.fields().forEach(name -> fields.put(name, values.get(field(stream, name))));
        return new StreamSettings(
                stream,
                sharedTopic != null ? sharedTopic : values.get(topic(stream)),
                values.get(table(stream)),
                fields,
                values.find(filter(stream)).orElse(null));
    }

    private static Setting<String> topic(OrderStream stream) {
        return Setting.topic(stream.prefix() + ".topic", stream.defaultTopic(), "The topic of " + stream.word() + ".");
    }

    private static Setting<String> table(OrderStream stream) {
        return Setting.text(
                stream.prefix() + ".table",
                stream.defaultTopic().replace('-', '_'),
                "In change data, the table of " + stream.word() + ", as `TABLE` or `DATABASE.TABLE`.");
    }

    private static Setting<RowFilter> filter(OrderStream stream) {
        return new Setting<>(
                stream.prefix() + ".filter",
                "",
                "Keeps only the " + stream.word() + " with `FIELD=A,B` or `FIELD!=A,B`.",
                RowFilter::parse);
    }

    private static Setting<String> field(OrderStream stream, String name) {
        return Setting.text(
                stream.prefix() + ".fields." + name.replace('_', '-'), name, "The field with `" + name + "`.");
    }
}
