package io.lowwater.cli.input;

import com.fasterxml.jackson.databind.JsonNode;
import io.lowwater.cli.kafka.Outgoing;
import io.lowwater.cli.kafka.ReadingMessage;
import io.lowwater.config.IdTemplate;
import io.lowwater.config.Measure;
import io.lowwater.config.SensorSettings;
import io.lowwater.config.StreamSettings.RowFilter;
import io.lowwater.core.Limits;
import io.lowwater.format.Refusal;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Writes a file's readings as the jobs read them, the same whatever form the file had. */
final class ReadingMessages {
    private final ColumnFinder finder;
    private final SensorSettings sensors;
    private final IdTemplate template;
    private final Notation notation;

    ReadingMessages(ColumnFinder finder, Notation notation) {
        this.finder = finder;
        this.notation = notation;
        sensors = finder.settings().sensors();
        template = sensors.fields().idTemplate();
    }

    /** The default sensor is that of a row without a column for one, or nothing. */
    Outgoing of(Row.Cells row, ColumnMap columns, String defaultSensor) {
        ReadingMessage message = new ReadingMessage(sensors);
        JsonNode sensor = columns.cell("sensor_id", row);
        Optional<IdTemplate> own =
                sensors.fields().firstTemplateWith(part -> !row.text(part).isEmpty());
        if (sensor != null && (sensor.isContainerNode() || sensor.isBoolean())) {
            message.raw(template.names().get(0), sensor.toString());
        } else if (own.isPresent() && columns.spares().containsKey("sensor_id")) {
            message.idParts(own.get(), own.get().names().stream().map(row::text).toList());
        } else if (sensor != null) {
            String id = notation.ids().read("sensor_id", sensor.asText());
            message.idParts(template, idParts(row, columns.of("sensor_id"), id));
        } else if (!columns.has("sensor_id") && !defaultSensor.isEmpty()) {
            message.idParts(template, idParts(row, List.of(), defaultSensor));
        }
        JsonNode name = columns.cell(Kind.MEASURE, row);
        JsonNode time = columns.cell("ts", row);
        if (time != null) {
            message.raw(
                    sensors.fields().ts(),
                    notation.json(
                            "ts",
                            time,
                            (sensor == null ? "" : sensor.asText()) + (name == null ? "" : "\0" + name.asText())));
        }
        if (name != null) {
            finder.measureCalled(name.asText().strip())
                    .ifPresent(measure -> put(message, measure, columns.cell(Kind.VALUE, row)));
        }
        sensors.measures().forEach(measure -> put(message, measure, columns.cell(measure.name(), row)));
        RowFilter filter = sensors.devices().filter();
        if (filter != null && row.names().contains(filter.field())) {
            message.text(filter.field(), row.text(filter.field()));
        }
        return message.finish();
    }

    /** The id's parts: the columns' cells, if there is one for each placeholder, or else what the whole id splits into. */
    private List<String> idParts(Row.Cells row, List<Integer> columns, String id) {
        if (template.isOneField()) {
            return List.of(id);
        }
        boolean arePlaceholders = columns.size() > 1
                || columns.stream().map(row.names()::get).toList().equals(template.names());
        if (arePlaceholders && columns.size() == template.names().size()) {
            return columns.stream().map(row::text).toList();
        }
        return template.split(id)
                .orElseThrow(
                        () -> new Unclear("the id " + Refusal.quote(id) + " does not fit sensors.fields.sensor-id, "
                                + sensors.fields().sensorId()
                                + "; give whole ids, or a column for each part, as in --column sensor_id=1+2"));
    }

    /** An ordinary number is written in its shortest form, so that 21.50 and 21.5 give the same message. */
    private void put(ReadingMessage message, Measure measure, @Nullable JsonNode cell) {
        if (cell == null) {
            return;
        }
        String json = notation.json(Kind.VALUE, cell, "");
        double value = json.length() < 30 && Limits.isNumber(json) ? Double.parseDouble(json) : 0;
        if (value != 0 && Double.isFinite(value)) {
            message.value(measure, value);
        } else {
            message.raw(measure.fields().get(0), json);
        }
    }
}
