package io.lowwater.sensors.alerts;

import io.lowwater.config.AlertRule;
import io.lowwater.config.WindowShape;
import io.lowwater.core.Limits;
import io.lowwater.core.Times;
import io.lowwater.postgres.Catalog;
import io.lowwater.postgres.Sql;
import io.lowwater.sensors.reading.Stretch;
import io.lowwater.sensors.store.StoredWindow;
import io.lowwater.sensors.store.WindowScan;
import io.lowwater.sensors.store.WindowTables;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Brings the stored alerts into line with the windows, within the caller's transaction. Only one may be at work at a time. */
public final class Alerts {
    /** Later than any window, and still a time that PostgreSQL holds. */
    public static final long END_OF_TIME = 2 * Limits.LATEST_TIME;

    private static final long LIKELY_LOOK_BACK = 4;

    private final Connection connection;
    private final List<AlertRule> rules;
    private final WindowShape shape;
    private final long windowsFrom;
    private final long present;

    /** Is shown windows as they are read. */
    public interface Observer {
        void take(String sensorId, StoredWindow window) throws SQLException;
    }

    /** The alerts that are new or changed, and those that no longer exist. */
    public record Changes(List<Alert> saved, List<Alert> withdrawn) {}

    public Alerts(Connection connection, List<AlertRule> rules, WindowShape shape) throws SQLException {
        this.connection = connection;
        this.rules = rules;
        this.shape = shape;
        windowsFrom = Catalog.windowsFrom(connection);
        present = SilenceChecks.present(connection);
    }

    /**
     * Updates the alerts that windows starting in the stretches bear on. Each stretch is of another sensor.
     *
     * @param lostNoMeasure tells the sensors none of whose changed windows has lost a measure
     * @param observer is shown each window in the stretches, so that nobody need read them again
     */
    public Changes update(List<Stretch> stretches, Predicate<String> lostNoMeasure, Observer observer)
            throws SQLException {
        Map<Boolean, List<SensorScan>> byDoubt = scan(stretches, lostNoMeasure, false, observer).stream()
                .collect(Collectors.partitioningBy(scan -> scan.spells.stream().anyMatch(SpellScan::isUnsure)));
        List<SensorScan> scans = new ArrayList<>(byDoubt.getOrDefault(false, List.of()));
        scans.addAll(scan(
                byDoubt.getOrDefault(true, List.of()).stream()
                        .map(scan -> scan.stretch)
                        .toList(),
                lostNoMeasure,
                true,
                (sensorId, window) -> {}));
        Changes changes = store(scans.stream().flatMap(SensorScan::all).toList());
        Map<String, OptionalLong> checks = new HashMap<>();
        for (SensorScan scan : scans) {
            if (isSilenceCheck(scan.stretch) || scan.silences.stream().anyMatch(SilenceScan::movesCheck)) {
                checks.put(
                        scan.stretch.sensorId(),
                        scan.silences.stream()
                                .flatMapToLong(silence -> silence.nextCheck().stream())
                                .min());
            }
        }
        SilenceChecks.schedule(connection, checks);
        return changes;
    }

    /** For up to so many sensors that may have fallen silent by now, the stretch with which {@link #update} finds out. */
    public List<Stretch> dueChecks(int most) throws SQLException {
        return SilenceChecks.due(connection, present, most).stream()
                .map(id -> new Stretch(id, END_OF_TIME, END_OF_TIME))
                .toList();
    }

    /** Records the spells that are under way at the time, before the sensors' earlier windows are pruned. */
    public void rememberSpells(List<String> sensorIds, long time) throws SQLException {
        List<SpellScan> spells =
                lookBack(
                                sensorIds.stream()
                                        .map(id -> new Stretch(id, time, time))
                                        .toList(),
                                sensorId -> false,
                                true)
                        .stream()
                        .flatMap(scan -> scan.spells.stream())
                        .toList();
        Sql.update(connection, "delete from pruned_spells where sensor_id = any (?)", (Object)
                sensorIds.toArray(String[]::new));
        AlertRows.PRUNED_SPELLS.save(
                connection,
                spells.stream().flatMap(scan -> scan.underWay().stream()).toList());
    }

    private List<SensorScan> scan(
            List<Stretch> stretches, Predicate<String> lostNoMeasure, boolean thorough, Observer observer)
            throws SQLException {
        List<SensorScan> scans = lookBack(stretches, lostNoMeasure, thorough);
        WindowScan.forward(
                connection, scans.stream().map(scan -> forward(scan, observer)).toList());
        scans.forEach(SensorScan::end);
        return scans;
    }

    /** The first page has room for the stretch and the window after it. */
    private WindowScan forward(SensorScan scan, Observer observer) {
        Stretch stretch = scan.stretch;
        long likelyWindows = (stretch.to() - 1 - stretch.from()) / shape.slide() + 2;
        return new WindowScan(stretch.sensorId(), stretch.from(), likelyWindows, window -> {
            if (stretch.holds(window.start())) {
                observer.take(stretch.sensorId(), window);
            }
            return scan.take(window);
        });
    }

