package io.lowwater.dwd.audit;

import io.lowwater.core.Pause;
import java.time.Duration;
import java.util.function.LongConsumer;

/** Bounds the load that a scan puts on the source, by a pause after each page. */
final class Pace {
    /** A scan that has time to spare works for a tenth of it. */
    private static final int LONGEST_PAUSE_IN_PAGES = 9;

    private final long nanosPerRow;
    private final LongConsumer progress;
    private long rows;
    private long pageBegan = System.nanoTime();

    /** The consumer is told the number of rows so far. */
    Pace(Duration spread, long expectedRows, LongConsumer progress) {
        nanosPerRow = spread.toNanos() / Math.max(1, expectedRows);
        this.progress = progress;
    }

    /** A pause would prolong a scan's snapshot, so only one that holds none may pause. It then works for at most half of the time, even if that makes it late. */
    void afterPage(int size, boolean mayPause) {
        rows += size;
        progress.accept(rows);
        long work = System.nanoTime() - pageBegan;
        if (nanosPerRow > 0 && mayPause) {
            Pause.of(Duration.ofNanos(Math.max(
                    work, Math.min(LONGEST_PAUSE_IN_PAGES * work, (long) ((double) nanosPerRow * size) - work))));
        }
        pageBegan = System.nanoTime();
    }
}
