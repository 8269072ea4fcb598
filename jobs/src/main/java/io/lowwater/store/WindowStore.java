package io.lowwater.store;

import io.lowwater.config.WindowShape;
import io.lowwater.result.Partial;
import io.lowwater.result.WindowKey;
import io.lowwater.result.WindowPartial;
import io.lowwater.result.WindowUpdate;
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

/** Stores the sensors job's partials. Each replaces an older one of its source, and the late readings it covers. */
public final class WindowStore implements Store<WindowUpdate> {
    private static final long serialVersionUID = 1;

    /** Settles the usual row, of one source and no late reading. It locks the others too. */
    private static final String UPSERT = WindowRows.INSERT + WindowRows.REPLACE + """
            where w.parts is null and w.source = excluded.source and w.reconciled_readings = 0
              and (excluded.last_offset, excluded.last_index, excluded.readings)
                  > (w.last_offset, w.last_index, w.readings)""";

    private final WindowShape shape;
    private final Shortcut shortcut = new Shortcut();

    public WindowStore(WindowShape shape) {
        this.shape = shape;
    }

    @Override
    public int weight(WindowUpdate update) {
        return 1 + update.windows().length;
    }

    @Override
    public void write(Connection connection, List<WindowUpdate> batch) throws SQLException {
        List<WindowPartial> windows = newest(batch);
        holdHorizon(connection, windows);
        List<WindowPartial> firsts =
                windows.stream().filter(WindowPartial::first).toList();
        if (shortcut.attempt(connection, firsts.size(), () -> WindowRows.copy(connection, shape, firsts))) {
            // The other rows need a transaction of their own to keep the lock order.
            connection.commit();
            windows.removeIf(WindowPartial::first);
            holdHorizon(connection, windows);
        }
        if (!windows.isEmpty()) {
            Object[] parameters = WindowRows.parameters(shape, WindowRows.onePerKey(windows));
            if (Sql.update(connection, UPSERT, parameters) < windows.size()) {
                merge(connection, windows);
            }
        }
        Watermarks.advance(
                connection, Watermarks.SENSORS, batch.get(batch.size() - 1).watermark());
    }

    /** Keeps {@code prune} waiting until the commit, and leaves out the windows that it has removed. */
    private static void holdHorizon(Connection connection, List<WindowPartial> windows) throws SQLException {
        long earliest = Catalog.horizons(connection).windows();
        windows.removeIf(window -> window.key().start() < earliest);
    }

    /** The last partial for each window and source, in lock order. Only one source of a window can be its first. */
    private static List<WindowPartial> newest(List<WindowUpdate> batch) {
        List<WindowPartial> all = new ArrayList<>();
        batch.forEach(update -> Collections.addAll(all, update.windows()));
        all.sort(WindowPartial.BY_KEY_AND_SOURCE);
        List<WindowPartial> newest = new ArrayList<>(all.size());
        for (WindowPartial window : all) {
            WindowPartial before = newest.isEmpty() ? null : newest.get(newest.size() - 1);
            if (before == null || !before.key().equals(window.key())) {
                newest.add(window);
            } else if (before.partial().source() == window.partial().source()) {
                newest.set(newest.size() - 1, new WindowPartial(window.key(), window.partial(), before.first()));
            } else {
                newest.add(new WindowPartial(window.key(), window.partial()));
            }
        }
        return newest;
    }

    private void merge(Connection connection, List<WindowPartial> windows) throws SQLException {
        Map<WindowKey, Map<Long, Partial>> stored = WindowRows.load(
                connection, windows.stream().map(WindowPartial::key).distinct().toList());
        Map<WindowKey, Map<Long, Partial>> changed = new HashMap<>();
        Map<WindowKey, Set<Long>> recount = new HashMap<>();
        for (WindowPartial window : windows) {
            long source = window.partial().source();
            Map<Long, Partial> parts = Objects.requireNonNull(stored.get(window.key()));
            Partial old = parts.get(source);
            if (old == null || window.partial().supersedes(old)) {
                parts.put(source, window.partial());
                changed.put(window.key(), parts);
                if (old != null && old.reconciled() > 0) {
                    recount.computeIfAbsent(window.key(), key -> new HashSet<>())
                            .add(source);
                }
            }
        }
        LedgerStore.read(connection, shape, recount.keySet(), (key, reading) -> {
            if (recount.getOrDefault(key, Set.of()).contains(Partial.source(reading.position()))) {
                LedgerStore.addIfUncovered(Objects.requireNonNull(changed.get(key)), reading);
            }
        });
        WindowRows.save(connection, shape, changed);
    }
}
