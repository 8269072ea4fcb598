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

    /** The latest window that has been written. */
    long writtenThrough = Long.MIN_VALUE;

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
        boolean overlapping = shape.slide() < shape.size();
        SlidingSum sliding = overlapping ? new SlidingSum(panes) : null;
        long[] earliest = overlapping ? earliestUnwritten() : null;
        long window = Math.max(from, expiredThrough + 1);
        for (int i = 0; i < panes.size() && panes.get(i).firstWindow <= through; i++) {
            Pane pane = panes.get(i);
            long last = Math.min(pane.lastWindow, through);
            long next = Math.max(window, earliest == null ? pane.unwrittenFrom : earliest[i]);
            for (; next <= last; next++) {
                Figures figures = sliding == null ? pane : sliding.of(next);
                WindowKey key = new WindowKey(sensorId, shape.start(next));
                out.accept(new WindowPartial(key, figures.toPartial(source), next > writtenThrough));
                writtenThrough = Math.max(writtenThrough, next);
            }
            window = Math.max(window, last + 1);
            // Windows before the range stay unwritten, and so the pane keeps its mark.
            if (Math.max(pane.unwrittenFrom, expiredThrough + 1) >= from) {
                pane.unwrittenFrom = Math.max(pane.unwrittenFrom, last + 1);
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

    /** For each pane, the earliest window that it or a later one has left unwritten. */
    private long[] earliestUnwritten() {
        long[] earliest = new long[panes.size()];
        long window = Long.MAX_VALUE;
        for (int i = earliest.length - 1; i >= 0; i--) {
            window = Math.min(window, panes.get(i).unwrittenFrom);
            earliest[i] = window;
        }
        return earliest;
    }
}
