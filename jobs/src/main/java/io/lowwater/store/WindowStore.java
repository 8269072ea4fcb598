package io.lowwater.store;

import io.lowwater.config.WindowShape;
import io.lowwater.result.Partial;
import io.lowwater.result.WindowKey;
import io.lowwater.result.WindowPartial;
import io.lowwater.result.WindowUpdate;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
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

    public WindowStore(WindowShape shape) {
        this.shape = shape;
    }

    @Override
    public int weight(WindowUpdate update) {
        return 1 + update.windows().length;
    }

    @Override
    public void write(Connection connection, List<WindowUpdate> batch) throws SQLException {
        List<WindowPartial> windows = newest(batch, Catalog.horizons(connection).windows());
        if (!windows.isEmpty()) {
            Object[] parameters = WindowRows.parameters(shape, WindowRows.onePerKey(windows));
            if (Sql.update(connection, UPSERT, parameters) < windows.size()) {
                merge(connection, windows);
            }
        }
        Watermarks.advance(
                connection, Watermarks.SENSORS, batch.get(batch.size() - 1).watermark());
    }

    /** The last partial for each window and source, in lock order. */
    private static List<WindowPartial> newest(List<WindowUpdate> batch, long earliest) {
        List<WindowPartial> all = new ArrayList<>();
        batch.forEach(update -> all.addAll(List.of(update.windows())));
        all.sort(WindowPartial.BY_KEY_AND_SOURCE);
        List<WindowPartial> newest = new ArrayList<>(all.size());
        for (int i = 0; i < all.size(); i++) {
            WindowPartial window = all.get(i);
            boolean last = i + 1 == all.size() || WindowPartial.BY_KEY_AND_SOURCE.compare(window, all.get(i + 1)) != 0;
            if (last && window.key().start() >= earliest) {
                newest.add(window);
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
