package io.lowwater.sensors.decode;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.fasterxml.jackson.databind.JsonNode;
import io.lowwater.config.Measure;
import io.lowwater.config.SensorSettings;
import io.lowwater.core.Limits;
import io.lowwater.core.Times;
import io.lowwater.format.Message;
import io.lowwater.format.Refusal;
import io.lowwater.sensors.reading.Reading;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The fast path for a transform's outputs, which spares writing them as JSON and parsing that. It reads an object that has its id, its time and its values as its
 * own members. If one of a message's records is unusual, or could be refused, it leaves them all to the parser.
 */
final class FlatRecords {
    private final ReadingFields fields;
    private final String idName;
    private final String timeName;
    private final List<Measure> measures;

    /** Takes settings with neither a filter nor an array of records, and in which an id is one field. */
    FlatRecords(SensorSettings sensors, ReadingFields fields) {
        this.fields = fields;
        // Of alternative fields, the first counts if it is there. A record without it is left to the parser.
        idName = sensors.fields().idTemplates().get(0).names().get(0);
        timeName = sensors.fields().times().get(0);
        measures = sensors.measures();
    }

    /** Returns one reading for each record, or else null. */
    @Nullable
    List<Reading> read(List<JsonNode> records, Message message) {
        List<Reading> readings = new ArrayList<>(records.size());
        for (JsonNode record : records) {
            String id = id(record.path(idName));
            long time = time(record.path(timeName), message.timestamp());
            List<Reading.Value> values = values(record);
            if (id == null || !fields.isUsual(time, message.timestamp()) || values.isEmpty()) {
                return null;
            }
            readings.add(
                    new Reading(id, time, values.toArray(Reading.Value[]::new), message.position(readings.size())));
        }
        return readings;
    }

    private @Nullable String id(JsonNode id) {
        try {
            return id.isTextual() ? fields.id(id.textValue()) : null;
        } catch (Refusal refusal) {
            return null;
        }
    }

    /** The time by the pipeline's clock, or {@link Times#NONE}. */
    private long time(JsonNode time, long kafkaTimestamp) {
        Times times = fields.ownTimes();
        long ownTime = Times.NONE;
        if (times != null && time.isTextual()) {
            byte[] text = time.textValue().getBytes(US_ASCII);
            ownTime = times.parseAscii(text, 0, text.length);
        } else if (times != null && (time.isInt() || time.isLong()) && time.longValue() >= 0) {
            ownTime = times.ofWhole(time.longValue());
        }
        return fields.timeOf(ownTime, kafkaTimestamp);
    }

    /** Returns no value if one of them is unusual. */
    private List<Reading.Value> values(JsonNode record) {
        List<Reading.Value> values = new ArrayList<>(measures.size());
        for (Measure measure : measures) {
            for (String name : measure.fields()) {
                JsonNode value = record.path(name);
                if (value.isNumber() && isUsual(measure, value.doubleValue())) {
                    // Adding 0 turns negative zero into zero.
                    values.add(new Reading.Value(measure.name(), value.doubleValue() + 0.0));
                    break;
                }
                boolean mayBeNested = name.indexOf('.') >= 0 || name.indexOf('[') >= 0;
                if (mayBeNested || !(value.isMissingNode() || value.isNull())) {
                    return List.of();
                }
            }
        }
        return values;
    }

    private static boolean isUsual(Measure measure, double value) {
        return Limits.holdsReading(value) && value >= measure.validMin() && value <= measure.validMax();
    }
}
