package io.lowwater.cli.support;

import io.lowwater.core.Limits;

/** A stretch of event time, in epoch milliseconds, without its end. */
public record Range(long from, long to) {
    /** Wide enough for the start of any window, and still a time that PostgreSQL holds. */
    public static final Range ALL = new Range(3 * Limits.EARLIEST_TIME, 2 * Limits.LATEST_TIME);

    public Range startingAt(long time) {
        return new Range(Math.min(Math.max(from, time), to), to);
    }
}
