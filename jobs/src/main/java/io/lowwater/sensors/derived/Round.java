package io.lowwater.sensors.derived;

import io.lowwater.config.DerivedSettings;
import io.lowwater.config.WindowShape;
import io.lowwater.postgres.Catalog;
import io.lowwater.postgres.Sql;
import io.lowwater.sensors.alerts.Alerts;
import io.lowwater.sensors.reading.Stretch;
import io.lowwater.sensors.rollups.Rollups;
import io.lowwater.sensors.store.StoredWindow;
import io.lowwater.sensors.window.MeasureFigures;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One transaction's work on the {@link WorkQueue}. The caller holds its lock. */
final class Round {
    private static final int SENSORS_AT_ONCE = 5_000;

    private final Connection connection;
    private final DerivedSettings settings;
    private final WindowShape shape;
    private final ResultWriter writer;
    private final Alerts alerts;
    private final @Nullable Rollups rollups;

    Round(Connection connection, DerivedSettings settings, WindowShape shape, ResultWriter writer) throws SQLException {
        this.connection = connection;
        this.settings = settings;
        this.shape = shape;
        this.writer = writer;
        alerts = new Alerts(connection, settings.rules(), shape);
        rollups = settings.hasRollups() ? new Rollups(connection, settings) : null;
    }

    /** Derives all that follows from the windows as they are now. */
    void follow(ChangedWindows changed) throws SQLException {
        if (rollups != null) {
            for (String sensorId : changed.sensors()) {
                for (long start : changed.starts(sensorId)) {
                    rollups.touch(sensorId, start);
                }
            }
            rollups.openTouched();
        }
        String topic = settings.resultTopic();
        if (topic == null && settings.rules().isEmpty()) {
            return;
        }
        Set<ResultTopic.Key> gone = new HashSet<>(changed.mayBeGone());
        Set<String> losing = gone.stream().map(ResultTopic.Key::sensorId).collect(Collectors.toSet());
        for (List<Stretch> wave : waves(changed)) {
            update(alerts, wave, sensorId -> !losing.contains(sensorId), (sensorId, window) -> {
                if (topic != null && changed.contains(sensorId, window.start())) {
                    publish(topic, sensorId, window, gone);
                }
            });
        }
        if (topic != null) {
            for (ResultTopic.Key key : gone) {
                writer.sendTombstone(topic, ResultTopic.WINDOWS, key);
            }
        }
    }

    /** Derives results from all windows of the sensors. */
    void rebuild(Map<String, WorkQueue.Rebuild> sensors) throws SQLException {
        if (sensors.isEmpty()) {
            return;
        }
        if (rollups != null) {
            rollups.reopen(sensors.entrySet().stream()
                    .filter(one -> one.getValue().rollups())
                    .map(Map.Entry::getKey)
                    .toList());
        }
        String topic = settings.resultTopic();
        long from = Sql.atLeastEarliest(Catalog.windowsFrom(connection));
        boolean withAlerts = sensors.values().stream().anyMatch(WorkQueue.Rebuild::alerts);
        update(
                withAlerts ? alerts : new Alerts(connection, List.of(), shape),
                sensors.keySet().stream()
                        .map(id -> new Stretch(id, from, Alerts.END_OF_TIME))
                        .toList(),
                sensorId -> false,
                (sensorId, window) -> {
                    WorkQueue.Rebuild what = Objects.requireNonNull(sensors.get(sensorId));
                    if (rollups != null && what.rollups()) {
                        rollups.touch(sensorId, window.start());
                    }
                    if (topic != null && what.topic()) {
                        publish(topic, sensorId, window, new HashSet<>());
                    }
                });
        if (rollups != null) {
            rollups.openTouched();
        }
    }

    /** Raises the alerts of some sensors that have fallen silent. Returns whether there may be more. */
    boolean checkSilences() throws SQLException {
        List<Stretch> due = alerts.dueChecks(SENSORS_AT_ONCE);
        update(alerts, due, sensorId -> false, (sensorId, window) -> {});
        return due.size() == SENSORS_AT_ONCE;
    }

    /** Closes some periods that end by the time. Returns whether there may be more. */
    boolean closePeriods(long time) throws SQLException {
        return rollups != null && rollups.closeSome(time, shape.size());
    }

    private void update(Alerts by, List<Stretch> stretches, Predicate<String> lostNoMeasure, Alerts.Observer observer)
            throws SQLException {
        if (!stretches.isEmpty()) {
            writer.sendAlerts(settings.alertTopic(), by.update(stretches, lostNoMeasure, observer));
        }
    }

    private void publish(String topic, String sensorId, StoredWindow window, Set<ResultTopic.Key> gone)
            throws SQLException {
        for (MeasureFigures figures : window.measures()) {
            ResultTopic.Key key = new ResultTopic.Key(sensorId, figures.measure, window.start());
            gone.remove(key);
            writer.sendWindow(topic, key, window, figures);
        }
    }

    /** Groups of stretches, in each of which no sensor comes twice. */
    private List<List<Stretch>> waves(ChangedWindows changed) {
        List<List<Stretch>> byRank = new ArrayList<>();
        for (String sensorId : changed.sensors()) {
            List<Stretch> own = changed.stretches(sensorId, shape.slide());
            for (int rank = 0; rank < own.size(); rank++) {
                if (rank == byRank.size()) {
                    byRank.add(new ArrayList<>());
                }
                byRank.get(rank).add(own.get(rank));
            }
        }
        List<List<Stretch>> waves = new ArrayList<>();
        for (List<Stretch> rank : byRank) {
            for (int from = 0; from < rank.size(); from += SENSORS_AT_ONCE) {
                waves.add(rank.subList(from, Math.min(rank.size(), from + SENSORS_AT_ONCE)));
            }
        }
        return waves;
    }
}
