package io.lowwater.sensors.alerts;

import org.jspecify.annotations.Nullable;

/**
 * A row of {@code sensor_alerts}. Times are epoch milliseconds.
 *
 * @param endedAt {@link Times#NONE} for a silence that is ongoing
 * @param extreme null for a silence
 * @param raised false for a spell that is too short to be an alert, which no relation or topic shows
 */
public record Alert(
        String sensorId,
        String rule,
        long startedAt,
        long endedAt,
        boolean ongoing,
        @Nullable Extreme extreme,
        boolean raised) {
    /** The value of a spell that lies furthest beyond the limit, and the start of a window that has it. */
    public record Extreme(String measure, double value, long windowStart) {}
}
