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
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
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
        if (sensor != null && (sensor.isContainerNode() || sensor.isBoolean())) {
            message.raw(template.names().get(0), sensor.toString());
        } else if (sensor != null) {
            putId(message, row, columns, notation.ids().read("sensor_id", sensor.asText()));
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

    /** Writes the first of the settings' ids that the row has in columns of those names, or else the id that its column holds. */
    private void putId(ReadingMessage message, Row.Cells row, ColumnMap columns, String id) {
        List<Integer> found = columns.of("sensor_id");
        List<Integer> named = columns.alternatives().getOrDefault("sensor_id", List.of());
        Predicate<String> has = part ->
                named.contains(row.names().indexOf(part)) && !row.text(part).isEmpty();
        // If its parts are incomplete, the decoder refuses the row and names the empty one.
        IdTemplate own = sensors.fields().firstIdWith(has).orElse(found.size() > 1 ? template : null);
        if (own == null || !named.containsAll(found)) {
            message.idParts(template, idParts(row, found, id));
        } else {
            UnaryOperator<String> read =
                    part -> own.isOneField() ? notation.ids().read("sensor_id", part) : part;
            message.idParts(own, own.names().stream().map(row::text).map(read).toList());
        }
    }

    /** The id's parts: the columns' cells, if there is one for each placeholder, or else what the whole id splits into. */
    private List<String> idParts(Row.Cells row, List<Integer> columns, String id) {
        List<String> names = columns.stream().map(row.names()::get).toList();
        if (template.isOneField()) {
            return List.of(id);
        } else if (names.equals(template.names())
                || (names.size() > 1 && names.size() == template.names().size())) {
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
