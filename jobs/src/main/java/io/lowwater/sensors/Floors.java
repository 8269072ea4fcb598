package io.lowwater.sensors;

import io.lowwater.config.WindowShape;
import io.lowwater.result.TaskWatermark;
import java.io.Serializable;

/**
 * The latest windows that count as expired from the start.
 *
 * @param always the last pruned window
 * @param withoutState the last window that may hold readings from before the start. A job without state lacks their
 *     figures, and its partial must not replace a whole one.
 */
record Floors(long always, long withoutState) implements Serializable {

    /** Either time may be {@link TaskWatermark#NONE}. */
    static Floors of(WindowShape shape, long horizon, long newestTime) {
        long pruned = shape.last(horizon) - 1;
        return new Floors(pruned, Math.max(pruned, shape.last(newestTime)));
    }
}
