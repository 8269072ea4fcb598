package io.lowwater.config;

import io.lowwater.config.OrderSettings.Format;
import io.lowwater.config.StreamSettings.RowFilter;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Declares and reads the settings of one stream or dimension. */
record StreamKeys(StreamId stream) {
    List<Setting<?>> all() {
        List<Setting<?>> all =
                new ArrayList<>(List.of(topic(), table(), primaryKey(), filter(), timeZone(), decimalScales()));
        if (stream.builtIn() == null) {
            all.add(format());
        }
        stream.fields().forEach(name -> all.add(field(name)));
        all.addAll(StreamShape.all(stream));
        return all;
    }

    /** A stream has the pipeline's format and its shared topic of change data, unless it is a declared one that names others. */
    StreamSettings read(SettingValues values, Format usualFormat, @Nullable String sharedTopic) {
        Format format = values.find(format()).orElse(usualFormat);
        String topic;
        if (stream.builtIn() != null) {
            topic = sharedTopic != null ? sharedTopic : values.get(topic());
        } else {
            topic = values.find(topic())
                    .orElse(sharedTopic != null && format == usualFormat ? sharedTopic : stream.name());
        }
        Map<String, String> fields = new LinkedHashMap<>();
        stream.fields().forEach(name -> fields.put(name, values.get(field(name))));
        return new StreamSettings(
                stream,
                topic,
                String.join(
                        ",",
                        Setting.items(
                                stream.builtIn() != null
                                        ? values.get(table())
                                        : values.find(table()).orElse(stream.name()))),
                fields,
                values.find(filter()).orElse(null),
                values.find(primaryKey()).orElse(List.of()),
                values.find(timeZone()).orElse(null),
                values.find(decimalScales()).orElse(Map.of()),
                format,
                StreamShape.of(stream, values));
    }

    private Setting<String> topic() {
        OrderStream builtIn = stream.builtIn();
        return Setting.topic(
                stream.prefix() + ".topic",
                builtIn == null ? "" : builtIn.defaultTopic(),
                builtIn == null
                        ? "Its topic. Default: `orders.cdc.topic` for change data, or else its name."
                        : "The topic of " + stream.word() + ".");
    }

    private Setting<String> table() {
        OrderStream builtIn = stream.builtIn();
        return Setting.text(
                stream.prefix() + ".table",
                builtIn == null ? "" : builtIn.defaultTopic().replace('-', '_'),
                builtIn == null
                        ? "In change data, its tables, as in `orders.table`. Default: its name."
                        : "In change data, the tables of " + stream.word()
                                + ": a list of `TABLE`, `SCHEMA.TABLE` or `DATABASE.TABLE`, with `*` for any part of a name.");
    }

    private Setting<Format> format() {
        return new Setting<>(
                stream.prefix() + ".format",
                "",
                "Overrides `orders.format`.",
                Setting.choice("", Format.JSON, "").parser());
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

    private Setting<String> field(String name) {
        return Setting.text(stream.fieldSetting(name), name, "The field with `" + name + "`.");
    }

    private String records() {
        return stream.builtIn() == null ? "records" : stream.word();
    }
}
