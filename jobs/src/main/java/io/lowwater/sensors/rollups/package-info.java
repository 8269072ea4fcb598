/** Keeps {@code sensor_rollups} equal to the sums of the stored windows over hours, days and months. */
@NullMarked
package io.lowwater.sensors.rollups;

import org.jspecify.annotations.NullMarked;
