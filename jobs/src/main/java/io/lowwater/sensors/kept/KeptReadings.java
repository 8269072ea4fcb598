package io.lowwater.sensors.kept;

import io.lowwater.flink.ShardBundle;
import io.lowwater.postgres.Catalog;
import io.lowwater.postgres.CopyRows;
import io.lowwater.postgres.Pruner;
import io.lowwater.postgres.Sql;
import io.lowwater.postgres.TimePartitions;
import io.lowwater.sensors.reading.Reading;
import io.lowwater.sensors.reading.Stretch;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.function.BiPredicate;
import java.util.function.ObjIntConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The statements on {@code reading_chunks}. Kept readings are a set by their position in Kafka, so adding one again changes nothing. Whoever
 * changes a sensor's readings, or its withdrawals, first takes its {@link #lock}.
 */
public final class KeptReadings {
    public static final TimePartitions PARTITIONS = new TimePartitions("reading_chunks", "last_at");

    /** One statement looks up about so many hours of sensors. */
    private static final int HOURS_AT_ONCE = 3000;

    /** The most values of small chunks that wait in memory to be merged with new readings, which is one such chunk for each hour. Further chunks are not merged. */
    private static final int SMALL_VALUES_AT_ONCE = HOURS_AT_ONCE * Chunk.MOST_VALUES / 2;

    /** A run with so many values starts a chunk of its own. Joining the small chunk before it would save few bytes a value, and cost a delete and a rewrite. */
    private static final int VALUES_FOR_OWN_CHUNK = Chunk.MOST_VALUES / 4;

    private static final String STRETCHES =
            "unnest(?::text[], ?::bigint[], ?::bigint[]) with ordinality as i (id, start, stop, n)";

    /** The chunks that overlap a stretch end before the next hour does. */
    private static final String OVERLAPS = """
            c.sensor_id = i.id and c.last_at >= from_millis(i.start) and c.last_at < from_millis(i.stop + 3600000)
            and c.first_at < from_millis(i.stop)""";

    /**
     * For each run, the chunks that overlap it and either reach {@code least_offset} or are small. To those it adds the last chunk between
     * {@code look_back} and the run, if that is small.
     */
    private static final String NEIGHBOURS = """
            select %1$s, i.n
            from unnest(?::text[], ?::bigint[], ?::bigint[], ?::bigint[], ?::bigint[]) with ordinality as i (id, start, stop, least_offset, look_back, n),
            lateral (select * from reading_chunks c where %2$s and (c.last_offset >= i.least_offset or %3$s)
                     union all
                     select * from (select * from reading_chunks c
                                    where c.sensor_id = i.id and c.last_at >= from_millis(i.look_back) and c.last_at < from_millis(i.start)
                                      and i.look_back < i.start
                                    order by c.last_at desc limit 1) c
                     where %3$s) c""".formatted(Chunk.READ, OVERLAPS, Chunk.IS_SMALL);

    private final Connection connection;

    /**
     * What became of a run of one sensor's readings. Both lists are in order of time.
     *
     * @param stored those that are stored now, and were not before
     * @param repeats those of which a value was dropped as a repeat
     */
    public record Added(String sensorId, List<KeptReading> stored, List<KeptReading> repeats) {}

    /** Takes a chunk that overlaps the stretch with this index. */
    private interface ChunkVisitor {
        void visit(int stretch, Chunk chunk);
    }

    public KeptReadings(Connection connection) {
        this.connection = connection;
    }

    /**
     * Keeps other writers from these sensors' readings, and {@code prune} from any, until the transaction ends. One lock serves a shard of sensors.
     *
     * @return the horizon, before which windows are pruned
     */
    public long lock(Stream<String> sensorIds) throws SQLException {
        long horizon = Catalog.holdHorizons(connection).windows();
        int[] shards = sensorIds
                .mapToInt(id -> ShardBundle.shardOf(id.hashCode()))
                .distinct()
                .sorted()
                .toArray();
        Sql.update(
                connection,
                "select pg_advisory_xact_lock('reading_chunks'::regclass::oid::int, shard) from unnest(?::int[]) as shard",
                (Object) shards);
        return horizon;
    }

