package io.lowwater.sensors.kept;

import io.lowwater.core.Position;
import io.lowwater.sensors.reading.Reading;
import io.lowwater.sensors.reading.Stretch;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * A run of one sensor's readings that are to be kept, in order of time. It is shown the stored readings around them, and then tells which of its own are
 * new.
 *
 * <p>Most readings are alone at their time, and are never compared with another. Memory follows the run, however many readings are stored at one time.
 */
final class Arrivals {
    /** Readings of different hours are in one run if they come this close. */
    private static final long NEAR_MILLIS = Chunk.HOUR / 2;

    private static final long MOST_HOURS = 24;

    private final List<KeptReading> readings;
    private final long[] times;

    /** The times that several readings share, whether those are in the run or stored. */
    private final Map<Long, Moment> shared = new HashMap<>();

    /** The positions and the values that the run has at one time, less those that have been met. */
    private record Moment(Set<Position> positions, Set<Reading.Value> values) {}

    /** Takes at least one reading. Those of one time are in the order of their arrival. */
    Arrivals(List<KeptReading> readings) {
        this.readings = readings;
        times = new long[readings.size()];
        Arrays.setAll(times, i -> readings.get(i).ts());
        for (int i = 1; i < times.length; i++) {
            if (times[i] == times[i - 1]) {
                momentAt(i);
            }
        }
    }

    /** Cuts one sensor's readings, which are in order of time, into runs. No two runs share an hour, and so none share a chunk. */
    static List<Arrivals> runsOf(List<KeptReading> readings) {
        List<Arrivals> runs = new ArrayList<>(1);
        int from = 0;
        for (int i = 1; i <= readings.size(); i++) {
            if (i == readings.size()
                    || startsAnotherRun(
                            readings.get(from).ts(),
                            readings.get(i - 1).ts(),
                            readings.get(i).ts())) {
                runs.add(new Arrivals(readings.subList(from, i)));
                from = i;
            }
        }
        return runs;
    }

    private static boolean startsAnotherRun(long first, long last, long next) {
        return (next - last > NEAR_MILLIS || next - first > MOST_HOURS * Chunk.HOUR)
                && Chunk.hourOf(next) != Chunk.hourOf(last);
    }

    Stretch stretch() {
        return new Stretch(readings.get(0).reading().sensorId(), times[0], times[times.length - 1] + 1);
    }

    /** The number of hours that the run reaches into. */
    long hours() {
        return (Chunk.hourOf(times[times.length - 1]) - Chunk.hourOf(times[0])) / Chunk.HOUR + 1;
    }

    int values() {
        return KeptReading.countValues(readings);
    }

    long leastOffset() {
        long least = Long.MAX_VALUE;
        for (KeptReading kept : readings) {
            least = Math.min(least, kept.reading().position().offset());
        }
        return least;
    }

    void noteStored(Reading stored) {
        int index = Arrays.binarySearch(times, stored.ts());
        if (index >= 0) {
            Moment moment = momentAt(index);
            moment.positions().remove(stored.position());
            for (Reading.Value value : stored.values()) {
                moment.values().remove(value);
            }
        }
    }

    /** Leaves out the readings whose positions are stored already and, if asked to, the repeated values. Call it once, after every stored reading is noted. */
    KeptReadings.Added sortOut(boolean dropsRepeats) {
        KeptReadings.Added added =
                new KeptReadings.Added(stretch().sensorId(), new ArrayList<>(readings.size()), new ArrayList<>());
        for (KeptReading kept : readings) {
            Moment moment = shared.isEmpty() ? null : shared.get(kept.ts());
            if (moment == null) {
                added.stored().add(kept);
            } else if (moment.positions().remove(kept.reading().position())) {
                KeptReading rest = dropsRepeats ? kept.only(moment.values()::remove) : kept;
                if (kept.hasMoreThan(rest)) {
                    added.repeats().add(kept);
                }
                if (rest != null) {
                    added.stored().add(rest);
                }
            }
        }
        return added;
    }

    /** The readings without their repeated values, whatever their positions. Call it once. */
    List<KeptReading> withoutRepeats() {
        return readings.stream()
                .map(kept -> {
                    Moment moment = shared.get(kept.ts());
                    return moment == null ? kept : kept.only(moment.values()::remove);
                })
                .filter(Objects::nonNull)
                .toList();
    }

    private Moment momentAt(int index) {
        return shared.computeIfAbsent(times[index], time -> {
            Moment moment = new Moment(new HashSet<>(), new HashSet<>());
            int first = index;
            while (first > 0 && times[first - 1] == time) {
                first--;
            }
            for (int i = first; i < times.length && times[i] == time; i++) {
                moment.positions().add(readings.get(i).reading().position());
                Collections.addAll(moment.values(), readings.get(i).reading().values());
            }
            return moment;
        });
    }
}
