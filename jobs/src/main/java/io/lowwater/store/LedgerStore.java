package io.lowwater.store;

import io.lowwater.config.SensorSettings;
import io.lowwater.config.WindowShape;
import io.lowwater.ingest.DeadLetter;
import io.lowwater.ingest.LateMessages;
import io.lowwater.ingest.LateReading;
import io.lowwater.ingest.Position;
import io.lowwater.ingest.Reading;
import io.lowwater.result.Partial;
import io.lowwater.result.WindowKey;
import io.lowwater.result.WindowPartial;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiConsumer;

/**
 * Enters late readings in the ledger and, in the same transaction, adds each new one to those of its windows whose
 * partial does not cover it.
 */
public final class LedgerStore implements Store<LateReading> {
    private static final long serialVersionUID = 1;

    private static final Comparator<LateReading> LOCK_ORDER = (one, other) -> {
        int order = one.reading().sensorId().compareTo(other.reading().sensorId());
        order = order != 0
                ? order
                : Long.compare(one.reading().ts(), other.reading().ts());
        return order != 0
                ? order
                : one.reading().position().compareTo(other.reading().position());
    };

    private static final String ENTERED =
            "sensor_id, ts, temperature, generation, kafka_partition, kafka_offset, record_index, lateness";

    private static final String ENTER = "insert into late_readings (" + ENTERED + ")\n" + """
            select id, from_millis(ts), value, g, part, off, index,
                   case when lateness >= 0 then lateness * interval '1 millisecond' end
            from unnest(?::text[], ?::bigint[], ?::float8[], ?::bigint[], ?::bigint[], ?::bigint[], ?::bigint[],
                        ?::bigint[]) as i (id, ts, value, g, part, off, index, lateness)
            on conflict do nothing
            """;

    private static final String COLUMNS =
            "sensor_id, to_millis(ts), temperature, generation, kafka_partition, kafka_offset, record_index";

    /** Creates the missing rows and locks the others. */
    private static final String CREATE =
            WindowRows.INSERT + WindowRows.LOCK + "returning sensor_id, to_millis(window_start)";

    private final SensorSettings sensors;
    private final WindowShape shape;
    private final Shortcut shortcut = new Shortcut();

    public LedgerStore(SensorSettings sensors) {
        this.sensors = sensors;
        shape = sensors.window();
    }

    @Override
    public int weight(LateReading late) {
        return (int) Math.max(1, shape.size() / shape.slide() / 4);
    }

    @Override
    public void write(Connection connection, List<LateReading> batch) throws SQLException {
        long earliest = Catalog.horizons(connection).windows();
        List<LateReading> kept = new ArrayList<>(batch.size());
        List<DeadLetter> refused = new ArrayList<>();
        for (LateReading late : batch) {
            if (late.reading().ts() >= earliest) {
                kept.add(late);
            } else {
                refused.add(LateMessages.behindHorizon(sensors.topic(), late.reading(), earliest));
            }
        }
        new DeadLetterStore().write(connection, refused);
        kept.sort(LOCK_ORDER);
        SortedMap<WindowKey, List<Reading>> windows = new TreeMap<>();
        for (Reading reading : enter(connection, kept)) {
            long last = shape.last(reading.ts());
            for (long window = Math.max(shape.first(reading.ts()), shape.last(earliest)); window <= last; window++) {
                windows.computeIfAbsent(
                                new WindowKey(reading.sensorId(), shape.start(window)), key -> new ArrayList<>())
                        .add(reading);
            }
        }
        if (!windows.isEmpty()) {
            correct(connection, windows);
        }
    }