    /**
     * Adds the readings that are not stored yet, and without their repeated values if those are dropped.
     *
     * @param bySensor as {@link KeptReading#bySensor} gives them
     * @return what became of them, in the same order
     */
    public List<Added> add(SortedMap<String, List<KeptReading>> bySensor, boolean dropsRepeats) throws SQLException {
        List<Added> added = new ArrayList<>();
        List<ReadingRun> runs = new ArrayList<>();
        long hours = 0;
        for (List<KeptReading> own : bySensor.values()) {
            for (ReadingRun run : ReadingRun.allOf(own, dropsRepeats)) {
                if (hours >= HOURS_AT_ONCE) {
                    added.addAll(addRuns(runs));
                    runs.clear();
                    hours = 0;
                }
                runs.add(run);
                hours += run.hours();
            }
        }
        if (!runs.isEmpty()) {
            added.addAll(addRuns(runs));
        }
        return added;
    }

    /** New readings are written together with the small chunks of their hours, which they replace. */
    private List<Added> addRuns(List<ReadingRun> runs) throws SQLException {
        Map<Integer, List<Chunk>> smallByRun = new HashMap<>();
        int[] smallValues = {0};
        visitNeighbours(runs, (run, chunk) -> {
            chunk.readings().forEach(stored -> runs.get(run).noteStored(stored.reading()));
            if (chunk.isSmall() && smallValues[0] < SMALL_VALUES_AT_ONCE) {
                smallValues[0] += KeptReading.countValues(chunk.readings());
                smallByRun.computeIfAbsent(run, same -> new ArrayList<>()).add(chunk);
            }
        });
        List<Added> added = new ArrayList<>();
        List<Chunk> old = new ArrayList<>();
        List<Chunk> chunks = new ArrayList<>();
        for (int run = 0; run < runs.size(); run++) {
            Added one = runs.get(run).newReadings();
            List<KeptReading> toWrite = new ArrayList<>(one.stored());
            for (Chunk small : smallByRun.getOrDefault(run, List.of())) {
                if (small.sharesHourWith(one.stored())) {
                    old.add(small);
                    toWrite.addAll(small.readings());
                }
            }
            added.add(one);
            toWrite.sort(KeptReading.BY_TIME);
            chunks.addAll(Chunk.of(toWrite));
        }
        rewrite(old, chunks);
        return added;
    }

    /**
     * Replaces stored values by the right ones.
     *
     * @param stretches where values are replaced; none overlaps another
     * @param isRecomputed true for the stored values that this repair has recomputed, and so may delete
     */
    public void replace(
            List<Stretch> stretches,
            BiPredicate<Reading, Reading.Value> isRecomputed,
            List<KeptReading> right,
            boolean dropsRepeats)
            throws SQLException {
        Map<Long, Chunk> old = new HashMap<>();
        visit(stretches, (stretch, chunk) -> old.put(chunk.id(), chunk));
        Map<String, List<Stretch>> bySensor = stretches.stream().collect(Collectors.groupingBy(Stretch::sensorId));
        List<KeptReading> all = new ArrayList<>(right);
        for (Chunk chunk : old.values()) {
            for (KeptReading kept : chunk.readings()) {
                boolean inside = bySensor.getOrDefault(chunk.sensorId(), List.of()).stream()
                        .anyMatch(stretch -> stretch.holds(kept.reading().ts()));
                KeptReading rest = kept.only(value -> !inside || !isRecomputed.test(kept.reading(), value));
                if (rest != null) {
                    all.add(rest);
                }
            }
        }
        List<Chunk> chunks = new ArrayList<>();
        for (List<KeptReading> own : KeptReading.bySensor(all).values()) {
            chunks.addAll(Chunk.of(new ReadingRun(own, dropsRepeats).withoutRepeats()));
        }
        rewrite(old.values(), chunks);
    }

