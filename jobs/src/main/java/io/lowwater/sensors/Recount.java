package io.lowwater.sensors;

import io.lowwater.config.SensorSettings;
import io.lowwater.config.WindowShape;
import io.lowwater.postgres.Catalog;
import io.lowwater.sensors.WindowShare.WindowKey;
import io.lowwater.sensors.kept.KeptReading;
import io.lowwater.sensors.kept.KeptReadings;
import io.lowwater.sensors.kept.KeptSince;
import io.lowwater.sensors.kept.Withdrawal;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Computes windows from kept readings. A minimum cannot be undone, so this is the only way to leave a repeat or a withdrawn value out of one.
 *
 * <p>The sensors job and the reconciler fold every reading, and know of neither. Once a window has one, its row is marked as recounted, and they
 * leave it to {@link ReadingKeeper}. The caller holds {@link KeptReadings#lock}, and no method commits.
 */
public final class Recount {
    private final Connection connection;
    private final WindowShape shape;
    private final List<String> named;

    public Recount(Connection connection, SensorSettings sensors) {
        this.connection = connection;
        shape = sensors.window();
        named = sensors.measureNames();
    }

    /** Recounts each window that overlaps one of the stretches, unless some of its readings are not kept. */
    public void overlapping(List<Stretch> stretches) throws SQLException {
        recount(stretches.stream()
                .map(one -> new WindowRun(one.sensorId(), shape.first(one.from()), shape.last(one.to() - 1))));
    }

    /** Like {@link #overlapping}, for the windows that start in the stretches. */
    public void startingIn(List<Stretch> stretches) throws SQLException {
        recount(stretches.stream()
                .map(one -> new WindowRun(one.sensorId(), shape.last(one.from() - 1) + 1, shape.last(one.to() - 1))));
    }

    private void recount(Stream<WindowRun> runs) throws SQLException {
        long earliestStart = Math.max(
                KeptSince.require(connection), Catalog.holdHorizons(connection).windows());
        for (List<WindowRun> group : WindowRun.inGroups(shape, runs, earliestStart)) {
            RecountedRows.save(connection, shape, figures(group));
        }
    }

    /**
     * The right figures of the runs' windows. One whose values are all withdrawn has figures without readings. Its row shows in no view, and keeps
     * the writers of shares out.
     */
    SortedMap<WindowKey, Figures> figures(List<WindowRun> runs) throws SQLException {
        if (runs.isEmpty()) {
            return new TreeMap<>();
        }
        SortedMap<WindowKey, Figures> windows =
                fold(runs, Withdrawal.of(connection, runs.stream().map(WindowRun::sensorId)));
        Map<WindowKey, Figures> withUnnamed = RecountedRows.withUnnamedMeasures(connection, shape, runs, named);
        if (!withUnnamed.isEmpty()) {
            Map<WindowKey, Figures> kept = fold(runs, Map.of());
            withUnnamed.forEach((key, stored) -> {
                Figures spared = unnamedAndNotKept(stored, kept.getOrDefault(key, new Figures()));
                Set<String> names =
                        spared.measures().stream().map(one -> one.measure).collect(Collectors.toSet());
                windows.put(
                        key,
                        windows.getOrDefault(key, new Figures())
                                .only(measure -> !names.contains(measure))
                                .add(spared));
            });
        }
        return windows;
    }

    /** No repair fills in the values of a measure that the settings no longer name. If some are not kept, its stored figures must stay. */
    private Figures unnamedAndNotKept(Figures stored, Figures kept) {
        return stored.only(
                measure -> !named.contains(measure) && stored.of(measure).readings > kept.of(measure).readings);
    }

    private SortedMap<WindowKey, Figures> fold(List<WindowRun> runs, Map<String, List<Withdrawal>> withdrawals)
            throws SQLException {
        List<Series> series = runs.stream()
                .map(run -> new Series(run.sensorId(), 0, run.first() - 1))
                .toList();
        new KeptReadings(connection)
                .read(runs.stream().map(run -> run.stretch(shape)).toList(), (kept, run) -> {
                    Pane pane = Objects.requireNonNull(
                            series.get(run).pane(shape, kept.reading().ts()));
                    pane.unwrittenFrom = pane.firstWindow;
                    KeptReading counted = Withdrawal.without(withdrawals, kept);
                    if (counted != null) {
                        pane.foldKept(counted);
                    }
                });
        SortedMap<WindowKey, Figures> windows = new TreeMap<>();
        for (int i = 0; i < runs.size(); i++) {
            series.get(i)
                    .emitChanged(
                            shape,
                            runs.get(i).first(),
                            runs.get(i).last(),
                            window -> windows.put(window.key(), window.figures()));
        }
        return windows;
    }
}