    /** Reports the ledger's readings in each of the windows. */
    static void read(
            Connection connection,
            WindowShape shape,
            Collection<WindowKey> keys,
            BiConsumer<WindowKey, Reading> visitor)
            throws SQLException {
        if (keys.isEmpty()) {
            return;
        }
        Sql.each(
                connection,
                "select " + COLUMNS + """
                        , i.start from unnest(?::text[], ?::bigint[]) as i (id, start)
                        join late_readings on sensor_id = i.id
                             and ts >= from_millis(i.start) and ts < from_millis(i.start + ?)""",
                row -> visitor.accept(new WindowKey(row.getString(1), row.getLong(8)), reading(row)),
                Sql.texts(keys, WindowKey::sensorId),
                Sql.longs(keys, WindowKey::start),
                shape.size());
    }

    /** Adds the reading to its source's partial, unless the sensors job has folded it. Returns whether it did. */
    static boolean addIfUncovered(Map<Long, Partial> parts, Reading reading) {
        Position position = reading.position();
        Partial part = parts.get(Partial.source(position));
        if (part != null && part.covers(position.offset(), position.index())) {
            return false;
        }
        parts.merge(Partial.source(position), Partial.late(reading), Partial::plus);
        return true;
    }

    /** Returns the readings that were not in the ledger yet. */
    private List<Reading> enter(Connection connection, List<LateReading> sorted) throws SQLException {
        List<Reading> readings = sorted.stream().map(LateReading::reading).toList();
        Shortcut.Copy copy =
                () -> new CopyRows().copy(connection, "late_readings", ENTERED, sorted, LedgerStore::encode);
        if (shortcut.attempt(connection, sorted.size(), copy)) {
            return readings;
        }
        Object[] parameters = {
            Sql.texts(readings, Reading::sensorId),
            Sql.longs(readings, Reading::ts),
            Sql.doubles(readings, Reading::temperature),
            Sql.longs(readings, reading -> reading.position().generation()),
            Sql.longs(readings, reading -> reading.position().partition()),
            Sql.longs(readings, reading -> reading.position().offset()),
            Sql.longs(readings, reading -> reading.position().index()),
            Sql.longs(sorted, LateReading::lateness)
        };
        return Sql.list(connection, ENTER + "returning " + COLUMNS, LedgerStore::reading, parameters);
    }

    private static void encode(LateReading late, CopyRows out) {
        Reading reading = late.reading();
        Position at = reading.position();
        out.text(reading.sensorId()).time(reading.ts()).float8(reading.temperature());
        out.integer(at.generation()).integer(at.partition()).bigint(at.offset()).integer(at.index());
        if (late.lateness() < 0) {
            out.nulls(1);
        } else {
            out.interval(late.lateness());
        }
    }

    private void correct(Connection connection, SortedMap<WindowKey, List<Reading>> windows) throws SQLException {
        List<WindowPartial> firsts = new ArrayList<>();
        windows.forEach((key, readings) -> {
            long source = Partial.source(readings.get(0).position());
            Partial sum = readings.stream()
                    .map(Partial::late)
                    .filter(part -> part.source() == source)
                    .reduce(Partial::plus)
                    .orElseThrow();
            firsts.add(new WindowPartial(key, sum));
        });
        Sql.each(
                connection,
                CREATE,
                row -> {
                    List<Reading> readings =
                            Objects.requireNonNull(windows.get(new WindowKey(row.getString(1), row.getLong(2))));
                    long source = Partial.source(readings.get(0).position());
                    readings.removeIf(reading -> Partial.source(reading.position()) == source);
                },
                WindowRows.parameters(shape, firsts));
        windows.values().removeIf(List::isEmpty);
        Map<WindowKey, Map<Long, Partial>> changed = new HashMap<>();
        WindowRows.load(connection, windows.keySet()).forEach((key, parts) -> {
            for (Reading reading : windows.getOrDefault(key, List.of())) {
                if (addIfUncovered(parts, reading)) {
                    changed.put(key, parts);
                }
            }
        });
        WindowRows.save(connection, shape, changed);
    }

    private static Reading reading(ResultSet row) throws SQLException {
        Position position = new Position(row.getInt(4), row.getInt(5), row.getLong(6), row.getInt(7));
        return new Reading(row.getString(1), row.getLong(2), row.getDouble(3), position);
    }
}