    /** Makes the scans, and tells them what came before their stretches. */
    private List<SensorScan> lookBack(List<Stretch> stretches, Predicate<String> lostNoMeasure, boolean thorough)
            throws SQLException {
        List<SensorScan> scans =
                stretches.stream().map(stretch -> scanOf(stretch, thorough)).toList();
        List<SensorScan> ruled = scans.stream().filter(SensorScan::hasRules).toList();
        WindowScan.backward(
                connection,
                ruled.stream()
                        .map(scan -> new WindowScan(scan.stretch.sensorId(), scan.stretch.from(), 1, scan::follow))
                        .toList(),
                windowsFrom);
        dropScansWithoutMeasure(ruled.stream()
                .filter(scan -> scan.mayLackMeasure() && lostNoMeasure.test(scan.stretch.sensorId()))
                .toList());

        List<SensorScan> undecided = ruled.stream()
                .filter(scan -> scan.hasPrevious() && scan.looksBack())
                .toList();
        List<SpellScan> spells = lookingBack(undecided);
        AlertRows.ALERTS.readLast(
                connection, spells.stream().map(SpellScan::earlier).toList(), (alert, index) -> spells.get(index)
                        .know(alert));
        WindowScan.backward(
                connection,
                undecided.stream()
                        .map(scan -> new WindowScan(
                                scan.stretch.sensorId(), scan.stretch.from(), LIKELY_LOOK_BACK, scan::takeEarlier))
                        .toList(),
                windowsFrom);

        if (windowsFrom != Times.NONE) {
            List<SpellScan> atHorizon = lookingBack(ruled);
            AlertRows.PRUNED_SPELLS.readLast(
                    connection,
                    atHorizon.stream().map(SpellScan::earlier).toList(),
                    (spell, index) -> atHorizon.get(index).takePruned(spell));
            followPruned(ruled.stream().filter(scan -> !scan.hasPrevious()).toList());
        }
        return scans;
    }

    /**
     * Under a rule without a max-gap, windows that never had its measure change no alert. Their scan must not start, since
     * for a sensor that lacks the measure it would read the whole history at each new window.
     */
    private void dropScansWithoutMeasure(List<SensorScan> scans) throws SQLException {
        WindowScan.forward(
                connection,
                scans.stream()
                        .map(scan -> new WindowScan(
                                scan.stretch.sensorId(), scan.stretch.from(), LIKELY_LOOK_BACK, scan::lookForMeasures))
                        .toList());
        scans.forEach(SensorScan::dropScansWithoutMeasure);
    }

    private void followPruned(List<SensorScan> scans) throws SQLException {
        Map<String, Long> ends =
                WindowTables.lastPrunedEnds(connection, Sql.texts(scans, scan -> scan.stretch.sensorId()));
        for (SensorScan scan : scans) {
            Long end = ends.get(scan.stretch.sensorId());
            if (end != null) {
                scan.silences.forEach(
                        silence -> silence.follow(new StoredWindow(end - shape.size(), end, Times.NONE, List.of())));
            }
        }
    }

    /** Whether the stretch is one of {@link #dueChecks}. It lies after all windows, so its scan finds just the sensor's last one. */
    private static boolean isSilenceCheck(Stretch stretch) {
        return stretch.from() == END_OF_TIME;
    }

    private static List<SpellScan> lookingBack(List<SensorScan> scans) {
        return scans.stream()
                .flatMap(scan -> scan.spells.stream())
                .filter(SpellScan::looksBack)
                .toList();
    }

    private SensorScan scanOf(Stretch stretch, boolean thorough) {
        SensorScan scan = new SensorScan(stretch);
        for (AlertRule rule : rules) {
            if (!rule.sensors().matches(stretch.sensorId())) {
                continue;
            }
            if (rule instanceof AlertRule.Silence silence) {
                scan.add(new SilenceScan(silence, stretch, present));
            } else if (rule instanceof AlertRule.Threshold threshold && !isSilenceCheck(stretch)) {
                scan.add(new SpellScan(threshold, stretch, shape, windowsFrom, thorough));
            }
        }
        return scan;
    }

    private Changes store(List<RuleScan> scans) throws SQLException {
        Map<Integer, List<Alert>> stored = new HashMap<>();
        AlertRows.ALERTS.read(
                connection, scans.stream().map(RuleScan::replaced).toList(), (alert, index) -> stored.computeIfAbsent(
                                index, key -> new ArrayList<>())
                        .add(alert));
        Changes rows = new Changes(new ArrayList<>(), new ArrayList<>());
        List<Alert> noLongerRaised = new ArrayList<>();
        for (int i = 0; i < scans.size(); i++) {
            List<Alert> old = stored.getOrDefault(i, List.of());
            Map<Long, Alert> byStart = new HashMap<>();
            old.forEach(alert -> byStart.put(alert.startedAt(), alert));
            for (Alert alert : scans.get(i).found(old)) {
                Alert before = byStart.remove(alert.startedAt());
                if (!alert.equals(before)) {
                    rows.saved().add(alert);
                }
                if (before != null && before.raised() && !alert.raised()) {
                    noLongerRaised.add(before);
                }
            }
            rows.withdrawn().addAll(byStart.values());
        }
        AlertRows.ALERTS.delete(connection, rows.withdrawn());
        AlertRows.ALERTS.save(connection, rows.saved());
        return new Changes(
                rows.saved().stream().filter(Alert::raised).toList(),
                Stream.concat(rows.withdrawn().stream().filter(Alert::raised), noLongerRaised.stream())
                        .toList());
    }
}
