package io.lowwater.ingest;

import io.lowwater.config.SensorSettings;
import io.lowwater.config.Settings;
import io.lowwater.ingest.Refusal.Reason;

/** A reading's fields, and what the settings demand of their values once they are parsed. */
final class ReadingRules {
    final Field sensorId;
    final Field ts;
    final Field temperature;
    final Times times;

    private final SensorSettings sensors;
    private final long maxFuture;

    ReadingRules(Settings settings) {
        sensors = settings.sensors();
        sensorId = new Field(sensors.fields().sensorId(), "sensors.fields.sensor-id");
        ts = new Field(sensors.fields().ts(), "sensors.fields.ts");
        temperature = new Field(sensors.fields().temperature(), "sensors.fields.temperature");
        times = new Times(settings.timeZone(), sensors.epochUnit());
        maxFuture = settings.maxFuture().toMillis();
    }

    boolean needsOwnTime() {
        return sensors.time() == SensorSettings.Time.EVENT;
    }

    /** Builds the reading. Its own time counts only if {@link #needsOwnTime}. */
    Reading reading(String id, long ownTime, double value, Message message, int index) {
        if (value < sensors.validMin()) {
            throw invalid(value, "below sensors.valid.min", sensors.validMin());
        }
        if (value > sensors.validMax()) {
            throw invalid(value, "above sensors.valid.max", sensors.validMax());
        }
        return new Reading(id, time(ownTime, message), value, message.position(index));
    }

    /** The time that {@link #reading} would give, or {@link Batcher#UNUSUAL} where it might refuse. */
    long usualTime(long ownTime, double value, long timestamp) {
        long time = needsOwnTime()
                ? ownTime
                : sensors.time() == SensorSettings.Time.INGESTION ? timestamp : System.currentTimeMillis();
        boolean usual = value >= sensors.validMin()
                && value <= sensors.validMax()
                && time >= 0
                && time <= Limits.LATEST_TIME
                && (!needsOwnTime() || timestamp < 0 || time - maxFuture <= timestamp);
        return usual ? time : Batcher.UNUSUAL;
    }

    private long time(long ownTime, Message message) {
        if (needsOwnTime()) {
            ts.checkNotFuture(ownTime, message, maxFuture);
            return ownTime;
        }
        if (sensors.time() == SensorSettings.Time.PROCESSING) {
            return System.currentTimeMillis();
        }
        if (message.timestamp() < 0 || message.timestamp() > Limits.LATEST_TIME) {
            throw Reason.BAD_TIME.because("sensors.time is ingestion, but the Kafka timestamp is " + message.timestamp()
                    + "; expected epoch milliseconds");
        }
        return message.timestamp();
    }

    private Refusal invalid(double value, String side, double bound) {
        return Reason.OUT_OF_RANGE.because(temperature.path() + " is " + value + ", " + side + " (" + bound + ")");
    }
}
