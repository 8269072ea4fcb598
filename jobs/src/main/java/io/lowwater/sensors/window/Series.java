package io.lowwater.sensors.window;

import io.lowwater.config.WindowShape;
import io.lowwater.sensors.window.WindowShare.WindowId;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One sensor's unexpired panes from one partition, in order of time. */
final class Series {
    final String sensorId;
    final long partitionId;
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

    /** Whether it has taken a reading since it was saved. */
    boolean unsaved;

    Series(String sensorId, long partitionId, long expiredThrough) {
        this.sensorId = sensorId;
        this.partitionId = partitionId;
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

    /** The earliest pane whose readings reach this position, or null. It suits only times that rise with the offsets. */
    @Nullable
    Pane firstCovering(long offset, int index) {
        int first = panes.size();
        while (first > 0 && panes.get(first - 1).covers(offset, index)) {
            first--;
        }
        return first == panes.size() ? null : panes.get(first);
    }

    /**
     * Emits, once each and in order, the windows from {@code from} through {@code through} that have changed since they
     * were last emitted.
     *
     * <p>A window has changed if any of its panes has. Say that windows span three panes, so that pane 5 lies in windows 3
     * to 5, and that a reading has just changed that pane alone, which set its {@code unwrittenFrom} to 3. The loop meets
     * windows 3 and 4 at earlier panes, which have not changed themselves. That is why it asks {@link #earliestUnwritten},
     * which looks at the later panes too. With {@code through} = 4 it emits windows 3 and 4, and moves pane 5's mark to 5
     * for the next call.
     */
    void emitChanged(WindowShape shape, long from, long through, Consumer<WindowShare> out) {
        boolean overlapping = shape.slide() < shape.size();
        SlidingSum sliding = overlapping ? new SlidingSum(panes) : null;
        long[] earliest = overlapping ? earliestUnwritten() : null;
        long firstUnvisited = Math.max(from, expiredThrough + 1);
        for (int i = 0; i < panes.size() && panes.get(i).firstWindow <= through; i++) {
            Pane pane = panes.get(i);
            long last = Math.min(pane.lastWindow, through);
            long firstChanged = earliest == null ? pane.unwrittenFrom : earliest[i];
            for (long window = Math.max(firstUnvisited, firstChanged); window <= last; window++) {
                Figures figures = sliding == null ? pane : sliding.of(window);
                WindowId id = new WindowId(sensorId, shape.start(window));
                out.accept(new WindowShare(id, figures.copyAs(partitionId), window > writtenThrough));
                writtenThrough = Math.max(writtenThrough, window);
            }
            firstUnvisited = Math.max(firstUnvisited, last + 1);
            // A changed window before the range is still to come, so the pane's mark must not pass it.
            if (Math.max(pane.unwrittenFrom, expiredThrough + 1) >= from) {
                pane.unwrittenFrom = Math.max(pane.unwrittenFrom, last + 1);
            }
        }
    }

    /** Emits the changed windows up to this one, and forgets them. */
    void expire(WindowShape shape, long through, Consumer<WindowShare> out) {
        if (through <= expiredThrough) {
            return;
        }
        emitChanged(shape, Long.MIN_VALUE, through, out);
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
