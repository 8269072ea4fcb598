package io.lowwater.bench;

import io.lowwater.core.Pause;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Says when a workload's records are sent: all at once with their own times, or live, with their times moved to the present. */
final class Pace {
    static final Pace BACKLOG = new Pace(Data.START, 1, null);

    private final long start;
    private final double speed;
    private final @Nullable Duration length;

    private Pace(long start, double speed, @Nullable Duration length) {
        this.start = start;
        this.speed = speed;
        this.length = length;
    }

    /** Starts now, lets the workload's time run {@code speed} times as fast as the clock, and stops after the given length. */
    static Pace live(double speed, Duration length) {
        return new Pace(System.currentTimeMillis(), speed, length);
    }

    /** The event time that a record of this time in the workload gets. */
    long at(long time) {
        return start + (long) ((double) (time - Data.START) / speed);
    }

    /** Waits until a record of this time is due. Returns false if the run has ended by then. */
    boolean await(long time) {
        if (length == null) {
            return true;
        }
        long end = start + length.toMillis();
        long early = Math.min(at(time), end) - System.currentTimeMillis();
        if (early > 0) {
            Pause.of(Duration.ofMillis(early));
        }
        return at(time) < end;
    }
}
