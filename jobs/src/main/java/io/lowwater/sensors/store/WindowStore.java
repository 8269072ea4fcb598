package io.lowwater.sensors.store;

import io.lowwater.config.SensorSettings;
import io.lowwater.config.WindowShape;
import io.lowwater.postgres.Catalog;
import io.lowwater.postgres.CopyFirst;
import io.lowwater.postgres.Store;
import io.lowwater.progress.Watermarks;
import io.lowwater.sensors.decode.PackedReadings;
import io.lowwater.sensors.kept.KeptReading;
import io.lowwater.sensors.window.Figures;
import io.lowwater.sensors.window.ReadingsToKeep;
import io.lowwater.sensors.window.WindowOperator;
import io.lowwater.sensors.window.WindowShare;
import io.lowwater.sensors.window.WindowShare.WindowId;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Stores the sensors job's shares of windows. Each replaces an older share of its partition. The late readings beyond its last offset are then added to it again. */
public final class WindowStore implements Store<WindowOperator.Update> {
    private static final long serialVersionUID = 1;

    // Writing takes several times the memory of waiting, so a batch is written in transactions of about this size.
    private static final int KEPT_BYTES_AT_ONCE = 1 << 20;
    private static final int WINDOWS_AT_ONCE = 10_000;

    private final SensorSettings sensors;
    private final WindowShape shape;
    private final CopyFirst copyFirst = new CopyFirst();
    private transient @Nullable BatchCapacity capacity;
    private transient @Nullable KnownSensors knownSensors;
    private transient PackedReadings.@Nullable Unpacker unpacker;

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
        int keptBytes =
                Stream.of(update.readings()).mapToInt(ReadingsToKeep::bytes).sum();
        return 1 + update.windows().length * (2 + measures) / 3 + keptBytes / BatchCapacity.WEIGHT_BYTES;
    }

    /** Keeping a sensor's readings costs much the same for one as for dozens, so a backlog gathers as many as it can. */
    @Override
    public boolean canWait(WindowOperator.Update update) {
        return update.urgency() == WindowOperator.Urgency.NONE
                && sensors.devices().keepsReadings();
    }

    @Override
    public int capacity() {
        if (!sensors.devices().keepsReadings()) {
            return DEFAULT_CAPACITY;
        }
        if (capacity == null) {
            capacity = new BatchCapacity();
        }
        return capacity.weight();
    }

    @Override
    public void close() {
        if (capacity != null) {
            capacity.close();
            capacity = null;
        }
        if (knownSensors != null) {
            knownSensors.close();
            knownSensors = null;
        }
    }

    @Override
    public void write(Connection connection, List<WindowOperator.Update> batch) throws SQLException {
        long started = System.nanoTime();
        if (sensors.devices().keepsReadings()) {
            // Kept readings go first, so that a window with a repeat is recounted before a share could show the repeat.
            keep(connection, batch);
        }
        List<WindowShare> windows = newest(batch);
        int from = 0;
        for (int to = WINDOWS_AT_ONCE; to < windows.size(); to += WINDOWS_AT_ONCE) {
            writeWindows(connection, new ArrayList<>(windows.subList(from, to)));
            connection.commit();
            from = to;
        }
        writeWindows(connection, new ArrayList<>(windows.subList(from, windows.size())));
        Watermarks.advance(
                connection, Watermarks.SENSORS, batch.get(batch.size() - 1).watermark());
        if (capacity != null) {
            capacity.noteWritten(
                    batch.stream().mapToLong(this::weight).sum(),
                    Duration.ofNanos(System.nanoTime() - started),
                    batch.stream().anyMatch(update -> update.urgency() == WindowOperator.Urgency.LIVE));
        }
    }

    /** Keeps the readings shard by shard, so that those of one sensor come together, and commits. */
    private void keep(Connection connection, List<WindowOperator.Update> batch) throws SQLException {
        String[] measures = sensors.measureNames().toArray(String[]::new);
        if (unpacker == null) {
            unpacker = new PackedReadings.Unpacker(measures.length);
        }
        List<ReadingsToKeep> all = batch.stream()
                .flatMap(update -> Stream.of(update.readings()))
                .sorted(Comparator.comparingInt(ReadingsToKeep::shard))
                .toList();
        int next = 0;
        do {
            List<KeptReading> some = new ArrayList<>();
            int bytes = 0;
            while (next < all.size()
                    && (bytes < KEPT_BYTES_AT_ONCE
                            || (bytes < 4 * KEPT_BYTES_AT_ONCE
                                    && all.get(next).shard()
                                            == all.get(next - 1).shard()))) {
                bytes += all.get(next).bytes();
                all.get(next++).unpackInto(some, unpacker, measures);
            }
            ReadingKeeper.keep(connection, sensors, some);
            connection.commit();
        } while (next < all.size());
    }

    /** Takes shares in the order of locking. */
    private void writeWindows(Connection connection, List<WindowShare> windows) throws SQLException {
        WindowRows rows = new WindowRows(connection, shape);
        holdHorizon(connection, windows);
        List<WindowShare> newRows =
                windows.stream().filter(WindowShare::likelyNew).toList();
        if (copyFirst.attempt(connection, newRows.size(), () -> copy(connection, rows, newRows))) {
            // Commit first: two sorted runs of locks in one transaction could deadlock with another writer.
            connection.commit();
            windows.removeIf(WindowShare::likelyNew);
            holdHorizon(connection, windows);
        }
        List<WindowShare> firsts = onePerWindow(windows);
        Set<WindowId> written = rows.upsert(firsts);
        if (written.size() < windows.size()) {
            Set<WindowShare> done = Collections.newSetFromMap(new IdentityHashMap<>());
            firsts.stream().filter(window -> written.contains(window.id())).forEach(done::add);
            windows.removeIf(done::contains);
            rows.changeLocked(
                    windows.stream().map(WindowShare::id).distinct().toList(),
                    stored -> merge(connection, windows, stored));
        }
    }

    private void copy(Connection connection, WindowRows rows, List<WindowShare> newRows) throws SQLException {
        if (knownSensors == null) {
            knownSensors = new KnownSensors();
        }
        knownSensors.skipTriggerIfKnown(connection, newRows);
        rows.copy(newRows);
        knownSensors.learn(connection, newRows);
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
