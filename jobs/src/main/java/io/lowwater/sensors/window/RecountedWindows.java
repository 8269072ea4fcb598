package io.lowwater.sensors.window;

import io.lowwater.config.WindowShape;
import io.lowwater.sensors.kept.KeptReading;
import java.util.Objects;
import java.util.function.Consumer;

/** Sums kept readings into one sensor's consecutive windows, with the panes that the sensors job uses. */
public final class RecountedWindows {
    private final WindowShape shape;
    private final Series series;
    private final long first;
    private final long last;

    /** Takes the numbers of the first and the last window. */
    public RecountedWindows(WindowShape shape, String sensorId, long first, long last) {
        this.shape = shape;
        this.first = first;
        this.last = last;
        series = new Series(sensorId, 0, first - 1);
    }

    public void add(KeptReading counted) {
        touch(counted.reading().ts()).foldKept(counted);
    }

    /** Notes a reading whose values are all withdrawn. Its windows are emitted, even if that leaves them empty. */
    public void addWithdrawn(long time) {
        touch(time);
    }

    /** Emits the windows that have a reading. */
    public void emit(Consumer<WindowShare> out) {
        series.emitChanged(shape, first, last, out);
    }

    private Pane touch(long time) {
        Pane pane = Objects.requireNonNull(series.pane(shape, time));
        pane.unwrittenFrom = pane.firstWindow;
        return pane;
    }
}
