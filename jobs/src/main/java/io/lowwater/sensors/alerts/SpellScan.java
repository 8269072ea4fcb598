package io.lowwater.sensors.alerts;

import io.lowwater.config.AlertRule;
import io.lowwater.config.WindowShape;
import io.lowwater.core.Times;
import io.lowwater.sensors.alerts.Alert.Extreme;
import io.lowwater.sensors.reading.Stretch;
import io.lowwater.sensors.store.StoredWindow;
import io.lowwater.sensors.window.MeasureFigures;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Finds a threshold rule's spells. It first walks back to learn the spell that was under way where the changed stretch begins, and then forward
 * until a spell can no longer have been touched.
 *
 * <p>A spell may have lasted for months, and gains a window every few seconds. So the walk back stops at a window of a stored spell, and takes that
 * spell's start. If an earlier window has changed too, its own scan comes later, walks forward through the whole spell and corrects that.
 */
final class SpellScan implements RuleScan {
    /** A spell of so many windows is stored even if it is no alert yet, which bounds the walk back. */
    private static final long LONG_SPELL = 16;

    private final AlertRule.Threshold rule;
    private final Stretch stretch;
    private final long lastChangedEnd;
    private final long shortestStored;
    private final boolean thorough;
    private final List<Alert> found = new ArrayList<>(0);

    /** The spell that is under way has these bounds, if it has an extreme. */
    private @Nullable Extreme extreme;

    private long start;
    private long end;

    /** The start of the last window before the stretch, of any measure. */
    private long previousStart = Times.NONE;

    private long replacedFrom;
    private long replacedUntil = Alerts.END_OF_TIME;
    private @Nullable Alert storedBefore;
    private boolean looksBack = true;

    /** A value that no window which the walk back skipped lies beyond. */
    private double skippedBound = Double.NaN;

    private boolean unsure;

    /** True while no window of the measure has been seen, either just before the stretch or in it, under a rule without a max-gap. */
    private boolean mayLackMeasure;

    /** A thorough scan skips windows only where it knows their extreme. */
    SpellScan(AlertRule.Threshold rule, Stretch stretch, WindowShape shape, long windowsFrom, boolean thorough) {
        this.rule = rule;
        this.stretch = stretch;
        this.thorough = thorough;
        lastChangedEnd = stretch.to() - 1 + shape.size();
        shortestStored = Math.min(rule.heldFor(), shape.size() + (LONG_SPELL - 1) * shape.slide());
        replacedFrom = windowsFrom;
    }

    /** Takes the last window before the stretch. A spell may be under way there, unless that window has the measure and does not breach. */
    void follow(StoredWindow previous) {
        previousStart = previous.start();
        replacedFrom = previous.start() + 1;
        MeasureFigures figures = previous.find(rule.measure());
        looksBack = figures == null || rule.isBreachedBy(figures.min, figures.max);
        mayLackMeasure = figures == null && !rule.hasMaxGap();
    }

    boolean mayLackMeasure() {
        return mayLackMeasure;
    }

    /** Takes a window of the stretch, only to see whether it has the measure. */
    void lookForMeasure(StoredWindow window) {
        mayLackMeasure &= window.find(rule.measure()) == null;
    }

    boolean looksBack() {
        return looksBack;
    }

    /** The alerts that start before the stretch. */
    AlertRows.Selection earlier() {
        return new AlertRows.Selection(stretch.sensorId(), rule.name(), Times.NONE, stretch.from());
    }

    /** Takes the last of the {@link #earlier} alerts. */
    void know(Alert stored) {
        storedBefore = stored;
    }

    /** Takes the windows before the stretch, the last one first. */
    void takeEarlier(StoredWindow window) {
        MeasureFigures figures = window.find(rule.measure());
        if (isGapBefore(window.end()) || (figures != null && !rule.isBreachedBy(figures.min, figures.max))) {
            looksBack = false;
        } else if (figures != null) {
            prepend(window.start(), window.end(), extremeOf(window, figures));
            if (storedBefore != null
                    && storedBefore.startedAt() <= window.start()
                    && window.end() <= storedBefore.endedAt()) {
                skipTo(storedBefore, window);
            }
        }
    }

