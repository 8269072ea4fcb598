package io.lowwater.sensors.store;

import io.lowwater.sensors.window.Figures;
import io.lowwater.sensors.window.WindowShare;
import io.lowwater.sensors.window.WindowShare.WindowId;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What is written to one row of {@code window_rows}.
 *
 * @param parts its shares one by one, or null unless it has several
 */
record WindowRow(WindowId id, Figures totals, byte @Nullable [] parts) {
    static WindowRow of(WindowShare only) {
        return new WindowRow(only.id(), only.figures(), null);
    }

    /** The rows with these shares, in the order in which rows are locked. */
    static List<WindowRow> of(Map<WindowId, Shares> windows) {
        return new TreeMap<>(windows)
                .entrySet().stream()
                        .map(window -> window.getValue().asRow(window.getKey()))
                        .toList();
    }
}
