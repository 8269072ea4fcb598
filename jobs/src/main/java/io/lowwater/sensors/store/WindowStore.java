package io.lowwater.sensors.store;

import io.lowwater.config.SensorSettings;
import io.lowwater.config.WindowShape;
import io.lowwater.flink.HeapShare;
import io.lowwater.postgres.Catalog;
import io.lowwater.postgres.CopyFirst;
import io.lowwater.postgres.Store;
import io.lowwater.progress.Watermarks;
import io.lowwater.sensors.kept.KeptReading;
import io.lowwater.sensors.window.Figures;
import io.lowwater.sensors.window.WindowOperator;
import io.lowwater.sensors.window.WindowShare;
import io.lowwater.sensors.window.WindowShare.WindowId;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Stores the sensors job's shares of windows. Each replaces an older share of its partition. The late readings beyond its last offset are then added to it again. */
public final class WindowStore implements Store<WindowOperator.Update> {
    private static final long serialVersionUID = 1;

    /** The memory that a window of one measure takes while it is written. A batch's weight is counted in such windows. */
    private static final int WINDOW_BYTES = 1200;

    /** So many kept values take as much memory. */
    private static final int VALUES_PER_WINDOW = 5;

    private static final int LARGEST_BATCH = 250_000;

    private final SensorSettings sensors;
    private final WindowShape shape;
    private final CopyFirst copyFirst = new CopyFirst();
    private transient @Nullable HeapShare heap;

    public WindowStore(SensorSettings sensors) {
        this.sensors = sensors;
        shape = sensors.window();
    }

    @Override
    public Map<String, String> pinned() {
        return sensors.pinnedWithKeeping();
    }

    @Override
    public int weight(WindowOperator.Update update) {
        int measures = Math.max(1, sensors.devices().measures().size());
        int keptValues =
                Stream.of(update.readings()).mapToInt(KeptReading::weight).sum();
        return 1 + update.windows().length * (1 + measures / 4) + keptValues / VALUES_PER_WINDOW;
    }

    /**
     * Repeats are looked for among the stored readings from a batch's earliest time on, so a few delayed readings make each batch read a long
     * stretch back. In a backlog, a large batch shares that cost among more readings.
     */
    @Override
    public int capacity() {
        if (!sensors.devices().dropsDuplicates()) {
            return DEFAULT_CAPACITY;
        }
        if (heap == null) {
            heap = HeapShare.ofKeptReadings();
        }
        return Math.max(DEFAULT_CAPACITY, Math.min(heap.count(WINDOW_BYTES), LARGEST_BATCH));
    }

    @Override
    public void close() {
        if (heap != null) {
            heap.close();
            heap = null;
        }
    }

    @Override
    public void write(Connection connection, List<WindowOperator.Update> batch) throws SQLException {
        if (sensors.devices().keepsReadings()) {
            // Kept readings go first, so that a window with a repeat is recounted before a share could show the repeat.
            ReadingKeeper.keep(
                    connection,
                    sensors,
                    batch.stream()
                            .flatMap(update -> Stream.of(update.readings()))
                            .toList());
            connection.commit();
        }
        WindowRows rows = new WindowRows(connection, shape);
        List<WindowShare> windows = newest(batch);
        holdHorizon(connection, windows);
        List<WindowShare> newRows =
                windows.stream().filter(WindowShare::likelyNew).toList();
        if (copyFirst.attempt(connection, newRows.size(), () -> rows.copy(newRows))) {
            // Commit first: two sorted runs of locks in one transaction could deadlock with another writer.
            connection.commit();
            windows.removeIf(WindowShare::likelyNew);
            holdHorizon(connection, windows);
        }
        if (rows.upsert(onePerWindow(windows)) < windows.size()) {
            rows.changeLocked(
                    windows.stream().map(WindowShare::id).distinct().toList(),
                    stored -> merge(connection, windows, stored));
        }
        Watermarks.advance(
                connection, Watermarks.SENSORS, batch.get(batch.size() - 1).watermark());
    }

    /** Keeps {@code prune} waiting until the commit, and leaves out the windows that it has removed. */
    private static void holdHorizon(Connection connection, List<WindowShare> windows) throws SQLException {
        long earliest = Catalog.holdHorizons(connection).windows();
        windows.removeIf(window -> window.id().start() < earliest);
    }

    /** The last share for each window and partition, in lock order. At most one share of a window stays marked as likely new. */
    private static List<WindowShare> newest(List<WindowOperator.Update> batch) {
        List<WindowShare> all = new ArrayList<>();
        batch.forEach(update -> Collections.addAll(all, update.windows()));
        all.sort(WindowShare.BY_WINDOW_AND_PARTITION);
        List<WindowShare> newest = new ArrayList<>(all.size());
        for (WindowShare window : all) {
            WindowShare before = newest.isEmpty() ? null : newest.get(newest.size() - 1);
            if (before == null || !before.id().equals(window.id())) {
                newest.add(window);
            } else if (before.figures().partitionId == window.figures().partitionId) {
                newest.set(newest.size() - 1, new WindowShare(window.id(), window.figures(), before.likelyNew()));
            } else {
                newest.add(new WindowShare(window.id(), window.figures(), false));
            }
        }
        return newest;
    }

    /** The first share of each window, from a sorted list, since one statement may touch a row only once. */
    private static List<WindowShare> onePerWindow(List<WindowShare> sorted) {
        List<WindowShare> firsts = new ArrayList<>(sorted.size());
        for (WindowShare window : sorted) {
            if (firsts.isEmpty() || !firsts.get(firsts.size() - 1).id().equals(window.id())) {
                firsts.add(window);
            }
        }
        return firsts;
    }

    /** Puts each share into its locked row. Where it replaces one with late readings, those beyond it are added again. */
    private Map<WindowId, Shares> merge(Connection connection, List<WindowShare> windows, Map<WindowId, Shares> stored)
            throws SQLException {
        Map<WindowId, Shares> changed = new HashMap<>();
        Map<WindowId, Set<Long>> addAgain = new HashMap<>();
        for (WindowShare window : windows) {
            long partitionId = window.figures().partitionId;
            Shares shares = stored.get(window.id());
            if (shares == null) {
                // The row is recounted.
                continue;
            }
            Figures old = shares.of(partitionId);
            if (old == null || window.figures().supersedes(old)) {
                shares.put(window.figures());
                changed.put(window.id(), shares);
                if (old != null && old.reconciled() > 0) {
                    addAgain.computeIfAbsent(window.id(), id -> new HashSet<>()).add(partitionId);
                }
            }
        }
        LateReadingStore.read(connection, shape, addAgain.keySet(), (id, reading) -> {
            if (addAgain.getOrDefault(id, Set.of()).contains(reading.position().partitionId())) {
                Objects.requireNonNull(changed.get(id)).addIfUncovered(reading);
            }
        });
        return changed;
    }
}
