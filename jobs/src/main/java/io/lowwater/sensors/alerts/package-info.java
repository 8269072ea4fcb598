/** Finds spells and silences in the stored windows, and keeps {@code sensor_alerts} equal to them. */
@NullMarked
package io.lowwater.sensors.alerts;

import org.jspecify.annotations.NullMarked;
