package io.lowwater.sensors.kept;

import io.lowwater.sensors.reading.Reading;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A reading as it is kept.
 *
 * @param late whether it came after one of its windows had expired
 */
public record KeptReading(Reading reading, boolean late) {
    static final Comparator<KeptReading> BY_TIME = Comparator.comparingLong(KeptReading::ts);

    /** Each sensor's readings in order of time, with the sensors in the order of the primary key of {@code reading_chunks}. Readings of one time keep their order. */
    public static SortedMap<String, List<KeptReading>> bySensor(List<KeptReading> readings) {
        Map<String, List<KeptReading>> bySensor = new HashMap<>();
        for (KeptReading kept : readings) {
            bySensor.computeIfAbsent(kept.reading.sensorId(), id -> new ArrayList<>())
                    .add(kept);
        }
        bySensor.values().forEach(own -> own.sort(BY_TIME));
        return new TreeMap<>(bySensor);
    }

    static int countValues(List<KeptReading> readings) {
        int values = 0;
        for (KeptReading kept : readings) {
            values += kept.reading.values().length;
        }
        return values;
    }

    public long ts() {
        return reading.ts();
    }

    /** Whether it has values that this part of it lacks. Null stands for a part without values. */
    public boolean hasMoreThan(@Nullable KeptReading part) {
        return part == null || part.reading.values().length < reading.values().length;
    }

    /** The reading with only the values that pass the test, or null if none does. */
    @Nullable
    KeptReading only(Predicate<Reading.Value> test) {
        Reading rest = reading.only(test);
        return rest == null ? null : new KeptReading(rest, late);
    }
}
