package io.lowwater.store;

import io.lowwater.config.WindowShape;
import io.lowwater.result.Partial;
import io.lowwater.result.WindowKey;
import io.lowwater.result.WindowPartial;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The statements on {@code window_rows} that its writers share. */
public final class WindowRows {
    private static final String COLUMNS = """
            sensor_id, window_start, window_end, source, min_temperature, min_at, max_temperature, sum_temperature,
            readings, reconciled_readings, last_offset, last_index, latest_temperature, latest_at""";

    /** Inserts the windows of {@link #parameters} in order. The caller adds what happens on a conflict. */
    static final String INSERT = "insert into window_rows as w (" + COLUMNS + ")\n" + """
            select id, from_millis(start), from_millis(start + ?), source, min, from_millis(at), max, sum, readings,
                   reconciled, last_offset, last_index, latest, from_millis(latest_at)
            from unnest(?::text[], ?::bigint[], ?::bigint[], ?::float8[], ?::bigint[], ?::float8[], ?::float8[],
                        ?::bigint[], ?::bigint[], ?::bigint[], ?::bigint[], ?::float8[], ?::bigint[])
                 as i (id, start, source, min, at, max, sum, readings, reconciled, last_offset, last_index,
                       latest, latest_at)
            on conflict (sensor_id, window_start) do update
            """;

    /** Changes nothing, but locks the row. */
    static final String LOCK = "set source = w.source where false ";

    /** Takes over every figure of the inserted row. */
    static final String REPLACE = """
            set min_temperature = excluded.min_temperature, min_at = excluded.min_at,
                max_temperature = excluded.max_temperature, sum_temperature = excluded.sum_temperature,
                readings = excluded.readings, last_offset = excluded.last_offset, last_index = excluded.last_index,
                latest_temperature = excluded.latest_temperature, latest_at = excluded.latest_at, updated_at = now()
            """;

    private static final String BY_KEYS = """
             unnest(?::text[], ?::bigint[]) as i (id, start)
            where sensor_id = i.id and window_start = from_millis(i.start)
            """;

    private WindowRows() {}

    /**
     * Replaces expired windows outright, keeping only the late readings that lie beyond the given partials. The job
     * would overwrite any other window.
     */
    public static void repair(Connection connection, WindowShape shape, SortedMap<WindowKey, Map<Long, Partial>> rows)
            throws SQLException {
        long horizon = Catalog.horizons(connection).windows();
        rows.keySet().removeIf(key -> key.start() < horizon);
        List<WindowPartial> any = new ArrayList<>();
        rows.forEach((key, parts) ->
                any.add(new WindowPartial(key, parts.values().iterator().next())));
        Sql.update(connection, INSERT + LOCK, parameters(shape, any));
        LedgerStore.read(
                connection,
                shape,
                rows.keySet(),
                (key, reading) -> LedgerStore.addIfUncovered(Objects.requireNonNull(rows.get(key)), reading));
        save(connection, shape, rows);
    }

    /** Inserts windows that do not exist. */
    static void copy(Connection connection, WindowShape shape, List<WindowPartial> windows) throws SQLException {
        new CopyRows().copy(connection, "window_rows", COLUMNS, windows, (window, out) -> {
            WindowKey key = window.key();
            Partial part = window.partial();
            out.text(key.sensorId()).time(key.start()).time(key.start() + shape.size());
            out.bigint(part.source()).float8(part.min()).time(part.minAt());
            out.float8(part.max()).float8(part.sum()).bigint(part.readings()).bigint(part.reconciled());
            out.bigint(part.lastOffset()).integer(part.lastIndex());
            out.float8(part.latest()).time(part.latestAt());
        });
    }

    static Object[] parameters(WindowShape shape, Collection<WindowPartial> windows) {
        return new Object[] {
            shape.size(),
            Sql.texts(windows, window -> window.key().sensorId()),
            Sql.longs(windows, window -> window.key().start()),
            Sql.longs(windows, window -> window.partial().source()),
            Sql.doubles(windows, window -> window.partial().min()),
            Sql.longs(windows, window -> window.partial().minAt()),
            Sql.doubles(windows, window -> window.partial().max()),
            Sql.doubles(windows, window -> window.partial().sum()),
            Sql.longs(windows, window -> window.partial().readings()),
            Sql.longs(windows, window -> window.partial().reconciled()),
            Sql.longs(windows, window -> window.partial().lastOffset()),
            Sql.longs(windows, window -> window.partial().lastIndex()),
            Sql.doubles(windows, window -> window.partial().latest()),
            Sql.longs(windows, window -> window.partial().latestAt())
        };
    }

