package io.lowwater.sensors.store;

import io.lowwater.sensors.window.MeasureFigures;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A sensor's non-empty window as PostgreSQL has it. Times are epoch milliseconds.
 *
 * @param measures the figures of each measure that it has values of
 */
public record StoredWindow(long start, long end, long updatedAt, List<MeasureFigures> measures) {
    /** The measure's figures, or null if the window has no value of it. */
    public @Nullable MeasureFigures find(String measure) {
        for (MeasureFigures figures : measures) {
            if (figures.measure.equals(measure)) {
                return figures;
            }
        }
        return null;
    }
}
