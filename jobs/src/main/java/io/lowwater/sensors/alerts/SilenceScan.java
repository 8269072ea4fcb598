package io.lowwater.sensors.alerts;

import io.lowwater.config.AlertRule;
import io.lowwater.core.Limits;
import io.lowwater.core.Times;
import io.lowwater.sensors.reading.Stretch;
import io.lowwater.sensors.store.StoredWindow;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.Stream;

/** Finds a silence rule's alerts, from the last window before the changed stretch to the first one after it, or to the present. */
final class SilenceScan implements RuleScan {
    private final AlertRule.Silence rule;
    private final Stretch stretch;
    private final long present;
    private final List<Alert> found = new ArrayList<>(0);
    private long replacedFrom = Times.NONE;
    private long replacedUntil = Alerts.END_OF_TIME;
    private long lastStart = Times.NONE;
    private long lastEnd = Times.NONE;
    private long lastWritten = Times.NONE;
    private boolean reachedEnd;
    private boolean wasOngoing;
    private boolean isOngoing;

    /** The present is a time at which every reading in Kafka was stored, or {@link Times#NONE}. */
    SilenceScan(AlertRule.Silence rule, Stretch stretch, long present) {
        this.rule = rule;
        this.stretch = stretch;
        this.present = present;
    }

    /** Takes the last window before the stretch, which may have been pruned. */
    void follow(StoredWindow previous) {
        replacedFrom = previous.end();
        remember(previous);
    }

    @Override
    public boolean take(StoredWindow window) {
        if (lastEnd != Times.NONE && window.start() - lastEnd >= rule.silentFor()) {
            found.add(new Alert(stretch.sensorId(), rule.name(), lastEnd, window.start(), false, null, true));
        }
        remember(window);
        boolean isPastChanges = window.start() >= stretch.to();
        replacedUntil = isPastChanges ? window.end() : replacedUntil;
        return !isPastChanges;
    }

    @Override
    public void end() {
        reachedEnd = true;
    }

    @Override
    public AlertRows.Selection replaced() {
        return new AlertRows.Selection(stretch.sensorId(), rule.name(), replacedFrom, replacedUntil);
    }

    /** A sensor whose last window was written after the present is still being heard from, as in a backfill, so no new silence begins there. */
    @Override
    public List<Alert> found(List<Alert> stored) {
        wasOngoing = stored.stream().anyMatch(Alert::ongoing);
        Alert open = new Alert(stretch.sensorId(), rule.name(), lastEnd, Times.NONE, true, null, true);
        isOngoing = reachedEnd
                && lastEnd != Times.NONE
                && present - lastEnd >= rule.silentFor()
                && (lastWritten <= present || stored.contains(open));
        return isOngoing ? Stream.concat(found.stream(), Stream.of(open)).toList() : found;
    }

    /**
     * Whether the sensor's next check may have to come sooner than it is scheduled: the sensor is new, a silence of it was ongoing, or its last
     * window is gone. A later window only makes the check come too soon, which costs less than moving it every time.
     */
    boolean movesCheck() {
        return replacedFrom == Times.NONE || wasOngoing || (reachedEnd && lastStart < stretch.to() - 1);
    }

    /** The present at which the sensor must be looked at again. It is empty if its silence is an alert already, or if it has no window. */
    OptionalLong nextCheck() {
        if (!reachedEnd) {
            return OptionalLong.of(Limits.EARLIEST_TIME);
        }
        return isOngoing || lastEnd == Times.NONE
                ? OptionalLong.empty()
                : OptionalLong.of(Math.max(lastEnd + rule.silentFor(), lastWritten));
    }

    private void remember(StoredWindow window) {
        lastStart = window.start();
        lastEnd = window.end();
        lastWritten = window.updatedAt();
    }
}