    /** Gives the visitor each reading in each stretch, withdrawn or not, with the stretch's index. */
    public void read(List<Stretch> stretches, ObjIntConsumer<KeptReading> visitor) throws SQLException {
        visit(stretches, (stretch, chunk) -> chunk.readings().stream()
                .filter(kept -> stretches.get(stretch).holds(kept.reading().ts()))
                .forEach(kept -> visitor.accept(kept, stretch)));
    }

    /** The parts of the stretch that lie in hours with readings. */
    public List<Stretch> occupied(Stretch stretch) throws SQLException {
        return Sql.list(
                connection,
                "select to_millis(min(first_at)), to_millis(max(last_at)) + 1 from " + STRETCHES
                        + " join reading_chunks c on " + OVERLAPS + " group by date_trunc('hour', last_at, 'UTC')",
                row -> new Stretch(
                        stretch.sensorId(),
                        Math.max(stretch.from(), row.getLong(1)),
                        Math.min(stretch.to(), row.getLong(2))),
                parameters(List.of(stretch)));
    }

    /** Deletes the sensors' chunks that end before the horizon. {@code sensor_readings} hides what is left before it. */
    public static void prune(Pruner pruner, String[] sensorIds, long horizon) throws SQLException {
        pruner.delete(null, "reading_chunks", "sensor_id = any (?) and last_at < from_millis(?)", sensorIds, horizon);
    }

    private void visitNeighbours(List<ReadingRun> runs, ChunkVisitor visitor) throws SQLException {
        List<Stretch> stretches = runs.stream().map(ReadingRun::stretch).toList();
        each(
                NEIGHBOURS,
                visitor,
                Sql.texts(stretches, Stretch::sensorId),
                Sql.longs(stretches, Stretch::from),
                Sql.longs(stretches, Stretch::to),
                Sql.longs(runs, ReadingRun::leastOffsetOfInterest),
                Sql.longs(runs, KeptReadings::lookBack));
    }

    /** The time from which a small chunk before the run is looked for. */
    private static long lookBack(ReadingRun run) {
        long start = run.stretch().from();
        return run.values() < VALUES_FOR_OWN_CHUNK ? Chunk.hourOf(start) : start;
    }

    private void visit(List<Stretch> stretches, ChunkVisitor visitor) throws SQLException {
        // The offset keeps the planner from joining by sensor alone, which would read all of a sensor's history.
        each(
                "select " + Chunk.READ + ", i.n from " + STRETCHES + ", lateral (select * from reading_chunks c where "
                        + OVERLAPS + " offset 0) c",
                visitor,
                parameters(stretches));
    }

    private void each(String query, ChunkVisitor visitor, Object... parameters) throws SQLException {
        Sql.each(connection, query, row -> visitor.visit(row.getInt("n") - 1, Chunk.read(row)), parameters);
    }

    private static Object[] parameters(List<Stretch> stretches) {
        return new Object[] {
            Sql.texts(stretches, Stretch::sensorId),
            Sql.longs(stretches, Stretch::from),
            Sql.longs(stretches, Stretch::to)
        };
    }

    private void rewrite(Collection<Chunk> old, List<Chunk> chunks) throws SQLException {
        if (!old.isEmpty()) {
            Sql.update(
                    connection,
                    """
                    delete from reading_chunks c using unnest(?::text[], ?::bigint[], ?::bigint[]) as i (sensor_id, last_at, id)
                    where (c.sensor_id, c.last_at, c.id) = (i.sensor_id, from_millis(i.last_at), i.id)""",
                    Sql.texts(old, Chunk::sensorId),
                    Sql.longs(old, Chunk::lastAt),
                    Sql.longs(old, Chunk::id));
        }
        if (!chunks.isEmpty()) {
            new CopyRows().copy(connection, "reading_chunks", Chunk.WRITTEN, chunks, Chunk::write);
        }
    }
}
