package io.lowwater.result;

/** A sensor's window. Every writer locks rows in this order. */
public record WindowKey(String sensorId, long start) implements Comparable<WindowKey> {
    @Override
    public int compareTo(WindowKey other) {
        int bySensor = sensorId.compareTo(other.sensorId);
        return bySensor != 0 ? bySensor : Long.compare(start, other.start);
    }
}
