package io.lowwater.sensors.reading;

/** One sensor's time from {@code from} up to but not including {@code to}, in epoch milliseconds. */
public record Stretch(String sensorId, long from, long to) {
    public boolean holds(long time) {
        return time >= from && time < to;
    }
}
