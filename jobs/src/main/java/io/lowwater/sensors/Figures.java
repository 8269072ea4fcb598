package io.lowwater.sensors;

import io.lowwater.result.Partial;

/** Running figures of readings from one partition, with the position of the last. */
class Figures {
    double min = Double.POSITIVE_INFINITY;
    long minAt;
    double max = Double.NEGATIVE_INFINITY;
    double sum;
    double latest;
    long latestAt = Long.MIN_VALUE;
    long readings;
    long lastOffset = -1;
    int lastIndex;

    /** Readings come in the order of their positions. */
    final void add(long time, double value, long offset, int index) {
        lower(value, time);
        newer(value, time);
        max = value > max ? value : max;
        sum += value;
        readings++;
        lastOffset = offset;
        lastIndex = index;
    }

    final Figures add(Figures other) {
        lower(other.min, other.minAt);
        newer(other.latest, other.latestAt);
        max = Math.max(max, other.max);
        sum += other.sum;
        readings += other.readings;
        if (other.lastOffset > lastOffset || (other.lastOffset == lastOffset && other.lastIndex > lastIndex)) {
            lastOffset = other.lastOffset;
            lastIndex = other.lastIndex;
        }
        return this;
    }

    final Partial toPartial(long source) {
        return new Partial(source, min, minAt, max, sum, latest, latestAt, readings, 0, lastOffset, lastIndex);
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
