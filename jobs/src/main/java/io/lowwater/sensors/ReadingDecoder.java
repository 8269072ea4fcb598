package io.lowwater.sensors;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.lowwater.config.SensorSettings;
import io.lowwater.config.Settings;
import io.lowwater.core.Limits;
import io.lowwater.core.Times;
import io.lowwater.format.Decoder;
import io.lowwater.format.Field;
import io.lowwater.format.JsonSelection;
import io.lowwater.format.JsonValue;
import io.lowwater.format.Refusal;
import io.lowwater.format.Refusal.Reason;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Decodes the topic of readings, each a JSON object or a bare line. But for processing time, a message always gives the
 * same outcomes.
 */
public final class ReadingDecoder extends Decoder<Reading> {
    /** Senders that differ in their layout would otherwise pay for a new template with every message. */
    private static final int MISSES_PER_TEMPLATE = 64;

    private final SensorSettings sensors;
    private final long maxFuture;
    private final Field sensorId;
    private final Field ts;
    private final Field temperature;
    private final Times times;
    private final JsonSelection fields;

    private @Nullable ReadingTemplate template;
    private int misses;

    public ReadingDecoder(Settings settings) {
        sensors = settings.sensors();
        maxFuture = settings.maxFuture().toMillis();
        sensorId = new Field(sensors.fields().sensorId(), "sensors.fields.sensor-id");
        ts = new Field(sensors.fields().ts(), "sensors.fields.ts");
        temperature = new Field(sensors.fields().temperature(), "sensors.fields.temperature");
        times = sensors.epochUnit().times(settings.timeZone());
        fields = JsonSelection.of(List.of(sensorId.path(), ts.path(), temperature.path()));
    }

    @Override
    protected int decodeElement(Element element, Outcomes<Reading> outcomes) {
        ReadingTemplate found = match(
                element.bytes(), element.from(), element.to(), element.message().timestamp());
        if (found != null) {
            String id = new String(element.bytes(), found.idFrom, found.idTo - found.idFrom, ISO_8859_1);
            outcomes.accept(new Reading(id, found.time, found.value, element.position()));
        } else {
            outcomes.accept(element.isObject() ? fromObject(element) : fromLine(element));
        }
        return 1;
    }

    /** The fast path. Returns the template, holding the values, if the bytes match it and nothing could refuse them. */
    @Nullable
    ReadingTemplate match(byte[] bytes, int from, int to, long kafkaTimestamp) {
        ReadingTemplate found = template;
        if (found == null || to - from > Limits.RECORD_BYTES || !found.match(bytes, from, to)) {
            return null;
        }
        found.time = timeOf(found.time, kafkaTimestamp);
        boolean valid = found.value >= sensors.validMin()
                && found.value <= sensors.validMax()
                && found.time >= 0
                && found.time <= Limits.LATEST_TIME
                && (!hasOwnTime() || kafkaTimestamp < 0 || found.time - maxFuture <= kafkaTimestamp);
        return valid ? found : null;
    }

    private Reading fromObject(Element element) {
        JsonValue object = fields.read(element.text());
        String id = sensorId.id(sensorId.in(object));
        try {
            long ownTime = hasOwnTime() ? ts.time(times, ts.in(object)) : 0;
            double value = temperature.reading(temperature.in(object));
            if (misses++ % MISSES_PER_TEMPLATE == 0) {
                template = ReadingTemplate.of(element, sensors.fields(), hasOwnTime() ? times : null);
            }
            return validated(id, ownTime, value, element);
        } catch (Refusal refusal) {
            throw refusal.of(id);
        }
    }

    private Reading fromLine(Element element) {
        if (element.inArray()) {
            throw Reason.MALFORMED.because("expected a JSON object in the array");
        }
        String line = element.text().toString();
        String[] cells = line.split(",", 4);
        boolean complete = cells.length == 3 || (cells.length == 2 && !hasOwnTime());
        if (!complete || line.indexOf('\n') >= 0) {
            throw Reason.MALFORMED.because("expected a JSON object, or one line such as sensor_1,1547718199,35.8");
        }
        String id = sensorId.id(unquote(cells[0]));
        try {
            long ownTime = hasOwnTime() ? ts.time(times, unquote(cells[1])) : 0;
            return validated(id, ownTime, temperature.reading(unquote(cells[cells.length - 1])), element);
        } catch (Refusal refusal) {
            throw refusal.of(id);
        }
    }

    private Reading validated(String id, long ownTime, double value, Element element) {
        if (value < sensors.validMin()) {
            throw outOfRange(value, "below sensors.valid.min", sensors.validMin());
        }
        if (value > sensors.validMax()) {
            throw outOfRange(value, "above sensors.valid.max", sensors.validMax());
        }
        long time = timeOf(ownTime, element.message().timestamp());
        if (hasOwnTime()) {
            ts.checkNotFuture(time, element.message().timestamp(), maxFuture);
        } else if (time < 0 || time > Limits.LATEST_TIME) {
            throw Reason.BAD_TIME.because(
                    "sensors.time is ingestion, but the Kafka timestamp is " + time + "; expected epoch milliseconds");
        }
        return new Reading(id, time, value, element.position());
    }

    private boolean hasOwnTime() {
        return sensors.time() == SensorSettings.Time.EVENT;
    }

    private long timeOf(long ownTime, long kafkaTimestamp) {
        return switch (sensors.time()) {
            case EVENT -> ownTime;
            case INGESTION -> kafkaTimestamp;
            case PROCESSING -> System.currentTimeMillis();
        };
    }

    private Refusal outOfRange(double value, String side, double bound) {
        return Reason.OUT_OF_RANGE.because(temperature.path() + " is " + value + ", " + side + " (" + bound + ")");
    }

    private static String unquote(String cell) {
        String text = cell.strip();
        boolean quoted = text.length() >= 2 && text.startsWith("\"") && text.endsWith("\"");
        return quoted ? text.substring(1, text.length() - 1) : text;
    }
}
