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
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Consecutive readings of one sensor that are to be kept, in order of time. It is shown the stored readings around them, and then tells which of its own are
 * new.
 *
 * <p>Most readings come once and are alone at their time, and are never compared with another. Memory follows the run, however many readings are stored at one time.
 */
final class ReadingRun {
    /** Readings of different hours are in one run if they come this close. */
    private static final long NEAR_MILLIS = Chunk.HOUR / 2;

    /** A run ends after about so many hours, so that a sensor's long history is divided among several statements. */
    private static final long MOST_HOURS = 24;

    private final List<KeptReading> readings;
    private final boolean dropsRepeats;
    private final long[] times;
    private long leastOffset = Long.MAX_VALUE;
    private long greatestOffset = Long.MIN_VALUE;

    /** The run's positions that have not been met yet, or null while none can have been. */
    private @Nullable Set<Position> unseenPositions;

    /** For each time that a reading shares with another, stored or not, the run's values there that have not been met yet. */
    private final Map<Long, Set<Reading.Value>> unseenValues = new HashMap<>();

    /** Takes at least one reading. Those of one time are in the order of their arrival. */
    ReadingRun(List<KeptReading> readings, boolean dropsRepeats) {
        this.readings = readings;
        this.dropsRepeats = dropsRepeats;
        times = new long[readings.size()];
        for (int i = 0; i < times.length; i++) {
            times[i] = readings.get(i).ts();
            leastOffset = Math.min(leastOffset, position(i).offset());
            greatestOffset = Math.max(greatestOffset, position(i).offset());
        }
        for (int i = 1; i < times.length; i++) {
            if (times[i] == times[i - 1]) {
                if (dropsRepeats) {
                    unseenValuesAt(i);
                }
                // Where positions rise, none of them is in the run twice.
                if (position(i).compareTo(position(i - 1)) <= 0) {
                    unseenPositions();
                }
            }
        }
    }

    /** Cuts one sensor's readings, which are in order of time, into runs. No two runs share an hour, and so none share a chunk. */
    static List<ReadingRun> allOf(List<KeptReading> readings, boolean dropsRepeats) {
        List<ReadingRun> runs = new ArrayList<>(1);
        int from = 0;
        for (int i = 1; i <= readings.size(); i++) {
            if (i == readings.size()
                    || startsAnotherRun(
                            readings.get(from).ts(),
                            readings.get(i - 1).ts(),
                            readings.get(i).ts())) {
                runs.add(new ReadingRun(readings.subList(from, i), dropsRepeats));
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

    /** A stored reading below this offset is not in the run, and matters only if the run may repeat it. */
    long leastOffsetOfInterest() {
        return dropsRepeats ? 0 : leastOffset;
    }

    void noteStored(Reading stored) {
        long offset = stored.position().offset();
        if (offset >= leastOffset && offset <= greatestOffset) {
            unseenPositions().remove(stored.position());
        }
        int index = dropsRepeats ? Arrays.binarySearch(times, stored.ts()) : -1;
        // A replayed reading that is alone at its time is left out by its position, and needs no set of values.
        if (index >= 0
                && (unseenValues.containsKey(stored.ts()) || !position(index).equals(stored.position()))) {
            Set<Reading.Value> unseen = unseenValuesAt(index);
            for (Reading.Value value : stored.values()) {
                unseen.remove(value);
            }
        }
    }

    /** The readings whose positions are new, without their repeated values if those are dropped. Call it once, after every stored reading is noted. */
    KeptReadings.Added newReadings() {
        KeptReadings.Added added =
                new KeptReadings.Added(stretch().sensorId(), new ArrayList<>(readings.size()), new ArrayList<>());
        for (KeptReading kept : readings) {
            if (unseenPositions == null || unseenPositions.remove(kept.reading().position())) {
                KeptReading rest = withoutRepeats(kept);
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

    /** Like {@link #newReadings}, for a repair, in which two readings may hold different measures of one position. */
    List<KeptReading> withoutRepeats() {
        return readings.stream()
                .map(this::withoutRepeats)
                .filter(Objects::nonNull)
                .toList();
    }

    private @Nullable KeptReading withoutRepeats(KeptReading kept) {
        Set<Reading.Value> unseen = unseenValues.isEmpty() ? null : unseenValues.get(kept.ts());
        return unseen == null ? kept : kept.only(unseen::remove);
    }

    private Position position(int index) {
        return readings.get(index).reading().position();
    }

    private Set<Position> unseenPositions() {
        if (unseenPositions == null) {
            unseenPositions = readings.stream()
                    .map(kept -> kept.reading().position())
                    .collect(Collectors.toCollection(HashSet::new));
        }
        return unseenPositions;
    }

    private Set<Reading.Value> unseenValuesAt(int index) {
        return unseenValues.computeIfAbsent(times[index], time -> {
            Set<Reading.Value> values = new HashSet<>();
            int first = index;
            while (first > 0 && times[first - 1] == time) {
                first--;
            }
            for (int i = first; i < times.length && times[i] == time; i++) {
                Collections.addAll(values, readings.get(i).reading().values());
            }
            return values;
        });
    }
}
