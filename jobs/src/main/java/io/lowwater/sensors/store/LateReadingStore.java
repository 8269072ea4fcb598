package io.lowwater.sensors.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.config.Measure;
import io.lowwater.config.SensorSettings;
import io.lowwater.config.WindowShape;
import io.lowwater.core.Position;
import io.lowwater.core.Times;
import io.lowwater.format.DeadLetter;
import io.lowwater.format.JsonSelection;
import io.lowwater.format.JsonValue;
import io.lowwater.postgres.Catalog;
import io.lowwater.postgres.CopyFirst;
import io.lowwater.postgres.CopyRows;
import io.lowwater.postgres.DeadLetterStore;
import io.lowwater.postgres.Sql;
import io.lowwater.postgres.Store;
import io.lowwater.progress.Generations;
import io.lowwater.progress.SettledOffsets;
import io.lowwater.sensors.decode.LateReading;
import io.lowwater.sensors.reading.Reading;
import io.lowwater.sensors.window.WindowShare.WindowId;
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
import java.util.function.BiConsumer;

/**
 * Stores late readings in {@code late_readings}, whose key makes a repeat harmless. In the same transaction, it adds each
 * new one to those of its windows in which the sensors job has not counted it.
 */
public final class LateReadingStore implements Store<LateReading> {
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

    private static final String INSERTED_COLUMNS =
            "sensor_id, ts, temperature, generation, kafka_partition, kafka_offset, record_index, lateness, other_measures";

    private static final String INSERT = "insert into late_readings (" + INSERTED_COLUMNS + ")\n" + """
            select id, from_millis(ts), nullif(value, 'NaN'), g, part, off, index,
                   case when lateness >= 0 then lateness * interval '1 millisecond' end, others::jsonb
            from unnest(?::text[], ?::bigint[], ?::float8[], ?::bigint[], ?::bigint[], ?::bigint[], ?::bigint[], ?::bigint[], ?::text[])
                 as i (id, ts, value, g, part, off, index, lateness, others)
            on conflict do nothing
            """;

    private static final String COLUMNS =
            "sensor_id, to_millis(ts), temperature, generation, kafka_partition, kafka_offset, record_index, other_measures";

    private final SensorSettings sensors;
    private final WindowShape shape;
    private final CopyFirst copyFirst = new CopyFirst();

    public LateReadingStore(SensorSettings sensors) {
        this.sensors = sensors;
        shape = sensors.window();
    }

    @Override
    public Map<String, String> pinned() {
        return sensors.pinned();
    }

    @Override
    public int weight(LateReading late) {
        return (int) Math.max(1, shape.size() / shape.slide() * late.reading().values().length / 4);
    }

    @Override
    public void write(Connection connection, List<LateReading> batch) throws SQLException {
        long earliest = Catalog.holdHorizons(connection).windows();
        List<LateReading> kept = new ArrayList<>(batch.size());
        List<DeadLetter> refused = new ArrayList<>();
        Map<Integer, String> sourceTopics = earliest == Times.NONE ? Map.of() : Generations.topics(connection);
        for (LateReading late : batch) {
            if (late.reading().ts() >= earliest) {
                kept.add(late);
            } else {
                refused.add(late.behindHorizon(
                        Objects.requireNonNullElse(
                                sourceTopics.get(late.reading().position().generation()), sensors.topic()),
                        earliest));
            }
        }
        new DeadLetterStore().write(connection, SettledOffsets.withoutReplays(connection, refused));
        kept.sort(LOCK_ORDER);
        Map<WindowId, List<Reading>> windows = new HashMap<>();
        for (Reading reading : insertNew(connection, kept)) {
            long last = shape.last(reading.ts());
            for (long window = Math.max(shape.first(reading.ts()), shape.last(earliest)); window <= last; window++) {
                windows.computeIfAbsent(new WindowId(reading.sensorId(), shape.start(window)), id -> new ArrayList<>())
                        .add(reading);
            }
        }
        if (!windows.isEmpty()) {
            correct(connection, windows);
        }
    }

