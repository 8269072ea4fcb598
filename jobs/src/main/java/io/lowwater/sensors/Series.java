package io.lowwater.sensors;

import io.lowwater.config.WindowShape;
import io.lowwater.result.WindowKey;
import io.lowwater.result.WindowPartial;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One sensor's unexpired panes from one partition, in order of time. */
final class Series {
    final String sensorId;
    final long source;
    final List<Pane> panes = new ArrayList<>(4);

    /** The same sensor's series from another partition. */
    @Nullable
    Series next;

    /** Windows up to this one are written for the last time. It never moves back. */
    long expiredThrough;

    /** Whether a closed window has changed since it was written. */
    boolean corrected;

    Series(String sensorId, long source, long expiredThrough) {
        this.sensorId = sensorId;
        this.source = source;
        this.expiredThrough = expiredThrough;
    }

    /** The pane that holds the time; a new one unless all its windows have expired, and then null. */
    @Nullable
    Pane pane(WindowShape shape, long time) {
        int low = 0;
        int high = panes.size();
        // Most readings belong in the newest pane, or just after it.
        for (int at = high - 1; low < high; at = (low + high) >>> 1) {
            Pane pane = panes.get(at);
            if (time < pane.start) {
                high = at;
            } else if (time >= pane.end) {
                low = at + 1;
            } else {
                return pane;
            }
        }
        if (shape.last(time) <= expiredThrough) {
            return null;
        }
        Pane pane = new Pane(shape, time);
        panes.add(low, pane);
        return pane;
    }

    /** Writes the changed windows in the range, both ends included. */
    void write(WindowShape shape, long from, long through, Consumer<WindowPartial> out) {
        SlidingSum sliding = null;
        long window = Math.max(from, expiredThrough + 1);
        for (int i = 0; i < panes.size() && panes.get(i).firstWindow <= through; i++) {
            Pane pane = panes.get(i);
            long unwritten = Math.max(pane.unwrittenFrom, expiredThrough + 1);
            long last = Math.min(pane.lastWindow, through);
            if (unwritten > last) {
                continue;
            }
            for (window = Math.max(window, unwritten); window <= last; window++) {
                Figures figures = pane;
                if (shape.slide() < shape.size()) {
                    sliding = sliding == null ? new SlidingSum(panes) : sliding;
                    figures = sliding.of(window);
                }
                out.accept(new WindowPartial(new WindowKey(sensorId, shape.start(window)), figures.toPartial(source)));
            }
            if (unwritten >= from) {
                pane.unwrittenFrom = last + 1;
            }
        }
    }

    /** Writes the changed windows up to this one, and forgets them. */
    void expire(WindowShape shape, long through, Consumer<WindowPartial> out) {
        if (through <= expiredThrough) {
            return;
        }
        write(shape, Long.MIN_VALUE, through, out);
        expiredThrough = through;
        int gone = 0;
        while (gone < panes.size() && panes.get(gone).lastWindow <= through) {
            gone++;
        }
        if (gone > 0) {
            panes.subList(0, gone).clear();
        }
    }
}
