package io.lowwater.sensors.reading;

import java.util.Comparator;

/** One sensor's time from {@code from} up to but not including {@code to}, in epoch milliseconds. */
public record Stretch(String sensorId, long from, long to) {
    public static final Comparator<Stretch> IN_ORDER =
            Comparator.comparing(Stretch::sensorId).thenComparingLong(Stretch::from);

    public boolean holds(long time) {
        return time >= from && time < to;
    }
}
