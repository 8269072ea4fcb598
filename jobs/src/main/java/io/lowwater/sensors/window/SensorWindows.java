package io.lowwater.sensors.window;

import io.lowwater.config.SensorSettings;
import io.lowwater.config.WindowShape;
import io.lowwater.core.Position;
import io.lowwater.core.Times;
import io.lowwater.sensors.decode.LateReading;
import io.lowwater.sensors.reading.Reading;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The windows of any number of sensors. It has no timers: when the watermark passes a window's end, it visits each
 * sensor once.
 *
 * <p>For one sensor, window and partition, the readings that it folds are a prefix in offset order, because a window
 * that has expired stays expired. The stored rows rest on that.
 */
public final class SensorWindows {
    /** How many more panes a series may hold than it would if the watermark followed its own partition alone. */
    private static final int SPARE_PANES = 64;

    /** About the memory of a pane without its measures, and of a series without the characters of its id, each with its saved form. */
    private static final int PANE_BYTES = 100;

    private static final int SERIES_BYTES = 250;

    /** About what each measure adds to a pane. */
    private static final int MEASURE_BYTES = 160;

    private final WindowShape shape;
    private final String[] measures;
    private final int paneBytes;
    private final long lateness;
    private final boolean inProcessingTime;
    private final boolean dropsRepeats;
    private final Consumer<WindowShare> results;
    private final Consumer<LateReading> late;
    private final Map<String, Series> sensors = new HashMap<>();
    private final List<Series> corrected = new ArrayList<>();
    private final List<Series> unsaved = new ArrayList<>();
    private long watermark = Times.NONE;
    private long maxPanes;

    private long bytes;
    private long panes;
    private long closedThrough;
    private long expiredThrough;

    public SensorWindows(SensorSettings settings, Consumer<WindowShare> results, Consumer<LateReading> late) {
        this.results = results;
        this.late = late;
        shape = settings.window();
        // Figures find a measure by its name, and equal strings compare fastest if they are the same.
        measures = settings.measureNames().stream().map(String::intern).toArray(String[]::new);
        paneBytes = PANE_BYTES + measures.length * MEASURE_BYTES;
        lateness = settings.allowedLateness().toMillis();
        dropsRepeats = settings.devices().dropsDuplicates();
        inProcessingTime = settings.time() == SensorSettings.Time.PROCESSING;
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
        double[] values = Stream.of(measures).mapToDouble(reading::number).toArray();
        add(reading.sensorId(), reading.ts(), values, position.partitionId(), position.offset(), position.index());
    }

    /** Like {@link #add(Reading)}, but a reading that is on time never becomes an object. */
    Admission add(String sensorId, long time, double[] values, long partitionId, long offset, int index) {
        Series series = series(sensorId, partitionId);
        // In processing time, a reading that is read again has a new time, and would not find the pane that holds it.
        Pane holder = inProcessingTime ? series.firstCovering(offset, index) : null;
        Pane pane = holder != null ? holder : series.pane(shape, time);
        boolean isLate = holder == null && (pane == null || pane.firstWindow <= series.expiredThrough);
        if (isLate) {
            Reading reading = new Reading(
                    sensorId, time, Reading.present(measures, values), Position.in(partitionId, offset, index));
            long needed = latenessToKeep(shape.first(time));
            // A window that expired early would not have been kept by any allowed lateness, which -1 says.
            late.accept(new LateReading(reading, needed > lateness ? needed : -1));
        }
        if (pane == null) {
            return Admission.LATE;
        }
        if (pane.isEmpty()) {
            bytes += paneBytes;
            panes++;
        }
        if (!series.unsaved) {
            series.unsaved = true;
            unsaved.add(series);
        }
        // After PostgreSQL has lost commits, readings come again that the pane holds already. Its windows are only
        // written again.
        Admission admission = isLate ? Admission.LATE : Admission.ON_TIME;
        if (!pane.covers(offset, index)) {
            // The keeper of readings finds every repeat, but must then recount its window. The usual one is found here
            // for free.
            if (dropsRepeats && !isLate && pane.hasAsLatest(time, measures, values)) {
                admission = Admission.REPEAT;
            } else {
                pane.fold(time, measures, values);
            }
            pane.lastOffset = offset;
            pane.lastIndex = index;
        }
        pane.unwrittenFrom = pane.firstWindow;
        if (pane.firstWindow <= closedThrough && !series.corrected) {
            series.corrected = true;
            corrected.add(series);
        }
        // One partition can run far ahead of the watermark in a backlog. Its oldest windows then expire early.
        if (series.panes.size() > maxPanes) {
            count(series, -1);
            series.expire(shape, series.panes.get(SPARE_PANES / 2).lastWindow, results);
            count(series, 1);
        }
        return admission;
    }

    /** Writes the windows that the watermark closes, and drops those that it expires. */
    public void advance(long newWatermark) {
        watermark = Math.max(watermark, newWatermark);
        sweep(shape.closedBy(watermark), shape.closedBy(watermark - lateness));
    }

    /** Moves the watermark in a backlog. A window that closes is not written until it expires, or until the next {@link #advance}. */
    void expireWithoutFiring(long newWatermark) {
        watermark = Math.max(watermark, newWatermark);
        expireThrough(shape.closedBy(watermark - lateness));
    }

    /** Leaves every window up to this one to the reconciler, whatever the watermark. */
    void expireThrough(long window) {
        sweep(closedThrough, window);
    }

    /** Writes the closed windows that have changed. */
    public void writeCorrections() {
        for (Series series : corrected) {
            series.corrected = false;
            series.emitChanged(shape, Long.MIN_VALUE, closedThrough, results);
        }
        corrected.clear();
    }

