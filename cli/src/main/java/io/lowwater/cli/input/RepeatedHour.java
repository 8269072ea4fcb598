package io.lowwater.cli.input;

import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.HashMap;
import java.util.Map;

/**
 * Tells apart the two passes of the hour that repeats when clocks go back, by the order of a series' rows.
 *
 * <p>A series stays in the pass that it meets first until its times turn back by half the hour or more, or by just as much as
 * keeps its interval. After 02:00 and 02:30, the next 02:00 is in the second pass. After 02:10, a 02:09 is only out of order.
 */
final class RepeatedHour {
    /** Beyond this many series, their pasts are forgotten, and so memory stays bounded. */
    private static final int MOST_SERIES = 100_000;

    private final ZoneId zone;
    private final Map<String, Past> pasts = new HashMap<>();

    private record Past(long first, long last, long step, boolean inSecondPass) {}

    RepeatedHour(ZoneId zone) {
        this.zone = zone;
    }

    /** The length of the overlap if the time is the earlier of two with the same local time, or else 0. */
    long overlap(long time) {
        ZonedDateTime local = Instant.ofEpochMilli(time).atZone(zone);
        return local.withLaterOffsetAtOverlap().toInstant().toEpochMilli() - time;
    }

    /** Returns the series' next time: the given one or, in the repeated hour, the one that is later by the overlap. */
    long place(String series, long earlier, long overlap) {
        Past past = pasts.get(series);
        long time = earlier;
        boolean inSecondPass = false;
        if (past != null && overlap > 0) {
            // A file with its newest row first meets the later pass first.
            boolean newestFirst = past.last < past.first;
            long firstPass = newestFirst ? earlier + overlap : earlier;
            long back = newestFirst ? firstPass - past.last : past.last - firstPass;
            boolean keepsInterval = Math.abs(overlap - back - past.step) <= past.step / 20;
            inSecondPass =
                    (past.inSecondPass && back > -overlap) || 2 * back >= overlap || (back >= 0 && keepsInterval);
            time = !inSecondPass ? firstPass : newestFirst ? earlier : earlier + overlap;
        }
        if (past == null && pasts.size() >= MOST_SERIES) {
            pasts.clear();
        }
        pasts.put(
                series,
                past == null
                        ? new Past(time, time, 0, false)
                        : new Past(past.first, time, Math.abs(time - past.last), inSecondPass));
        return time;
    }
}
