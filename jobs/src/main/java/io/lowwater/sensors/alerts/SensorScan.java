package io.lowwater.sensors.alerts;

import io.lowwater.sensors.reading.Stretch;
import io.lowwater.sensors.store.StoredWindow;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** All rules' scans of one changed stretch, which share each window that is read. */
final class SensorScan {
    final Stretch stretch;
    final List<SpellScan> spells = new ArrayList<>(1);
    final List<SilenceScan> silences = new ArrayList<>(1);
    private final List<RuleScan> going = new ArrayList<>(2);
    private boolean hasPrevious;

    SensorScan(Stretch stretch) {
        this.stretch = stretch;
    }

    void add(SpellScan scan) {
        spells.add(scan);
        going.add(scan);
    }

    void add(SilenceScan scan) {
        silences.add(scan);
        going.add(scan);
    }

    Stream<RuleScan> all() {
        return Stream.concat(spells.stream(), silences.stream());
    }

    boolean hasRules() {
        return !spells.isEmpty() || !silences.isEmpty();
    }

    boolean hasPrevious() {
        return hasPrevious;
    }

    /** Takes the last window before the stretch, and wants no other. */
    boolean follow(StoredWindow previous) {
        hasPrevious = true;
        spells.forEach(scan -> scan.follow(previous));
        silences.forEach(scan -> scan.follow(previous));
        return false;
    }

    boolean mayLackMeasure() {
        return spells.stream().anyMatch(SpellScan::mayLackMeasure);
    }

    /** Takes the next window from the stretch's start on, until the measure of each rule has been seen in the stretch. */
    boolean lookForMeasures(StoredWindow window) {
        if (!stretch.holds(window.start())) {
            return false;
        }
        spells.forEach(scan -> scan.lookForMeasure(window));
        return mayLackMeasure() && window.start() < stretch.to() - 1;
    }

    /** Ends the scans whose measure {@link #lookForMeasures} has not seen. */
    void dropScansWithoutMeasure() {
        going.removeIf(scan -> scan instanceof SpellScan spell && spell.mayLackMeasure());
        spells.removeIf(SpellScan::mayLackMeasure);
    }

    boolean looksBack() {
        return spells.stream().anyMatch(SpellScan::looksBack);
    }

    boolean takeEarlier(StoredWindow window) {
        spells.stream().filter(SpellScan::looksBack).forEach(scan -> scan.takeEarlier(window));
        return looksBack();
    }

    /** Takes the next window from the stretch's start on. It wants the whole stretch even if no rule is for the sensor. */
    boolean take(StoredWindow window) {
        going.removeIf(scan -> !scan.take(window));
        return !going.isEmpty() || window.start() < stretch.to() - 1;
    }

    void end() {
        going.forEach(RuleScan::end);
    }
}