    /** Writes every window that has changed, open ones included. This precedes each save, so only an unsaved series can have one. */
    public void writeAll() {
        unsaved.forEach(series -> series.emitChanged(shape, Long.MIN_VALUE, Long.MAX_VALUE, results));
        writeCorrections();
    }

    /** About the memory that the windows take. */
    long bytes() {
        return bytes;
    }

    /**
     * Frees about half the memory, or more, by expiring the oldest windows early. They are written as they are, and the
     * reconciler adds whatever still comes for them.
     */
    void expireOlderHalf() {
        LongStream.Builder windows = LongStream.builder();
        forEach(series -> {
            series.panes.forEach(pane -> windows.add(pane.lastWindow));
            if (series.panes.isEmpty()) {
                windows.add(series.expiredThrough);
            }
        });
        long[] sorted = windows.build().sorted().toArray();
        if (sorted.length == 0) {
            bytes = 0;
        } else {
            expireThrough(Math.max(expiredThrough + 1, sorted[(sorted.length - 1) / 2]));
        }
    }

    /** Adds the series' panes and memory to the totals, or with a sign of -1 takes them out. */
    private void count(Series series, int sign) {
        panes += (long) sign * series.panes.size();
        bytes += sign * (SERIES_BYTES + 4L * series.sensorId.length() + (long) paneBytes * series.panes.size());
    }

    /** The number of panes held. */
    long panes() {
        return panes;
    }

    /** About the part of the sensors that have taken a reading since the last save. */
    double changedPart() {
        return (double) unsaved.size() / Math.max(1, sensors.size());
    }

    void saveAll(DataOutput out) throws IOException {
        List<Series> all = new ArrayList<>(sensors.size());
        forEach(all::add);
        save(out, all);
    }

    /** Saves the series that have taken a reading since the last save. The saved {@link #expiredThrough} tells what has expired of the others. */
    void saveChanged(DataOutput out) throws IOException {
        save(out, unsaved);
    }

    private void save(DataOutput out, List<Series> some) throws IOException {
        out.writeLong(watermark);
        out.writeLong(expiredThrough);
        for (Series series : some) {
            out.writeBoolean(true);
            out.writeUTF(series.sensorId);
            out.writeLong(series.partitionId);
            out.writeLong(series.expiredThrough);
            out.writeInt(series.panes.size());
            for (Pane pane : series.panes) {
                FiguresCodec.savePane(out, pane);
            }
            series.unsaved = false;
        }
        out.writeBoolean(false);
        unsaved.clear();
    }

    /** Whether the saved state holds any sensor's windows. */
    static boolean holdsAny(DataInput in) throws IOException {
        in.readLong();
        in.readLong();
        return in.readBoolean();
    }

    /** Reads what {@link #saveAll} saved, and then what each later {@link #saveChanged} did. */
    void restore(List<DataInput> parts, boolean withOtherMeasures) throws IOException {
        for (DataInput in : parts) {
            watermark = in.readLong();
            expiredThrough = in.readLong();
            while (in.readBoolean()) {
                Series series = series(in.readUTF(), in.readLong());
                series.expiredThrough = in.readLong();
                series.panes.clear();
                for (int left = in.readInt(); left > 0; left--) {
                    Pane pane = Pane.of(shape, FiguresCodec.restorePane(in, withOtherMeasures));
                    series.panes.add(pane);
                    series.writtenThrough = pane.lastWindow;
                }
            }
        }
        closedThrough = shape.closedBy(watermark);
        sweepAll(closedThrough + 1);
    }

    /**
     * The least allowed lateness under which the window would not have expired yet. It expires once the watermark reaches
     * {@code end - 1 + lateness}, so the lateness must exceed {@code watermark - (end - 1)} by 1 ms.
     */
    private long latenessToKeep(long window) {
        return watermark - (shape.end(window) - 1) + 1;
    }

    private Series series(String sensorId, long partitionId) {
        Series first = sensors.get(sensorId);
        for (Series series = first; series != null; series = series.next) {
            if (series.partitionId == partitionId) {
                return series;
            }
        }
        Series series = new Series(sensorId, partitionId, expiredThrough);
        series.next = first;
        sensors.put(sensorId, series);
        count(series, 1);
        return series;
    }

    /** Writes the windows that have just closed, and drops those that have just expired, for every sensor. */
    private void sweep(long closed, long expired) {
        if (closed <= closedThrough && expired <= expiredThrough) {
            return;
        }
        long firstClosing = closedThrough + 1;
        closedThrough = closed;
        expiredThrough = Math.max(expiredThrough, expired);
        sweepAll(firstClosing);
    }

    private void sweepAll(long firstClosing) {
        bytes = 0;
        panes = 0;
        sensors.entrySet().removeIf(sensor -> {
            Series kept = sweep(sensor.getValue(), firstClosing);
            if (kept != null) {
                sensor.setValue(kept);
            }
            return kept == null;
        });
        unsaved.removeIf(this::isSpent);
    }

    /** Sweeps one sensor's series, one for each partition, and returns the first of those that must stay. */
    private @Nullable Series sweep(Series first, long firstClosing) {
        Series kept = null;
        Series series = first;
        while (series != null) {
            Series next = series.next;
            series.expire(shape, expiredThrough, results);
            series.emitChanged(shape, firstClosing, closedThrough, results);
            if (!isSpent(series)) {
                series.next = kept;
                kept = series;
                count(series, 1);
            }
            series = next;
        }
        return kept;
    }

    /** Whether the series knows nothing that a new one would not. */
    private boolean isSpent(Series series) {
        return series.panes.isEmpty() && series.expiredThrough <= expiredThrough;
    }

    private void forEach(Consumer<Series> action) {
        for (Series first : sensors.values()) {
            for (Series series = first; series != null; series = series.next) {
                action.accept(series);
            }
        }
    }
}
