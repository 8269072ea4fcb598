package io.lowwater.ingest;

/** One sensor's value at one time, in epoch milliseconds. */
public record Reading(String sensorId, long ts, double temperature, Position position) {}
