package io.lowwater.sensors.window;

import io.lowwater.config.WindowShape;

/** The figures of a stretch of time whose readings all fall in the same windows. A slide is one pane, or two if the size is no multiple of it. */
final class Pane extends Figures {
    final long start;
    final long end;
    final long firstWindow;
    final long lastWindow;

    /** The earliest window that has not been written since the pane changed; {@code lastWindow + 1} if all have. */
    long unwrittenFrom;

    /** The pane that holds the time. */
    Pane(WindowShape shape, long time) {
        firstWindow = shape.first(time);
        lastWindow = shape.last(time);
        start = Math.max(shape.start(lastWindow), shape.end(firstWindow - 1));
        end = Math.min(shape.start(lastWindow + 1), shape.end(firstWindow));
        unwrittenFrom = lastWindow + 1;
    }

    /** The pane with these saved figures. Any of its readings' times, such as that of the minimum, tells which it is. */
    static Pane of(WindowShape shape, Figures saved) {
        Pane pane = new Pane(shape, saved.measures[0].minAt);
        pane.add(saved);
        return pane;
    }
}
