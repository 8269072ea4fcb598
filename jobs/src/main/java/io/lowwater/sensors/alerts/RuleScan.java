package io.lowwater.sensors.alerts;

import io.lowwater.sensors.store.StoredWindow;
import java.util.List;

/** Finds one rule's alerts around a stretch of one sensor's windows that have changed. It is given the windows from the stretch's start on. */
interface RuleScan {
    /** Takes the next window, and returns whether later ones may still bear on an alert that has changed. */
    boolean take(StoredWindow window);

    /** Is told, if it still wanted windows, that the sensor has no more. */
    void end();

    /** The stored alerts that {@link #found} replaces. */
    AlertRows.Selection replaced();

    /** The right alerts, given the stored ones that they replace. */
    List<Alert> found(List<Alert> stored);
}
