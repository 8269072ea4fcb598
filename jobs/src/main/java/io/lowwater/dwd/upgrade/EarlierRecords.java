package io.lowwater.dwd.upgrade;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.config.ColumnType;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamSettings;
import io.lowwater.dwd.fields.Cells;
import io.lowwater.dwd.rows.LogPlace;
import io.lowwater.dwd.rows.Row;
import io.lowwater.dwd.rows.Row.State;
import io.lowwater.dwd.rows.RowFields;
import io.lowwater.dwd.rows.RowKeys;
import io.lowwater.dwd.rows.RowReader;
import io.lowwater.dwd.rows.StreamLayout;
import io.lowwater.dwd.rows.Values;
import io.lowwater.format.JsonSelection;
import io.lowwater.format.JsonValue;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads one stream's records from the forms in which earlier releases kept them. */
final class EarlierRecords {
    private final RowReader reader;
    private final StreamLayout layout;
    private final RowKeys keys;
    private final RowFields rowFields;

    EarlierRecords(Settings settings, StreamSettings stream) {
        reader = RowReader.ofStored(settings, stream);
        layout = reader.layout();
        keys = new RowKeys(reader);
        rowFields = new RowFields(layout);
    }

    /**
     * Reads a record that was split into columns. No filter applies, since it was a record then. All but the ids are JSON objects.
     *
     * @param standard its standard fields under their standard names, with the time in epoch milliseconds
     * @param image its source row, if that knows more: the fields that were left out, or those of a dimension that have no column
     */
    Values ofColumns(
            String firstId,
            @Nullable String secondId,
            String standard,
            @Nullable String typed,
            @Nullable String extra,
            byte @Nullable [] image) {
        Values values = ofIds(firstId, secondId).with(layout.extraCell(), extra);
        JsonValue standardFields = parse(standard);
        for (int cell = layout.idColumns().size(); cell < layout.extraCell(); cell++) {
            JsonValue value = standardFields.get(layout.columns().get(cell).name());
            values.cells()[cell] = value.isNull() ? null : value.text();
        }
        List<JsonValue> fields = new ArrayList<>(rowFields.of(values).members());
        for (JsonValue value : parse(typed).members()) {
            ColumnType type = layout.stream().shape().columns().get(value.name());
            String name = layout.stream()
                    .shape()
                    .columnFields()
                    .getOrDefault(value.name(), List.of(value.name()))
                    .get(0);
            if (!value.isNull() && JsonValue.ofObject("", fields).get(name).isAbsent()) {
                // A late message has a time as epoch milliseconds.
                fields.add(
                        type == ColumnType.TIMESTAMPTZ && value.isLong()
                                ? Cells.value(type, name, value.text())
                                : value.named(name));
            }
        }
        if (image != null) {
            JsonValue known = JsonValue.ofObject("", fields);
            fieldsOf(image).stream()
                    .filter(field ->
                            (layout.stream().isDimension() || field.text().equals(RowReader.LEFT_OUT))
                                    && known.get(field.name()).isAbsent())
                    .forEach(fields::add);
        }
        return reader.values(JsonValue.ofObject("", fields), -1, false);
    }

    /** Reads a source row's image. Only one that was live can come out as live. */
    RowReader.Result ofImage(byte[] image, State state) {
        JsonValue fields = JsonValue.ofObject("", fieldsOf(image));
        return state == State.LIVE
                ? reader.read(fields, -1, false)
                : new RowReader.Result(state, reader.unread(fields, false), null);
    }

    Values ofIds(@Nullable String firstId, @Nullable String secondId) {
        Values values = reader.idsOnly(JsonValue.ABSENT).with(0, firstId);
        return layout.idColumns().size() > 1 ? values.with(1, secondId) : values;
    }

    Row event(Values values, LogPlace place) {
        Row row = keys.event(values, place);
        // The record key of a released row is its time, whatever joins it is in.
        return layout.withRecordKey(row, layout.time(values));
    }

    /** The key of a row that release 0.1.0 stored by its ids alone. It is that of the given columns if the row has those. */
    String keyOf(Values values, @Nullable List<String> columns) {
        JsonValue fields = rowFields.of(values);
        String key = columns == null || keys.mustHash(columns) ? null : keys.readableIfPresent(columns, fields);
        return key != null ? key : keys.readable(keys.idFields(), fields);
    }

    /** An image is the JSON {@code [COLUMNS, UNCHANGED, LEFT_OUT]}. */
    private static List<JsonValue> fieldsOf(byte[] image) {
        List<JsonValue> parts = JsonSelection.EVERYTHING.read(image).members();
        return Stream.concat(
                        parts.get(0).members().stream(),
                        parts.get(2).members().stream()
                                .map(name -> JsonValue.ofString(name.text(), RowReader.LEFT_OUT)))
                .toList();
    }

    private static JsonValue parse(@Nullable String json) {
        return json == null ? JsonValue.ABSENT : JsonSelection.EVERYTHING.read(json.getBytes(UTF_8));
    }
}