    /** Gives the visitor each stored late reading of each of the windows. */
    static void read(
            Connection connection, WindowShape shape, Collection<WindowId> ids, BiConsumer<WindowId, Reading> visitor)
            throws SQLException {
        if (ids.isEmpty()) {
            return;
        }
        Sql.each(
                connection,
                "select " + COLUMNS + """
                        , i.start from unnest(?::text[], ?::bigint[]) as i (id, start)
                        join late_readings on sensor_id = i.id
                             and ts >= from_millis(i.start) and ts < from_millis(i.start + ?)""",
                row -> visitor.accept(new WindowId(row.getString(1), row.getLong(9)), reading(row)),
                Sql.texts(ids, WindowId::sensorId),
                Sql.longs(ids, WindowId::start),
                shape.size());
    }

    /** Inserts the readings, and returns those that were not stored already. */
    private List<Reading> insertNew(Connection connection, List<LateReading> sorted) throws SQLException {
        List<Reading> readings = sorted.stream().map(LateReading::reading).toList();
        CopyFirst.Copy copy = () ->
                new CopyRows().copy(connection, "late_readings", INSERTED_COLUMNS, sorted, LateReadingStore::encode);
        if (copyFirst.attempt(connection, sorted.size(), copy)) {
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
            Sql.longs(sorted, LateReading::lateness),
            readings.stream().map(LateReading::othersAsJson).toArray(String[]::new)
        };
        return Sql.list(connection, INSERT + "returning " + COLUMNS, LateReadingStore::reading, parameters);
    }

    private static void encode(LateReading late, CopyRows out) {
        Reading reading = late.reading();
        Position at = reading.position();
        out.text(reading.sensorId()).time(reading.ts());
        if (Double.isNaN(reading.temperature())) {
            out.nulls(1);
        } else {
            out.float8(reading.temperature());
        }
        out.integer(at.generation()).integer(at.partition()).bigint(at.offset()).integer(at.index());
        if (late.lateness() < 0) {
            out.nulls(1);
        } else {
            out.interval(late.lateness());
        }
        out.jsonb(LateReading.othersAsJson(reading));
    }

    /**
     * Adds each new late reading to its windows, unless its partition's share covers it. Say a row has partition 0's share up to offset
     * 40, and late readings come from offsets 38 and 45. After a restart, the job can fold a reading that it had sent here before, so
     * 38 is in the share already, and only 45 is added.
     */
    private void correct(Connection connection, Map<WindowId, List<Reading>> windows) throws SQLException {
        Map<WindowId, Shares> ifMissing = new HashMap<>();
        windows.forEach((id, readings) ->
                readings.forEach(ifMissing.computeIfAbsent(id, same -> new Shares())::addIfUncovered));
        new WindowRows(connection, shape).change(ifMissing, stored -> {
            Map<WindowId, Shares> changed = new HashMap<>();
            stored.forEach((id, shares) -> {
                for (Reading reading : windows.getOrDefault(id, List.of())) {
                    if (shares.addIfUncovered(reading)) {
                        changed.put(id, shares);
                    }
                }
            });
            return changed;
        });
    }

    private static Reading reading(ResultSet row) throws SQLException {
        Position position = new Position(row.getInt(4), row.getInt(5), row.getLong(6), row.getInt(7));
        String others = row.getString(8);
        List<Reading.Value> values = LateReading.others(
                others == null ? JsonValue.ABSENT : JsonSelection.EVERYTHING.read(others.getBytes(UTF_8)));
        double temperature = row.getDouble(3);
        if (!row.wasNull()) {
            values.add(new Reading.Value(Measure.TEMPERATURE, temperature));
        }
        return new Reading(row.getString(1), row.getLong(2), values.toArray(Reading.Value[]::new), position);
    }
}
