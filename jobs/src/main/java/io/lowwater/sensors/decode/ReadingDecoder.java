package io.lowwater.sensors.decode;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.lowwater.config.DeviceSettings;
import io.lowwater.config.IdTemplate;
import io.lowwater.config.Measure;
import io.lowwater.config.SensorSettings;
import io.lowwater.config.Settings;
import io.lowwater.core.Limits;
import io.lowwater.core.Position;
import io.lowwater.format.Decoder;
import io.lowwater.format.Field;
import io.lowwater.format.JsonSelection;
import io.lowwater.format.JsonValue;
import io.lowwater.format.LineProtocol;
import io.lowwater.format.Message;
import io.lowwater.format.Refusal;
import io.lowwater.format.Refusal.Reason;
import io.lowwater.format.registry.RegistryFraming;
import io.lowwater.sensors.decode.ReadingFields.Scope;
import io.lowwater.sensors.reading.Reading;
import java.nio.CharBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decodes the topic of readings: JSON objects, which may hold an array of records, bare lines, or line protocol. But for processing time, a
 * message always gives the same outcomes.
 *
 * <p>A record with both good and bad values has two outcomes at its one position: a reading of the good ones, and a dead letter.
 */
public final class ReadingDecoder extends Decoder<Reading> {
    private final SensorSettings sensors;
    private final DeviceSettings devices;
    private final Measure[] measures;
    private final String[] names;
    private final ReadingFields fields;
    private final JsonSelection selection;

    /** Whether a message's layout tells all that there is to know, but for its id, its time and its values. */
    private final boolean suitsTemplates;

    private final @Nullable Transform transform;
    private final @Nullable FlatRecords flatRecords;

    private final ReadingTemplates templates = new ReadingTemplates();

    /** Takes the settings {@link Settings#forSource for one source}. */
    public ReadingDecoder(Settings settings) {
        super(RegistryFraming.plain(settings, readsKey(settings)));
        sensors = settings.sensors();
        devices = sensors.devices();
        measures = sensors.measures().toArray(Measure[]::new);
        names = sensors.measureNames().toArray(String[]::new);
        fields = new ReadingFields(settings);
        List<String> paths = fields.paths();
        if (devices.records() != null) {
            fields.paths().forEach(path -> paths.add(devices.records() + "." + path));
            if (devices.records().contains(".")) {
                // The dots may be part of one key, which only its whole name selects.
                paths.add(devices.records());
            }
        }
        selection = JsonSelection.of(paths);
        suitsTemplates = !sensors.fields().hasTemplate() && devices.records() == null && devices.filter() == null;
        transform = devices.transform() == null ? null : new Transform(devices.transform());
        flatRecords = transform != null && suitsTemplates ? new FlatRecords(sensors, fields) : null;
    }

    /** Whether a message's Kafka key bears on its readings. */
    public static boolean readsKey(Settings settings) {
        String transform = settings.sensors().devices().transform();
        return new ReadingFields(settings).paths().contains(IdTemplate.KEY)
                || (transform != null && Transform.readsKey(transform));
    }

    /** The names of the pipeline's measures, in the order of a {@link ReadingTemplate}'s values. */
    String[] measures() {
        return names.clone();
    }

    @Override
    protected void decodeText(Message message, byte[] bytes, Outcomes<Reading> outcomes) {
        if (transform == null || message.header(Transform.SKIP_HEADER) != null) {
            super.decodeText(message, bytes, outcomes);
            return;
        }
        List<JsonNode> records = transform.apply(message, bytes);
        List<Reading> readings = flatRecords == null || records.isEmpty() ? null : flatRecords.read(records, message);
        if (readings == null) {
            super.decodeText(message, transform.toJson(records), outcomes);
        } else {
            readings.forEach(outcomes::accept);
        }
    }

    @Override
    protected int decodeElement(Element element, Outcomes<Reading> outcomes) {
        ReadingTemplate found = matchRecord(
                element.bytes(), element.from(), element.to(), element.message().timestamp());
        if (found != null) {
            String id = found.sensorId(element.bytes());
            outcomes.accept(new Reading(id, found.time, Reading.present(names, found.values), element.position()));
            return 1;
        }
        if (element.isObject()) {
            return decodeObject(element, outcomes);
        }
        if (element.inArray()) {
            throw Reason.MALFORMED.because("expected a JSON object in the array");
        }
        if (devices.format() == DeviceSettings.Format.INFLUX) {
            return decodePoints(element, outcomes);
        }
        Reading reading = fromLine(element);
        if (reading == null) {
            outcomes.skip(element.position());
        } else {
            outcomes.accept(reading);
        }
        return 1;
    }

