package io.lowwater.sensors;

import io.lowwater.core.Position;

/** One sensor's value at one time, in epoch milliseconds. */
public record Reading(String sensorId, long ts, double temperature, Position position) {}
