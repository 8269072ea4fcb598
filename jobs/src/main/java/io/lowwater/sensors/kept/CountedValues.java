package io.lowwater.sensors.kept;

import io.lowwater.core.Times;
import io.lowwater.postgres.Sql;
import io.lowwater.sensors.reading.Stretch;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.ObjIntConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads some sensors' kept values that are not withdrawn, in order of time. Many sensors share each statement. */
public final class CountedValues {
    private static final String CHUNKS = """
            select %s, i.n from unnest(?::text[], ?::text[], ?::bigint[], ?::bigint[]) with ordinality as i (id, measure, start, stop, n),
            lateral (select * from reading_chunks c
                     where c.sensor_id = i.id and c.last_at >= from_millis(i.start) and c.last_at < from_millis(i.stop)
                       and (i.measure is null or i.measure = any (c.measures)) %%s) c""".formatted(Chunk.READ);

    private final Connection connection;
    private final Map<String, List<Withdrawal>> withdrawals;

    /** One sensor's values in a stretch of time: those of one measure, or for null, all. */
    public record Series(Stretch stretch, @Nullable String measure) {}

    /** Takes the values of the series with this index. All of one series come before those of the next. */
    public interface Visitor {
        /** For a series of all measures, the value means nothing. */
        void visit(int series, long time, double value, boolean late);
    }

    public CountedValues(Connection connection, Collection<String> sensorIds) throws SQLException {
        this.connection = connection;
        withdrawals = Withdrawal.of(connection, sensorIds.stream());
    }

    /**
     * For each series, the time of a value close to its end, or {@link Times#NONE} if none was found. Chunks may overlap, so that need not be the very last
     * one: whoever needs that reads on from here.
     */
    public long[] nearEnd(List<Series> series) throws SQLException {
        return near(series, true);
    }

    /** Like {@link #nearEnd}, for a value close to each series' start. */
    public long[] nearStart(List<Series> series) throws SQLException {
        return near(series, false);
    }

    /** Holds only one hour of one series in memory. It needs a transaction. */
    public void read(List<Series> series, Visitor visitor) throws SQLException {
        List<KeptReading> hour = new ArrayList<>();
        int[] current = {0};
        each(
                series,
                "and c.first_at < from_millis(i.stop - " + Chunk.HOUR + ") order by c.last_at offset 0",
                Chunk.HOUR,
                (chunk, index) -> {
                    if (!hour.isEmpty()
                            && (index != current[0]
                                    || Chunk.hourOf(chunk.lastAt())
                                            != Chunk.hourOf(
                                                    hour.get(0).reading().ts()))) {
                        flush(hour, current[0], series, visitor);
                    }
                    current[0] = index;
                    for (KeptReading kept : chunk.readings()) {
                        if (counts(series.get(index), kept)) {
                            hour.add(kept);
                        }
                    }
                });
        flush(hour, current[0], series, visitor);
    }

    private static void flush(List<KeptReading> hour, int index, List<Series> series, Visitor visitor) {
        hour.sort(KeptReading.BY_TIME);
        for (KeptReading kept : hour) {
            String measure = series.get(index).measure();
            visitor.visit(
                    index,
                    kept.reading().ts(),
                    measure == null ? 0 : kept.reading().number(measure),
                    kept.late());
        }
        hour.clear();
    }

    /** Looks at one chunk of each series at a time, and narrows the series until that chunk has a value. */
    private long[] near(List<Series> all, boolean backward) throws SQLException {
        long[] found = new long[all.size()];
        Arrays.fill(found, Times.NONE);
        List<Series> left = new ArrayList<>(all);
        List<Integer> open = IntStream.range(0, all.size()).boxed().toList();
        while (!open.isEmpty()) {
            open.forEach(i -> left.set(i, withoutWithdrawnEdge(left.get(i), backward)));
            List<Integer> asked = open.stream()
                    .filter(i ->
                            left.get(i).stretch().from() < left.get(i).stretch().to())
                    .toList();
            List<Integer> again = new ArrayList<>();
            each(
                    asked.stream().map(left::get).toList(),
                    "order by c.last_at " + (backward ? "desc" : "") + " limit 1",
                    0,
                    (chunk, index) -> {
                        int i = asked.get(index);
                        Series series = left.get(i);
                        for (KeptReading kept : chunk.readings()) {
                            if ((backward || found[i] == Times.NONE) && counts(series, kept)) {
                                found[i] = kept.reading().ts();
                            }
                        }
                        if (found[i] == Times.NONE) {
                            left.set(i, narrowed(series, backward, chunk.lastAt(), chunk.lastAt() + 1));
                            again.add(i);
                        }
                    });
            open = again;
        }
        return found;
    }

    /** A probe may be withdrawn for months, and each new reading would otherwise walk over all that time. */
    private Series withoutWithdrawnEdge(Series series, boolean backward) {
        Stretch stretch = series.stretch();
        for (Withdrawal one : withdrawals.getOrDefault(stretch.sensorId(), List.of())) {
            if ((one.measure() == null || Objects.equals(one.measure(), series.measure()))
                    && one.stretch().holds(backward ? stretch.to() - 1 : stretch.from())) {
                return narrowed(
                        series, backward, one.stretch().from(), one.stretch().to());
            }
        }
        return series;
    }

    /** What is left of the series once a walk has passed over the time from one bound to the other. */
    private static Series narrowed(Series series, boolean backward, long from, long to) {
        Stretch old = series.stretch();
        return new Series(
                backward ? new Stretch(old.sensorId(), old.from(), from) : new Stretch(old.sensorId(), to, old.to()),
                series.measure());
    }

    private boolean counts(Series series, KeptReading kept) {
        KeptReading rest = series.stretch().holds(kept.reading().ts()) ? Withdrawal.without(withdrawals, kept) : null;
        String measure = series.measure();
        return rest != null && (measure == null || !Double.isNaN(rest.reading().number(measure)));
    }

    /** Visits the chunks that end in each series, or up to so many milliseconds after it. */
    private void each(List<Series> series, String tail, long beyond, ObjIntConsumer<Chunk> visitor)
            throws SQLException {
        if (!series.isEmpty()) {
            Sql.each(
                    connection,
                    CHUNKS.formatted(tail),
                    row -> visitor.accept(Chunk.read(row), row.getInt("n") - 1),
                    Sql.texts(series, one -> one.stretch().sensorId()),
                    series.stream().map(Series::measure).toArray(String[]::new),
                    Sql.longs(series, one -> one.stretch().from()),
                    Sql.longs(series, one -> one.stretch().to() + beyond));
        }
    }
}
