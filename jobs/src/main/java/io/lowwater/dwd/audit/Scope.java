package io.lowwater.dwd.audit;

import io.lowwater.config.SourceUrl;
import io.lowwater.core.Limits;
import io.lowwater.dwd.rows.StreamLayout;
import io.lowwater.dwd.rows.Values;
import java.time.Duration;

/**
 * What one comparison with the source is to do.
 *
 * @param from the first event time to compare. A dimension's rows have none, and are always compared.
 * @param to the event time to stop before
 * @param spread the time over which to spread the reading of the source; zero for as fast as it goes
 */
public record Scope(SourceUrl url, Duration grace, long from, long to, Repair repair, Duration spread) {
    /** What may be changed. */
    public enum Repair {
        NONE,
        /** Mends nothing if that would remove a large share of some table. */
        CAUTIOUS,
        /** Also removes a large share of a table, as after a truncate, if this source was found equal before and all other tables still mostly are. */
        TRUSTING,
        ACCEPTING_LOSS
    }

    boolean isAllTime() {
        return from <= Limits.EARLIEST_TIME && to > Limits.LATEST_TIME;
    }

    boolean includes(StreamLayout layout, Values values) {
        return isAllTime()
                || layout.stream().isDimension()
                || (layout.time(values) >= from && layout.time(values) < to);
    }

    /** The same in SQL, on a stream's table. */
    String condition(StreamLayout layout) {
        return isAllTime() || layout.stream().isDimension()
                ? "true"
                : "to_millis(ts) >= " + from + " and to_millis(ts) < " + to;
    }
}
