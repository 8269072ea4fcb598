package io.lowwater.sensors.window;

import io.lowwater.core.Limits;

/** The figures of some values of one measure. The fields are public because Flink serializes the class as a POJO. */
public final class MeasureFigures {
    public String measure = "";
    public double min = Double.POSITIVE_INFINITY;

    /** The time of the minimum, the earliest on a tie. */
    public long minAt;

    public double max = Double.NEGATIVE_INFINITY;
    public double sum;

    /** The newest value, the highest on a tie. */
    public double latest;

    public long latestAt = Limits.EARLIEST_TIME - 1;
    public long readings;

    /** How many of the values came too late for the sensors job's windows. */
    public long reconciled;

    void foldValue(long time, double value) {
        lower(value, time);
        newer(value, time);
        max = value > max ? value : max;
        sum += value;
        readings++;
    }

    /** Adds the other's values, which are of the same measure. */
    void addValues(MeasureFigures other) {
        lower(other.min, other.minAt);
        newer(other.latest, other.latestAt);
        max = Math.max(max, other.max);
        sum += other.sum;
        readings += other.readings;
        reconciled += other.reconciled;
    }

    private void lower(double value, long time) {
        if (value < min || (value == min && time < minAt)) {
            min = value;
            minAt = time;
        }
    }

    private void newer(double value, long time) {
        if (time > latestAt || (time == latestAt && value > latest)) {
            latest = value;
            latestAt = time;
        }
    }
}
