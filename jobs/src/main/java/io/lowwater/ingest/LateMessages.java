package io.lowwater.ingest;

import io.lowwater.config.OrderStream;
import io.lowwater.config.Setting;
import io.lowwater.ingest.Refusal.Reason;
import java.time.Instant;

/** Writes the messages of the late topics, which {@link LateDecoder} reads. Times are epoch milliseconds. */
public final class LateMessages {
    private LateMessages() {}

    public static byte[] of(LateReading late, String topic, String pipelineId) {
        return json(late.reading(), topic)
                .number("lateness_ms", late.lateness())
                .text("pipeline", pipelineId)
                .bytes();
    }

    public static byte[] of(LateOrder late, String topic, String pipelineId) {
        return json(late.record(), topic)
                .text("join", late.join().word())
                .text("pipeline", pipelineId)
                .bytes();
    }

    public static DeadLetter behindHorizon(String topic, Reading reading, long horizon) {
        return behindHorizon(reading.ts(), horizon)
                .letter(topic, reading.position(), json(reading, topic).bytes());
    }

    public static DeadLetter behindHorizon(String topic, OrderRecord record, long horizon) {
        return behindHorizon(record.ts(), horizon)
                .letter(topic, record.position(), json(record, topic).bytes());
    }

    private static Refusal behindHorizon(long time, long horizon) {
        return Reason.BEHIND_HORIZON.because("ts is " + Instant.ofEpochMilli(time) + ", but everything before "
                + Instant.ofEpochMilli(horizon) + " has been pruned");
    }

    private static JsonObject json(Reading reading, String topic) {
        JsonObject json = new JsonObject()
                .text("sensor_id", reading.sensorId())
                .number("ts", reading.ts())
                .number("temperature", reading.temperature());
        return withPosition(json, topic, reading.position());
    }

    private static JsonObject json(OrderRecord record, String topic) {
        OrderStream stream = record.stream();
        JsonObject json = new JsonObject()
                .text("stream", stream.word())
                .text("kind", Setting.word(record.kind()))
                .text("order_id", record.orderId());
        if (!record.isOrder()) {
            json.text(stream.idField(), record.id());
        }
        if (!record.isWithdrawal()) {
            json.number("ts", record.ts()).text(stream.labelField(), record.label());
            if (stream == OrderStream.LINES) {
                json.number("quantity", record.quantity());
            }
            json.number(stream.amountField(), record.amount()).text("extra", record.extra());
        }
        return withPosition(json, topic, record.position()).number("timestamp", record.timestamp());
    }

    private static JsonObject withPosition(JsonObject json, String topic, Position position) {
        return json.text("topic", topic)
                .number("generation", position.generation())
                .number("partition", position.partition())
                .number("offset", position.offset())
                .number("index", position.index());
    }
}
