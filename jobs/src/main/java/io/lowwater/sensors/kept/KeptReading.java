package io.lowwater.sensors.kept;

import io.lowwater.sensors.reading.Reading;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A reading as it is kept. The record is public because Flink serializes it.
 *
 * @param late whether it came after one of its windows had expired
 */
public record KeptReading(Reading reading, boolean late) {
    /** So many characters of an id take about as much memory as one value on its way to PostgreSQL. */
    private static final int ID_CHARS_PER_VALUE = 120;

    /** Its memory, as a number of values. Each reading may have its own copy of a long id. */
    public int weight() {
        return reading.values().length + reading.sensorId().length() / ID_CHARS_PER_VALUE;
    }

    /** The reading with only the values that pass the test, or null if none does. */
    @Nullable
    KeptReading only(Predicate<Reading.Value> test) {
        Reading rest = reading.only(test);
        return rest == null ? null : new KeptReading(rest, late);
    }
}
