package io.lowwater.cli.show;

import java.time.ZoneId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One measure of one sensor over time, ready to be drawn. Times are epoch milliseconds.
 *
 * @param unit what each band is: {@code window}, or a period of the rollups
 * @param bands in order of time; there is at least one
 */
record Picture(String sensorId, String measure, String unit, ZoneId zone, List<Band> bands, List<Mark> alerts) {
    /** A window's or a period's figures. {@code late} counts its readings that came after it had expired. */
    record Band(
            long start,
            long end,
            double min,
            long minAt,
            double max,
            double mean,
            long readings,
            long late,
            String status) {}

    /** An alert. A silence has no extreme, and while it is ongoing, no end. */
    record Mark(
            String rule,
            long start,
            @Nullable Long end,
            boolean ongoing,
            @Nullable Double extreme) {
        boolean overlaps(long from, long to) {
            return start < to && (end == null || end > from);
        }
    }

    long start() {
        return bands.get(0).start();
    }

    long end() {
        return bands.get(bands.size() - 1).end();
    }

    double lowest() {
        return bands.stream().mapToDouble(Band::min).min().orElseThrow();
    }

    double highest() {
        return bands.stream().mapToDouble(Band::max).max().orElseThrow();
    }

    String title() {
        return sensorId + ": " + measure + " from minimum to maximum, by " + unit;
    }
}