    /** The first of each key, from a sorted list: a statement may touch a row only once. */
    static List<WindowPartial> onePerKey(List<WindowPartial> sorted) {
        List<WindowPartial> firsts = new ArrayList<>(sorted.size());
        for (WindowPartial window : sorted) {
            if (firsts.isEmpty() || !firsts.get(firsts.size() - 1).key().equals(window.key())) {
                firsts.add(window);
            }
        }
        return firsts;
    }

    /** Each row's partials by source. The caller holds the rows' locks. */
    static Map<WindowKey, Map<Long, Partial>> load(Connection connection, Collection<WindowKey> keys)
            throws SQLException {
        Map<WindowKey, Map<Long, Partial>> rows = new HashMap<>();
        Sql.each(
                connection,
                """
                select i.id, i.start, parts, source, min_temperature, to_millis(min_at), max_temperature,
                       sum_temperature, readings, reconciled_readings, last_offset, last_index,
                       latest_temperature, to_millis(latest_at)
                from window_rows,""" + BY_KEYS,
                row -> rows.put(new WindowKey(row.getString(1), row.getLong(2)), partials(row)),
                Sql.texts(keys, WindowKey::sensorId),
                Sql.longs(keys, WindowKey::start));
        return rows;
    }

    /** Writes the rows outright, each as the sum of its partials. */
    static void save(Connection connection, WindowShape shape, Map<WindowKey, Map<Long, Partial>> rows)
            throws SQLException {
        List<WindowPartial> totals = new ArrayList<>();
        Map<WindowKey, byte[]> shared = new TreeMap<>();
        new TreeMap<>(rows).forEach((key, parts) -> {
            totals.add(new WindowPartial(
                    key, parts.values().stream().reduce(Partial::plus).orElseThrow()));
            if (parts.size() > 1) {
                ByteBuffer bytes = ByteBuffer.allocate(parts.size() * Partial.BYTES);
                parts.values().forEach(part -> part.write(bytes));
                shared.put(key, bytes.array());
            }
        });
        if (!totals.isEmpty()) {
            String rest = """
                    , window_end = excluded.window_end, source = excluded.source, parts = null,
                    reconciled_readings = excluded.reconciled_readings""";
            Sql.update(connection, INSERT + REPLACE + rest, parameters(shape, totals));
        }
        if (!shared.isEmpty()) {
            Sql.update(
                    connection,
                    """
                    update window_rows set parts = i.parts
                    from unnest(?::text[], ?::bigint[], ?::bytea[]) as i (id, start, parts)
                    where sensor_id = i.id and window_start = from_millis(i.start)""",
                    Sql.texts(shared.keySet(), WindowKey::sensorId),
                    Sql.longs(shared.keySet(), WindowKey::start),
                    connection.createArrayOf("bytea", shared.values().toArray(byte[][]::new)));
        }
    }

    private static Map<Long, Partial> partials(ResultSet row) throws SQLException {
        Map<Long, Partial> parts = new TreeMap<>();
        byte @Nullable [] several = row.getBytes(3);
        if (several == null) {
            parts.put(
                    row.getLong(4),
                    new Partial(
                            row.getLong(4),
                            row.getDouble(5),
                            row.getLong(6),
                            row.getDouble(7),
                            row.getDouble(8),
                            row.getDouble(13),
                            row.getLong(14),
                            row.getLong(9),
                            row.getLong(10),
                            row.getLong(11),
                            row.getInt(12)));
        } else {
            for (ByteBuffer bytes = ByteBuffer.wrap(several); bytes.hasRemaining(); ) {
                Partial part = Partial.read(bytes);
                parts.put(part.source(), part);
            }
        }
        return parts;
    }
}
