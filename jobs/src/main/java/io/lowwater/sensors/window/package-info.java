/**
 * The windows in the sensors job's memory. {@code WindowOperator} runs {@code SensorWindows}, which keeps a {@code Series} of panes for
 * each sensor, and emits each window's {@code Figures} as a {@code WindowShare}.
 */
package io.lowwater.sensors.window;
