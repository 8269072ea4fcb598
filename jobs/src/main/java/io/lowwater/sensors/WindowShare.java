package io.lowwater.sensors;

import java.util.Comparator;

/**
 * One Kafka partition's share of one sensor's window.
 *
 * @param likelyNew whether the window's row most likely does not exist yet; only speed depends on it
 */
public record WindowShare(WindowKey key, Figures figures, boolean likelyNew) {
    static final Comparator<WindowShare> BY_KEY_AND_SOURCE = (one, other) -> {
        int byKey = one.key.compareTo(other.key);
        return byKey != 0 ? byKey : Long.compare(one.figures.source, other.figures.source);
    };

    /** A sensor's window. Every writer locks rows in this order, so none can deadlock with another. */
    public record WindowKey(String sensorId, long start) implements Comparable<WindowKey> {
        @Override
        public int compareTo(WindowKey other) {
            int bySensor = sensorId.compareTo(other.sensorId);
            return bySensor != 0 ? bySensor : Long.compare(start, other.start);
        }
    }

    WindowShare(WindowKey key, Figures figures) {
        this(key, figures, false);
    }
}
