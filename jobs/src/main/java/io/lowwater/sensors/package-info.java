/**
 * All that knows what a reading is. Start at {@link io.lowwater.sensors.SensorsJob}. A reading passes through the packages {@code
 * decode}, {@code window} and {@code store}, in that order.
 */
package io.lowwater.sensors;
