package io.lowwater.config;

import io.lowwater.config.StreamSettings.RowFilter;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Declares and reads the settings of one stream or dimension. */
record StreamKeys(StreamDeclaration stream) {
    List<Setting<?>> all() {
        List<Setting<?>> all =
                new ArrayList<>(List.of(topic(), table(), primaryKey(), filter(), timeZone(), decimalScales()));
        if (!stream.isBuiltIn()) {
            all.add(format());
        }
        stream.fields().forEach(name -> all.add(field(name)));
        all.addAll(StreamShape.all(stream));
        return all;
    }

    /** A stream has the job's format and its shared topic of change data, unless it is a declared one that names others. */
    StreamSettings read(SettingValues values, OrderSettings job) {
        OrderSettings.Format format =
                stream.isBuiltIn() ? job.format() : values.find(format()).orElse(job.format());
        String sharedTopic = format == job.format() ? job.cdcTopic() : null;
        String topic = sharedTopic != null && stream.isBuiltIn()
                ? sharedTopic
                : values.find(topic()).orElse(Objects.requireNonNullElse(sharedTopic, stream.noun()));
        Map<String, List<String>> fields = new LinkedHashMap<>();
        stream.fields().forEach(name -> fields.put(name, values.get(field(name))));
        return new StreamSettings(
                stream,
                topic,
                String.join(",", Setting.items(values.find(table()).orElse(stream.noun()))),
                fields,
                values.find(filter()).orElse(null),
                values.find(primaryKey()).orElse(List.of()),
                values.find(timeZone()).orElse(null),
                values.find(decimalScales()).orElse(Map.of()),
                format,
                StreamShape.of(stream, values));
    }

    /** Only a built-in stream has a default that the manual can show. */
    private String usualTopic() {
        return stream.equals(StreamDeclaration.LINES) ? "order-lines" : stream.isBuiltIn() ? stream.name() : "";
    }

    private Setting<String> topic() {
        return Setting.topic(
                stream.prefix() + ".topic",
                usualTopic(),
                stream.isBuiltIn()
                        ? "The topic of " + stream.name() + "."
                        : "Its topic. Default: `orders.cdc.topic` for change data, or else its name.");
    }

    private Setting<String> table() {
        return Setting.text(
                stream.prefix() + ".table",
                usualTopic().replace('-', '_'),
                stream.isBuiltIn()
                        ? "In change data, the tables of " + stream.name()
                                + ": a list of `TABLE`, `SCHEMA.TABLE` or `DATABASE.TABLE`, with `*` for any part of a name."
                        : "In change data, its tables, as in `orders.table`. Default: its name.");
    }

    private Setting<OrderSettings.Format> format() {
        return new Setting<>(
                stream.prefix() + ".format",
                "",
                "Overrides `orders.format`.",
                Setting.choice("", OrderSettings.Format.JSON, "").parser());
    }

    private Setting<List<String>> primaryKey() {
        return Setting.list(
                stream.prefix() + ".primary-key",
                "In change data, the columns that identify a row. Default: those that the message or its Kafka key names, or else the ids.");
    }

    private Setting<RowFilter> filter() {
        return new Setting<>(
                stream.prefix() + ".filter",
                "",
                "Keeps only the " + records() + " with `FIELD=A,B` or `FIELD!=A,B`.",
                RowFilter::parse);
    }

    private Setting<ZoneId> timeZone() {
        return Setting.zone(stream.prefix() + ".time-zone", "", "Overrides `time-zone` for the " + records() + ".");
    }

    private Setting<Map<String, Integer>> decimalScales() {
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

    private Setting<List<String>> field(String name) {
        return Setting.fields(
                stream.fieldSetting(name),
                name,
                name.equals("id")
                        ? "The field with its id, or several that make the id together. In change data without a field `id`, the default is the primary key."
                        : "The field with `" + name + "`.");
    }

    private String records() {
        return stream.isBuiltIn() ? stream.name() : "records";
    }
}
