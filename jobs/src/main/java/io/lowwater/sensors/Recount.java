package io.lowwater.sensors;

import io.lowwater.config.SensorSettings;
import io.lowwater.config.WindowShape;
import io.lowwater.postgres.Catalog;
import io.lowwater.postgres.Sql;
import io.lowwater.sensors.kept.KeptReading;
import io.lowwater.sensors.kept.KeptReadings;
import io.lowwater.sensors.kept.KeptSince;
import io.lowwater.sensors.kept.Stretch;
import io.lowwater.sensors.kept.Withdrawal;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Computes windows from kept readings. A minimum cannot be undone, so this is the only way to leave a repeat or a withdrawn value out of one.
 *
 * <p>The sensors job and the reconciler fold every reading, and know of neither. Once a window has one, its row is marked as recounted, and they
 * leave it alone. Every reading passes through {@link #keep}, which recounts such a row whenever it gains one. No method commits.
 */
public final class Recount {
    private static final int WINDOWS_AT_ONCE = 5000;

    private final Connection connection;
    private final SensorSettings sensors;
    private final WindowShape shape;
    private final KeptReadings kept;

    /** One sensor's windows, by their numbers, from {@code first} through {@code last}. */
    private record Run(String sensorId, long first, long last) {}

    public Recount(Connection connection, SensorSettings sensors) {
        this.connection = connection;
        this.sensors = sensors;
        shape = sensors.window();
        kept = new KeptReadings(connection);
    }

    /** Keeps the readings, and recounts the windows that need it. A reading behind the horizon is left to the reconciler to refuse. */
    void keep(List<KeptReading> readings) throws SQLException {
        long horizon = Catalog.holdHorizons(connection).windows();
        kept.lock(readings.stream().map(one -> one.reading().sensorId()));
        long since = KeptSince.establish(connection, sensors);
        KeptReadings.Added added = kept.add(
                readings.stream().filter(one -> one.reading().ts() >= horizon).toList(),
                sensors.devices().dropsDuplicates());
        Map<String, List<Withdrawal>> withdrawals =
                Withdrawal.of(connection, added.stored().stream().map(Reading::sensorId));
        List<Run> runs =
                new ArrayList<>(recountedAmong(merged(added.stored().stream().map(this::windowsOf))));
        added.repeats().forEach(reading -> runs.add(windowsOf(reading)));
        for (Reading reading : added.stored()) {
            if (withdrawals.containsKey(reading.sensorId()) && !reading.equals(counted(reading, withdrawals))) {
                runs.add(windowsOf(reading));
            }
        }
        recount(runs.stream(), Math.max(since, horizon));
    }

    /** Waits for the other writers of these sensors' readings, and keeps them and {@code prune} waiting until the transaction ends. */
    public void lock(Stream<String> sensorIds) throws SQLException {
        Catalog.holdHorizons(connection);
        kept.lock(sensorIds);
    }

    /** Recounts each window that overlaps one of the stretches, unless some of its readings are not kept. The caller holds the {@link #lock}. */
    public void overlapping(List<Stretch> stretches) throws SQLException {
        recount(
                stretches.stream()
                        .map(one -> new Run(one.sensorId(), shape.first(one.from()), shape.last(one.to() - 1))),
                earliestStart());
    }

    /** Like {@link #overlapping}, for the windows that start in the stretches. */
    public void startingIn(List<Stretch> stretches) throws SQLException {
        recount(
                stretches.stream()
                        .map(one -> new Run(one.sensorId(), shape.last(one.from() - 1) + 1, shape.last(one.to() - 1))),
                earliestStart());
    }

    private long earliestStart() throws SQLException {
        return Math.max(
                KeptSince.establish(connection, sensors),
                Catalog.holdHorizons(connection).windows());
    }

    private Run windowsOf(Reading reading) {
        return new Run(reading.sensorId(), shape.first(reading.ts()), shape.last(reading.ts()));
    }

    /** Of each run, the part from its first recounted window to its last. */
    private List<Run> recountedAmong(List<Run> runs) throws SQLException {
        return Sql.list(
                connection,
                """
                select i.id, to_millis(w.first), to_millis(w.last)
                from unnest(?::text[], ?::bigint[], ?::bigint[]) as i (id, first, last),
                     lateral (select min(window_start) filter (where recounted) as first, max(window_start) filter (where recounted) as last
                              from window_rows
                              where sensor_id = i.id and window_start between from_millis(i.first) and from_millis(i.last)) w
                where w.first is not null""",
                row -> new Run(row.getString(1), shape.last(row.getLong(2)), shape.last(row.getLong(3))),
                Sql.texts(runs, Run::sensorId),
                Sql.longs(runs, run -> shape.start(run.first())),
                Sql.longs(runs, run -> shape.start(run.last())));
    }

    /** Joins the runs that overlap or touch, and sorts them in the order in which rows are locked. */
    private static List<Run> merged(Stream<Run> runs) {
        List<Run> merged = new ArrayList<>();
        runs.distinct()
                .sorted(Comparator.comparing(Run::sensorId).thenComparingLong(Run::first))
                .forEachOrdered(run -> {
                    Run before = merged.isEmpty() ? null : merged.get(merged.size() - 1);
                    if (before != null
                            && before.sensorId().equals(run.sensorId())
                            && run.first() <= before.last() + 1) {
                        merged.set(
                                merged.size() - 1,
                                new Run(run.sensorId(), before.first(), Math.max(before.last(), run.last())));
                    } else {
                        merged.add(run);
                    }
                });
        return merged;
    }

    /** Recounts the windows of the runs that start at the time or later, a bounded number at once. */
    private void recount(Stream<Run> runs, long earliestStart) throws SQLException {
        List<Run> group = new ArrayList<>();
        long windows = 0;
        for (Run run : merged(runs)) {
            for (long first = Math.max(run.first(), shape.last(earliestStart - 1) + 1);
                    first <= run.last();
                    first += WINDOWS_AT_ONCE) {
                Run piece = new Run(run.sensorId(), first, Math.min(run.last(), first + WINDOWS_AT_ONCE - 1));
                group.add(piece);
                windows += piece.last() - first + shape.size() / shape.slide();
                if (windows >= WINDOWS_AT_ONCE) {
                    recount(group);
                    group.clear();
                    windows = 0;
                }
            }
        }
        if (!group.isEmpty()) {
            recount(group);
        }
    }

    /** A window whose values are all withdrawn gets a row without readings, which no view shows and which keeps the other writers out. */
    private void recount(List<Run> runs) throws SQLException {
        Map<String, List<Withdrawal>> withdrawals =
                Withdrawal.of(connection, runs.stream().map(Run::sensorId));
        List<Series> series = runs.stream()
                .map(run -> new Series(run.sensorId(), 0, run.first() - 1))
                .toList();
        kept.read(
                runs.stream()
                        .map(run -> new Stretch(run.sensorId(), shape.start(run.first()), shape.end(run.last())))
                        .toList(),
                (one, run) -> {
                    Pane pane = Objects.requireNonNull(
                            series.get(run).pane(shape, one.reading().ts()));
                    pane.unwrittenFrom = pane.firstWindow;
                    Reading reading = counted(one.reading(), withdrawals);
                    for (int i = 0; reading != null && i < reading.values().length; i++) {
                        MeasureFigures figures = pane.of(reading.values()[i].measure());
                        figures.foldValue(reading.ts(), reading.values()[i].number());
                        figures.reconciled += one.late() ? 1 : 0;
                    }
                });
        List<WindowShare> windows = new ArrayList<>();
        for (int i = 0; i < runs.size(); i++) {
            series.get(i).emitChanged(shape, runs.get(i).first(), runs.get(i).last(), windows::add);
        }
        WindowRows.saveRecounted(connection, shape, windows);
    }

    /** The reading without its withdrawn values, or null if all are. */
    private static @Nullable Reading counted(Reading reading, Map<String, List<Withdrawal>> withdrawals) {
        List<Withdrawal> own = withdrawals.get(reading.sensorId());
        return own == null
                ? reading
                : reading.only(value -> own.stream().noneMatch(withdrawal -> withdrawal.takes(reading, value)));
    }
}