    /** Like {@link #matchRecord}, for a message as it was sent. One that is still to be transformed is no record, even if it looks like one. */
    @Nullable
    ReadingTemplate matchMessage(byte[] message, long kafkaTimestamp) {
        return transform == null ? matchRecord(message, 0, message.length, kafkaTimestamp) : null;
    }

    /** The fast path. Returns the template, holding the values, if the bytes match it and nothing could refuse them. */
    private @Nullable ReadingTemplate matchRecord(byte[] bytes, int from, int to, long kafkaTimestamp) {
        ReadingTemplate found = to - from > Limits.RECORD_BYTES ? null : templates.matching(bytes, from, to);
        if (found == null) {
            return null;
        }
        for (int i = 0; i < measures.length; i++) {
            if (found.values[i] < measures[i].validMin() || found.values[i] > measures[i].validMax()) {
                return null;
            }
        }
        found.time = fields.timeOf(found.time, kafkaTimestamp);
        return fields.isUsual(found.time, kafkaTimestamp) ? found : null;
    }

    /** A message with an array of records is one more record only if it has values of its own. */
    private int decodeObject(Element element, Outcomes<Reading> outcomes) {
        Message message = element.message();
        JsonValue object;
        boolean isJson = true;
        try {
            object = selection.read(element.text());
        } catch (Refusal notJson) {
            object = selection.read(
                    CharBuffer.wrap(BareNumbers.quoted(element.text(), notJson).toCharArray()));
            isJson = false;
        }
        Scope scope = new Scope(object, JsonValue.ABSENT, message);
        JsonValue records = devices.records() == null ? JsonValue.ABSENT : object.find(devices.records());
        if (!records.isNull() && !records.isArray()) {
            throw Reason.MALFORMED.because(devices.records() + " is " + Refusal.quote(records.text())
                    + "; sensors.records must name an array");
        }
        int index = element.index();
        for (JsonValue record : records.members()) {
            decodeRecord(new Scope(record, object, message), index++, record::sourceBytes, outcomes);
        }
        boolean hasValues = records.isArray()
                && Stream.of(fields.valueFields(object))
                        .anyMatch(
                                path -> path != null && !scope.own().find(path).isNull());
        if (!records.isArray() || hasValues) {
            boolean sound = decodeRecord(scope, index++, element::payload, outcomes);
            if (sound && isJson && suitsTemplates && templates.countMiss() && !fields.hasBlankValue(object)) {
                templates.add(new TemplateBuilder(
                                element,
                                fields.idTemplate(scope).names().get(0),
                                fields.timeField(scope).path(),
                                fields.valueFields(object),
                                fields.ownTimes())
                        .build(selection));
            }
        }
        return countOrSkip(element, index, outcomes);
    }

    private int decodePoints(Element element, Outcomes<Reading> outcomes) {
        LineProtocol points = new LineProtocol(element.text().toString());
        Supplier<byte[]> line = () -> points.line().getBytes(UTF_8);
        int index = element.index();
        for (; points.hasNext(); index++) {
            JsonValue point;
            try {
                point = points.next();
            } catch (Refusal refusal) {
                outcomes.refuse(refusal.letter(element.message(), index, line.get()));
                continue;
            }
            decodeRecord(new Scope(point, JsonValue.ABSENT, element.message()), index, line, outcomes);
        }
        return countOrSkip(element, index, outcomes);
    }

    /** The number of the element's records. One that has none counts as one skipped record. */
    private static int countOrSkip(Element element, int nextIndex, Outcomes<Reading> outcomes) {
        if (nextIndex == element.index()) {
            outcomes.skip(element.position());
        }
        return Math.max(1, nextIndex - element.index());
    }