    /** Takes the spell that was under way at the last pruned window, once the walk back has run out of windows. */
    void takePruned(Alert spell) {
        if (!isGapBefore(spell.endedAt())) {
            prepend(spell.startedAt(), spell.endedAt(), Objects.requireNonNull(spell.extreme()));
        }
    }

    /** The spell that is under way, however short. */
    Optional<Alert> underWay() {
        return Optional.ofNullable(extreme)
                .map(known -> new Alert(stretch.sensorId(), rule.name(), start, end, true, known, false));
    }

    @Override
    public boolean take(StoredWindow window) {
        boolean isPastChanges = window.start() >= stretch.to();
        if (extreme != null && window.start() - end > rule.maxGap()) {
            close(end, false);
        }
        if (isPastChanges && extreme == null && window.start() - lastChangedEnd > rule.maxGap()) {
            replacedUntil = window.start();
            return false;
        }
        MeasureFigures figures = window.find(rule.measure());
        if (figures == null) {
            return true;
        }
        if (rule.isBreachedBy(figures.min, figures.max)) {
            start = extreme == null ? window.start() : start;
            end = window.end();
            extreme = worse(extreme, extremeOf(window, figures));
            return true;
        }
        close(rule.hasMaxGap() ? end : Math.max(end, window.start()), false);
        replacedUntil = isPastChanges ? window.start() : replacedUntil;
        return !isPastChanges;
    }

    @Override
    public void end() {
        close(end, true);
    }

    /** Whether a spell's extreme may lie among the windows that were skipped. Only a thorough scan can then tell it. */
    boolean isUnsure() {
        return unsure;
    }

    @Override
    public AlertRows.Selection replaced() {
        return new AlertRows.Selection(stretch.sensorId(), rule.name(), replacedFrom, replacedUntil);
    }

    @Override
    public List<Alert> found(List<Alert> stored) {
        return found;
    }

    private void skipTo(Alert stored, StoredWindow window) {
        Extreme storedExtreme = Objects.requireNonNull(stored.extreme());
        if (storedExtreme.windowStart() <= window.start()) {
            prepend(stored.startedAt(), window.end(), storedExtreme);
            looksBack = false;
        } else if (!thorough) {
            // The extreme was in a window that has changed. Most often it still is there, or has been passed.
            prepend(stored.startedAt(), window.end(), Objects.requireNonNull(extreme));
            skippedBound = storedExtreme.value();
            looksBack = false;
        }
    }

    private boolean isGapBefore(long earlierEnd) {
        return (extreme == null ? previousStart : start) - earlierEnd > rule.maxGap();
    }

    private void prepend(long from, long to, Extreme theirs) {
        start = from;
        end = extreme == null ? to : end;
        extreme = extreme == null ? theirs : worse(theirs, extreme);
        replacedFrom = from;
    }

    /** The spell's length, which decides whether it is an alert, is that of its windows, even if it ends later. */
    private void close(long endedAt, boolean ongoing) {
        if (extreme != null && end - start >= shortestStored) {
            found.add(new Alert(
                    stretch.sensorId(), rule.name(), start, endedAt, ongoing, extreme, end - start >= rule.heldFor()));
            unsure |= rule.isWorse(skippedBound, extreme.value());
        }
        extreme = null;
        skippedBound = Double.NaN;
    }

    /** The earlier one wins a tie. */
    private Extreme worse(@Nullable Extreme earlier, Extreme later) {
        return earlier == null || rule.isWorse(later.value(), earlier.value()) ? later : earlier;
    }

    private Extreme extremeOf(StoredWindow window, MeasureFigures figures) {
        return new Extreme(rule.measure(), rule.above() ? figures.max : figures.min, window.start());
    }
}
