package io.lowwater.sensors.window;

import java.util.Comparator;

/**
 * One Kafka partition's share of one sensor's window.
 *
 * @param likelyNew whether the window's row most likely does not exist yet; only speed depends on it
 */
public record WindowShare(WindowId id, Figures figures, boolean likelyNew) {
    public static final Comparator<WindowShare> BY_WINDOW_AND_PARTITION = (one, other) -> {
        int byWindow = one.id.compareTo(other.id);
        return byWindow != 0 ? byWindow : Long.compare(one.figures.partitionId, other.figures.partitionId);
    };

    /** A sensor's window. Every writer locks rows in this order, so none can deadlock with another. */
    public record WindowId(String sensorId, long start) implements Comparable<WindowId> {
        @Override
        public int compareTo(WindowId other) {
            int bySensor = sensorId.compareTo(other.sensorId);
            return bySensor != 0 ? bySensor : Long.compare(start, other.start);
        }
    }
}