    /** Reports the record's outcomes, and returns whether it was accepted with all its values. */
    private boolean decodeRecord(Scope scope, int index, Supplier<byte[]> payload, Outcomes<Reading> outcomes) {
        Position position = scope.message().position(index);
        List<Refusal> refusals = new ArrayList<>(0);
        Reading reading = null;
        try {
            reading = read(scope, position, refusals);
        } catch (Refusal refusal) {
            refusals.add(refusal);
        }
        if (reading != null) {
            outcomes.accept(reading);
        }
        if (!refusals.isEmpty()) {
            outcomes.refuse(refusals.get(0).letter(scope.message(), index, payload.get()));
        } else if (reading == null) {
            outcomes.skip(position);
        }
        return reading != null && refusals.isEmpty();
    }

    /** Returns null if the record is skipped, or has no good value. Adds a refusal to the list for each bad value. */
    private @Nullable Reading read(Scope scope, Position position, List<Refusal> badValues) {
        if (!scope.own().isObject()) {
            throw Reason.MALFORMED.because("expected a JSON object in " + devices.records());
        }
        @Nullable String[] paths = fields.valueFields(scope.own());
        if (!fields.passesFilter(scope)) {
            return null;
        }
        if (Stream.of(paths).allMatch(Objects::isNull)) {
            // An id, or a place in sensors.records, shows that the settings fit this sender and it has no value to
            // report.
            if (scope.outer().isAbsent() && !fields.hasId(scope)) {
                throw fields.unknownShape();
            }
            return null;
        }
        String id = fields.id(scope);
        try {
            Field ts = fields.timeField(scope);
            long ownTime = fields.ownTime(ts, scope.find(ts.path()), scope.message());
            List<Reading.Value> values = new ArrayList<>(paths.length);
            for (int i = 0; i < paths.length; i++) {
                String path = paths[i];
                try {
                    if (path != null) {
                        values.add(new Reading.Value(
                                names[i],
                                fields.value(measures[i], path, scope.own().find(path))));
                    }
                } catch (Refusal refusal) {
                    badValues.add(refusal.of(id));
                }
            }
            return values.isEmpty()
                    ? null
                    : new Reading(
                            id,
                            fields.checkedTime(ts, ownTime, scope.message().timestamp()),
                            values.toArray(Reading.Value[]::new),
                            position);
        } catch (Refusal refusal) {
            badValues.clear();
            throw refusal.of(id);
        }
    }

    /** A bare line has a whole id and a temperature. Returns null if it fails the filter. */
    private @Nullable Reading fromLine(Element element) {
        String line = element.text().toString();
        String[] cells = line.split(",", 4);
        int temperature = Arrays.asList(names).indexOf(Measure.TEMPERATURE);
        boolean complete = cells.length == 3 || (cells.length == 2 && fields.ownTimes() == null);
        if (cells[cells.length - 1].contains("=") && new LineProtocol(line).startsWithPoint()) {
            throw Reason.MALFORMED.because(
                    "expected a JSON object, but this looks like line protocol; set sensors.format to influx");
        }
        if (!complete || temperature < 0 || line.indexOf('\n') >= 0) {
            throw Reason.MALFORMED.because("expected a JSON object"
                    + (temperature < 0 ? "" : ", or one line such as sensor_1,1547718199,35.8"));
        }
        JsonValue idField =
                JsonValue.ofString(sensors.fields().idTemplate().names().get(0), unquote(cells[0]));
        List<JsonValue> known = sensors.fields().idTemplate().isOneField() ? List.of(idField) : List.of();
        if (!fields.passesFilter(new Scope(JsonValue.ofObject("", known), JsonValue.ABSENT, element.message()))) {
            return null;
        }
        String id = fields.id(idField.text());
        try {
            Field ts = new Field(sensors.fields().ts(), "sensors.fields.ts");
            long ownTime = fields.ownTime(ts, JsonValue.ofString("", unquote(cells[1])), element.message());
            Measure measure = measures[temperature];
            double value = fields.value(
                    measure, measure.fields().get(0), JsonValue.ofString("", unquote(cells[cells.length - 1])));
            return new Reading(
                    id, fields.checkedTime(ts, ownTime, element.message().timestamp()), value, element.position());
        } catch (Refusal refusal) {
            throw refusal.of(id);
        }
    }

    private static String unquote(String cell) {
        String text = cell.strip();
        boolean quoted = text.length() >= 2 && text.startsWith("\"") && text.endsWith("\"");
        return quoted ? text.substring(1, text.length() - 1) : text;
    }
}
