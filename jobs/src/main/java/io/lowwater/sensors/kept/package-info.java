/** The stored values behind {@code sensor_readings}, and their withdrawals. {@code Recount}, in the parent package, makes windows from them. */
@NullMarked
package io.lowwater.sensors.kept;

import org.jspecify.annotations.NullMarked;
