package io.lowwater.sensors.decode;

import io.lowwater.config.Measure;
import io.lowwater.core.Limits;
import io.lowwater.format.DeadLetter;
import io.lowwater.format.Decoder;
import io.lowwater.format.Field;
import io.lowwater.format.JsonObject;
import io.lowwater.format.JsonValue;
import io.lowwater.format.LateDecoder;
import io.lowwater.format.Refusal;
import io.lowwater.format.Refusal.Reason;
import io.lowwater.sensors.reading.Reading;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A reading that came after one of its windows had expired.
 *
 * @param lateness the allowed lateness, in milliseconds, that it needed; negative if it was late for another reason
 */
public record LateReading(Reading reading, long lateness) {
    /** A lateness beyond the span of all valid times is cut to it, so that PostgreSQL can store it as an interval. */
    static final long LONGEST_LATENESS = Limits.LATEST_TIME - Limits.EARLIEST_TIME;

    private static final String OTHER_MEASURES = "other_measures";

    /** Decodes this pipeline's messages on the late topic. */
    public static Decoder<LateReading> decoder(String pipelineId) {
        return new LateDecoder<>(pipelineId, LateReading::read, new LateReadingTemplate(pipelineId)::match);
    }

    /** Reads a message that the JSON parser has parsed. */
    static LateReading read(LateDecoder.Fields fields) {
        List<Reading.Value> values = others(fields.message().get(OTHER_MEASURES));
        if (values.isEmpty() || !fields.message().get(Measure.TEMPERATURE).isAbsent()) {
            values.add(new Reading.Value(Measure.TEMPERATURE, fields.reading(Measure.TEMPERATURE)));
        }
        long lateness = Math.min(fields.whole("lateness_ms"), LONGEST_LATENESS);
        return new LateReading(
                new Reading(
                        fields.id("sensor_id"), fields.time(), values.toArray(Reading.Value[]::new), fields.position()),
                lateness);
    }

    /** Whether the name may be a key among a message's other measures. */
    static boolean isOtherMeasure(String name) {
        return Measure.isName(name) && !name.equals(Measure.TEMPERATURE);
    }

    /** The values other than the temperature as a JSON object, as the late topic and {@code late_readings} hold them; null if there are none. */
    public static @Nullable String othersAsJson(Reading reading) {
        JsonObject json = null;
        for (Reading.Value value : reading.values()) {
            if (!value.isTemperature()) {
                json = (json == null ? new JsonObject() : json).number(value.measure(), value.number());
            }
        }
        return json == null ? null : json.toString();
    }

    /** Reads what {@link #othersAsJson} wrote. */
    public static List<Reading.Value> others(JsonValue object) {
        Map<String, Reading.Value> values = new LinkedHashMap<>();
        for (JsonValue member : object.members()) {
            if (!isOtherMeasure(member.name()) || values.size() == Measure.MOST) {
                throw Reason.MALFORMED.because(OTHER_MEASURES + " is invalid; only the jobs may write to a late topic");
            }
            values.put(member.name(), new Reading.Value(member.name(), new Field(member.name(), "").reading(member)));
        }
        return new ArrayList<>(values.values());
    }

    /** Its message on the late topic. A release fixes this form. */
    public byte[] toMessage(String sourceTopic, String pipelineId) {
        return json(sourceTopic)
                .number("lateness_ms", lateness)
                .text("pipeline", pipelineId)
                .bytes();
    }

    public DeadLetter behindHorizon(String sourceTopic, long horizon) {
        return Refusal.behindHorizon(reading.ts(), horizon)
                .of(reading.sensorId())
                .letter(sourceTopic, reading.position(), json(sourceTopic).bytes());
    }

    private JsonObject json(String sourceTopic) {
        JsonObject json = new JsonObject().text("sensor_id", reading.sensorId()).number("ts", reading.ts());
        if (!Double.isNaN(reading.temperature())) {
            json.number(Measure.TEMPERATURE, reading.temperature());
        }
        String others = othersAsJson(reading);
        if (others != null) {
            json.raw(OTHER_MEASURES, others);
        }
        return LateDecoder.withPosition(json, sourceTopic, reading.position());
    }
}
