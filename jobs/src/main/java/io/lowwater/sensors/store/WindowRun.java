package io.lowwater.sensors.store;

import io.lowwater.config.WindowShape;
import io.lowwater.sensors.kept.KeptReading;
import io.lowwater.sensors.reading.Stretch;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** Consecutive windows of one sensor, by their numbers, from {@code first} through {@code last}. */
record WindowRun(String sensorId, long first, long last) {
    private static final int WINDOWS_AT_ONCE = 5000;

    /** The windows that hold one sensor's readings, which are in order of time. The runs may overlap. */
    static List<WindowRun> holding(WindowShape shape, List<KeptReading> readings) {
        List<WindowRun> runs = new ArrayList<>();
        long nextWindowStart = Long.MIN_VALUE;
        for (KeptReading kept : readings) {
            if (kept.ts() >= nextWindowStart) {
                long last = shape.last(kept.ts());
                runs.add(new WindowRun(kept.reading().sensorId(), shape.first(kept.ts()), last));
                nextWindowStart = shape.start(last + 1);
            }
        }
        return runs;
    }

    /** The time that the windows cover. */
    Stretch stretch(WindowShape shape) {
        return new Stretch(sensorId, shape.start(first), shape.end(last));
    }

    /** Joins the runs that overlap or touch, and sorts them in the order in which rows are locked. */
    static List<WindowRun> merged(Stream<WindowRun> runs) {
        // Most runs that join come one after the other, and then need not be sorted.
        return joinNeighbours(joinNeighbours(runs).stream()
                .sorted(Comparator.comparing(WindowRun::sensorId).thenComparingLong(WindowRun::first)));
    }

    private static List<WindowRun> joinNeighbours(Stream<WindowRun> runs) {
        List<WindowRun> joined = new ArrayList<>();
        runs.forEachOrdered(run -> {
            WindowRun before = joined.isEmpty() ? null : joined.get(joined.size() - 1);
            if (before != null
                    && before.sensorId.equals(run.sensorId)
                    && run.first <= before.last + 1
                    && before.first <= run.last + 1) {
                joined.set(
                        joined.size() - 1,
                        new WindowRun(
                                run.sensorId, Math.min(before.first, run.first), Math.max(before.last, run.last)));
            } else {
                joined.add(run);
            }
        });
        return joined;
    }

    /** The runs' windows that start at the time or later, in the order in which rows are locked, and in groups that fit in memory. */
    static List<List<WindowRun>> inGroups(WindowShape shape, Stream<WindowRun> runs, long earliestStart) {
        List<List<WindowRun>> groups = new ArrayList<>();
        long windowsInGroup = WINDOWS_AT_ONCE;
        long earliest = shape.last(earliestStart - 1) + 1;
        for (WindowRun run : merged(runs)) {
            for (long first = Math.max(run.first, earliest); first <= run.last; first += WINDOWS_AT_ONCE) {
                if (windowsInGroup >= WINDOWS_AT_ONCE) {
                    groups.add(new ArrayList<>());
                    windowsInGroup = 0;
                }
                WindowRun piece = new WindowRun(run.sensorId, first, Math.min(run.last, first + WINDOWS_AT_ONCE - 1));
                groups.get(groups.size() - 1).add(piece);
                windowsInGroup += piece.last - first + shape.size() / shape.slide();
            }
        }
        return groups;
    }
}
