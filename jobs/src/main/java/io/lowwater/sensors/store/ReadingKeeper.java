package io.lowwater.sensors.store;

import io.lowwater.config.SensorSettings;
import io.lowwater.config.WindowShape;
import io.lowwater.sensors.kept.KeptReading;
import io.lowwater.sensors.kept.KeptReadings;
import io.lowwater.sensors.kept.KeptSince;
import io.lowwater.sensors.kept.Withdrawal;
import io.lowwater.sensors.window.Figures;
import io.lowwater.sensors.window.WindowShare.WindowId;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.SortedMap;
import java.util.TreeSet;
import java.util.stream.LongStream;

/**
 * The sensors job's writer of kept readings. Every new value passes through it, late or not, so it is also what keeps {@linkplain Recount recounted}
 * rows up to date. A window is recounted once, at its first repeat or withdrawn value. Each new value is then added to its row, in the transaction
 * that keeps the value.
 */
final class ReadingKeeper {
    private final Connection connection;
    private final SensorSettings sensors;
    private final WindowShape shape;
    private final Recount recount;

    /** By sensor, the values that are new and count, in order of time. */
    private final Map<String, List<KeptReading>> counted = new HashMap<>();

    /** By sensor, the times of the values that are repeats or withdrawn. */
    private final Map<String, NavigableSet<Long>> uncounted = new HashMap<>();

    private ReadingKeeper(Connection connection, SensorSettings sensors) {
        this.connection = connection;
        this.sensors = sensors;
        shape = sensors.window();
        recount = new Recount(connection, sensors);
    }

    /** Keeps the readings, and does not commit. A reading behind the horizon is left to the reconciler to refuse. */
    static void keep(Connection connection, SensorSettings sensors, List<KeptReading> readings) throws SQLException {
        if (readings.isEmpty()) {
            KeptSince.establishIfAnyIsLacking(connection, sensors);
        } else {
            new ReadingKeeper(connection, sensors).keep(KeptReading.bySensor(readings));
        }
    }

    private void keep(SortedMap<String, List<KeptReading>> bySensor) throws SQLException {
        KeptReadings kept = new KeptReadings(connection);
        long horizon = kept.lock(bySensor.keySet().stream());
        long since = KeptSince.establish(connection, sensors);
        bySensor.values().forEach(own -> own.removeIf(one -> one.ts() < horizon));
        List<KeptReadings.Added> added = kept.add(bySensor, sensors.devices().dropsDuplicates());
        Map<String, List<Withdrawal>> withdrawals = Withdrawal.of(connection, bySensor.keySet().stream());
        List<WindowRun> touched = new ArrayList<>();
        for (KeptReadings.Added run : added) {
            noteWhatCounts(run, withdrawals);
            touched.addAll(WindowRun.holding(shape, run.stored()));
            touched.addAll(WindowRun.holding(shape, run.repeats()));
        }
        for (List<WindowRun> runs : WindowRun.inGroups(shape, touched.stream(), Math.max(since, horizon))) {
            update(runs);
        }
    }

    private void noteWhatCounts(KeptReadings.Added run, Map<String, List<Withdrawal>> withdrawals) {
        run.repeats().forEach(this::noteUncounted);
        List<KeptReading> own = counted.computeIfAbsent(run.sensorId(), id -> new ArrayList<>());
        if (!withdrawals.containsKey(run.sensorId())) {
            own.addAll(run.stored());
            return;
        }
        for (KeptReading stored : run.stored()) {
            KeptReading rest = Withdrawal.without(withdrawals, stored);
            if (stored.hasMoreThan(rest)) {
                noteUncounted(stored);
            }
            if (rest != null) {
                own.add(rest);
            }
        }
    }

    private void noteUncounted(KeptReading kept) {
        uncounted
                .computeIfAbsent(kept.reading().sensorId(), id -> new TreeSet<>())
                .add(kept.ts());
    }

    private void update(List<WindowRun> runs) throws SQLException {
        Map<WindowId, Figures> recounted = RecountedRows.load(connection, shape, runs);
        SortedMap<WindowId, Figures> changed = recount.figures(WindowRun.merged(runs.stream()
                .filter(run -> uncounted.containsKey(run.sensorId()))
                .flatMap(run -> LongStream.rangeClosed(run.first(), run.last())
                        .filter(window -> hasUncounted(run.sensorId(), window)
                                && !recounted.containsKey(new WindowId(run.sensorId(), shape.start(window))))
                        .mapToObj(window -> new WindowRun(run.sensorId(), window, window)))));
        recounted.forEach((id, figures) -> {
            List<KeptReading> own = counted.getOrDefault(id.sensorId(), List.of());
            List<KeptReading> inWindow =
                    own.subList(firstFrom(own, id.start()), firstFrom(own, id.start() + shape.size()));
            if (!inWindow.isEmpty()) {
                inWindow.forEach(figures::foldKept);
                changed.put(id, figures);
            }
        });
        new WindowRows(connection, shape).saveRecounted(changed);
    }

    /** The index of the first reading at or after the time, among readings in order of time. */
    private static int firstFrom(List<KeptReading> readings, long time) {
        int low = 0;
        int high = readings.size();
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (readings.get(middle).ts() < time) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    private boolean hasUncounted(String sensorId, long window) {
        return !uncounted
                .getOrDefault(sensorId, Collections.emptyNavigableSet())
                .subSet(shape.start(window), shape.end(window))
                .isEmpty();
    }
}
