package io.lowwater.sensors;

import io.lowwater.config.Measure;
import io.lowwater.core.Limits;
import java.nio.DoubleBuffer;

/** The figures of some values of one measure. The fields are public because Flink serializes the class as a POJO. */
public class MeasureFigures {
    /** How many numbers {@link #putNumbers} writes. */
    static final int NUMBERS = 8;

    public String measure = Measure.TEMPERATURE;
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

    /** Reads what {@link #putNumbers} wrote. */
    final void takeNumbers(DoubleBuffer in) {
        min = in.get();
        minAt = (long) in.get();
        max = in.get();
        sum = in.get();
        latest = in.get();
        latestAt = (long) in.get();
        readings = (long) in.get();
        reconciled = (long) in.get();
    }

    /** Writes the figures in the order that {@code measure_windows} and saved state rely on. Every time and count is an exact double. */
    final void putNumbers(DoubleBuffer out) {
        out.put(min)
                .put((double) minAt)
                .put(max)
                .put(sum)
                .put(latest)
                .put((double) latestAt)
                .put((double) readings)
                .put((double) reconciled);
    }

    final void foldValue(long time, double value) {
        lower(value, time);
        newer(value, time);
        max = value > max ? value : max;
        sum += value;
        readings++;
    }

    /** Adds the other's values, which are of the same measure. */
    final void addValues(MeasureFigures other) {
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
