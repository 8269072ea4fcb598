package io.lowwater.sensors;

import io.lowwater.core.Limits;
import io.lowwater.format.DeadLetter;
import io.lowwater.format.Decoder;
import io.lowwater.format.JsonObject;
import io.lowwater.format.LateDecoder;
import io.lowwater.format.Refusal;

/**
 * A reading that came after one of its windows had expired.
 *
 * @param lateness the allowed lateness, in milliseconds, that it needed; negative if it was late for another reason
 */
public record LateReading(Reading reading, long lateness) {
    /** Decodes this pipeline's messages on the late topic. */
    public static Decoder<LateReading> decoder(String pipelineId) {
        return new LateDecoder<>(pipelineId, fields -> {
            double value = fields.reading("temperature");
            long lateness = Math.min(fields.whole("lateness_ms"), Limits.LATEST_TIME - Limits.EARLIEST_TIME);
            return new LateReading(
                    new Reading(fields.id("sensor_id"), fields.time(), value, fields.position()), lateness);
        });
    }

    /** Its message on the late topic. A release fixes this form. */
    byte[] toMessage(String sourceTopic, String pipelineId) {
        return json(sourceTopic)
                .number("lateness_ms", lateness)
                .text("pipeline", pipelineId)
                .bytes();
    }

    DeadLetter behindHorizon(String sourceTopic, long horizon) {
        return Refusal.behindHorizon(reading.ts(), horizon)
                .of(reading.sensorId())
                .letter(sourceTopic, reading.position(), json(sourceTopic).bytes());
    }

    private JsonObject json(String sourceTopic) {
        JsonObject json = new JsonObject()
                .text("sensor_id", reading.sensorId())
                .number("ts", reading.ts())
                .number("temperature", reading.temperature());
        return LateDecoder.withPosition(json, sourceTopic, reading.position());
    }
}
