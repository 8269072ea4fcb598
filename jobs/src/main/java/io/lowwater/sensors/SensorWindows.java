package io.lowwater.sensors;

import io.lowwater.config.SensorSettings;
import io.lowwater.config.WindowShape;
import io.lowwater.ingest.LateReading;
import io.lowwater.ingest.Position;
import io.lowwater.ingest.Reading;
import io.lowwater.result.Partial;
import io.lowwater.result.TaskWatermark;
import io.lowwater.result.WindowPartial;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The windows of any number of sensors. It has no timers: when the watermark passes a window's end, it visits each
 * sensor once.
 *
 * <p>For one sensor, window and partition, the readings that it folds are a prefix in offset order, because a window
 * that has expired stays expired. The stored rows rest on that.
 */
public final class SensorWindows {
    /** Panes that a series may have beyond those that its own partition's watermark would keep. */
    private static final int SPARE_PANES = 64;

    private final WindowShape shape;
    private final long lateness;
    private final Consumer<WindowPartial> results;
    private final Consumer<LateReading> late;
    private final Map<String, Series> sensors = new HashMap<>();
    private final List<Series> corrected = new ArrayList<>();
    private long watermark = TaskWatermark.NONE;
    private long maxPanes;
    private long closedThrough;
    private long expiredThrough;

    public SensorWindows(SensorSettings settings, Consumer<WindowPartial> results, Consumer<LateReading> late) {
        this.results = results;
        this.late = late;
        shape = settings.window();
        lateness = settings.allowedLateness().toMillis();
        long span = shape.size() + lateness + settings.watermarkDelay().toMillis();
        maxPanes = (span / shape.slide() + 2) * (shape.size() % shape.slide() == 0 ? 1 : 2) + SPARE_PANES;
        closedThrough = shape.closedBy(watermark);
        expiredThrough = closedThrough;
    }

    /** Lets nothing but the watermark expire a window, however many pile up. */
    public SensorWindows withoutEarlyExpiry() {
        maxPanes = Long.MAX_VALUE;
        return this;
    }

    public long watermark() {
        return watermark;
    }

    /** Folds the reading into its unexpired windows, and reports it as late if it has an expired one. */
    public void add(Reading reading) {
        Position position = reading.position();
        add(
                reading.sensorId(),
                reading.ts(),
                reading.temperature(),
                position.generation(),
                position.partition(),
                position.offset(),
                position.index());
    }

    /** The same, without an object for a reading that is on time. */
    void add(String sensorId, long time, double value, int generation, int partition, long offset, int index) {
        Series series = series(sensorId, Partial.source(generation, partition));
        Pane pane = series.pane(shape, time);
        if (pane == null || pane.firstWindow <= series.expiredThrough) {
            Reading reading = new Reading(sensorId, time, value, new Position(generation, partition, offset, index));
            long needed = watermark + 2 - shape.end(shape.first(time));
            late.accept(new LateReading(reading, needed > lateness ? needed : -1));
        }
        if (pane == null) {
            return;
        }
        pane.add(time, value, offset, index);
        pane.unwrittenFrom = pane.firstWindow;
        if (pane.firstWindow <= closedThrough && !series.corrected) {
            series.corrected = true;
            corrected.add(series);
        }
        // One partition can run far ahead of the watermark in a backlog. Its oldest windows then expire early.
        if (series.panes.size() > maxPanes) {
            series.expire(shape, series.panes.get(SPARE_PANES / 2).lastWindow, results);
        }
    }

    /** Writes the windows that the watermark closes, and drops those that it expires. */
    public void advance(long newWatermark) {
        watermark = Math.max(watermark, newWatermark);
        sweep(shape.closedBy(watermark), shape.closedBy(watermark - lateness));
    }

    /** The same, but a window that closes is not written until it expires, or until the next {@link #advance}. */
    public void hurry(long newWatermark) {
        watermark = Math.max(watermark, newWatermark);
        expireThrough(shape.closedBy(watermark - lateness));
    }

    /** Leaves every window up to this one to the reconciler, whatever the watermark. */
    public void expireThrough(long window) {
        sweep(closedThrough, window);
    }

    /** Writes the closed windows that have changed. */
    public void writeCorrections() {
        for (Series series : corrected) {
            series.corrected = false;
            series.write(shape, Long.MIN_VALUE, closedThrough, results);
        }
        corrected.clear();
    }

    /** Writes every window that has changed, open ones included. */
    public void writeAll() {
        forEach(series -> series.write(shape, Long.MIN_VALUE, Long.MAX_VALUE, results));
        writeCorrections();
    }

    /** The number of panes held. */
    public long panes() {
        long[] panes = {0};
        forEach(series -> panes[0] += series.panes.size());
        return panes[0];
    }

    /** Saves the state. Everything must have been written. */
    void save(DataOutput out) throws IOException {
        out.writeLong(watermark);
        out.writeLong(expiredThrough);
        for (Series first : sensors.values()) {
            for (Series series = first; series != null; series = series.next) {
                out.writeBoolean(true);
                out.writeUTF(series.sensorId);
                out.writeLong(series.source);
                out.writeLong(series.expiredThrough);
                out.writeInt(series.panes.size());
                for (Pane pane : series.panes) {
                    pane.write(out);
                }
            }
        }
        out.writeBoolean(false);
    }

    /** Whether the saved state holds any sensor's windows. */
    static boolean holdsAny(DataInput in) throws IOException {
        in.readLong();
        in.readLong();
        return in.readBoolean();
    }

    void restore(DataInput in) throws IOException {
        watermark = in.readLong();
        expiredThrough = in.readLong();
        closedThrough = shape.closedBy(watermark);
        while (in.readBoolean()) {
            Series series = series(in.readUTF(), in.readLong());
            series.expiredThrough = in.readLong();
            for (int panes = in.readInt(); panes > 0; panes--) {
                Pane pane = Pane.read(shape, in);
                series.panes.add(pane);
                series.writtenThrough = pane.lastWindow;
            }
        }
    }

    private Series series(String sensorId, long source) {
        Series first = sensors.get(sensorId);
        for (Series series = first; series != null; series = series.next) {
            if (series.source == source) {
                return series;
            }
        }
        Series series = new Series(sensorId, source, expiredThrough);
        series.next = first;
        sensors.put(sensorId, series);
        return series;
    }

    private void sweep(long closed, long expired) {
        if (closed <= closedThrough && expired <= expiredThrough) {
            return;
        }
        long firstClosing = closedThrough + 1;
        closedThrough = closed;
        expiredThrough = Math.max(expiredThrough, expired);
        sensors.entrySet().removeIf(sensor -> {
            Series kept = sweep(sensor.getValue(), firstClosing);
            if (kept != null) {
                sensor.setValue(kept);
            }
            return kept == null;
        });
    }

    /** Returns what is left of one sensor's chain of series. */
    private @Nullable Series sweep(Series first, long firstClosing) {
        Series kept = null;
        Series series = first;
        while (series != null) {
            Series next = series.next;
            series.expire(shape, expiredThrough, results);
            series.write(shape, firstClosing, closedThrough, results);
            if (!series.panes.isEmpty() || series.expiredThrough > expiredThrough) {
                series.next = kept;
                kept = series;
            }
            series = next;
        }
        return kept;
    }

    private void forEach(Consumer<Series> action) {
        for (Series first : sensors.values()) {
            for (Series series = first; series != null; series = series.next) {
                action.accept(series);
            }
        }
    }
}
