package io.lowwater.sensors.kept;

import io.lowwater.sensors.reading.Reading;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Finds the values of a batch that are stored already, or that came earlier in it, with the same sensor, time, measure and number. Most readings are alone at their sensor and time, and
 * their values are never compared. Memory follows the batch, however many readings are stored at one time.
 */
final class Repeats {
    private final Map<Moment, Candidates> byMoment;

    /** Ids that differ in their last digit, at nearly equal times, would collide under a record's own hash. */
    private record Moment(String sensorId, long time) {
        @Override
        public int hashCode() {
            return sensorId.hashCode() * 0x9E3779B9 + Long.hashCode(time);
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Moment that && time == that.time && sensorId.equals(that.sensorId);
        }

        Moment(Reading reading) {
            this(reading.sensorId(), reading.ts());
        }
    }

    /** The batch's readings at one moment. */
    private static final class Candidates {
        private final Reading first;

        /** Their values that have not been met yet, or null while the first is alone. */
        private @Nullable Set<Reading.Value> unseen;

        Candidates(Reading first) {
            this.first = first;
        }

        Set<Reading.Value> unseen() {
            if (unseen == null) {
                unseen = new HashSet<>(Arrays.asList(first.values()));
            }
            return unseen;
        }
    }

    Repeats(List<KeptReading> batch) {
        byMoment = new HashMap<>(2 * batch.size());
        for (KeptReading kept : batch) {
            Candidates earlier = byMoment.putIfAbsent(new Moment(kept.reading()), new Candidates(kept.reading()));
            if (earlier != null) {
                Collections.addAll(earlier.unseen(), kept.reading().values());
            }
        }
    }

    void noteStored(Reading stored) {
        Candidates candidates = byMoment.get(new Moment(stored));
        for (int i = 0; candidates != null && i < stored.values().length; i++) {
            candidates.unseen().remove(stored.values()[i]);
        }
    }

    /** The batch's next reading without its repeated values, or null if all are. Every stored reading must have been noted. */
    @Nullable
    KeptReading without(KeptReading kept) {
        Candidates candidates = byMoment.get(new Moment(kept.reading()));
        return candidates == null || candidates.unseen == null ? kept : kept.only(candidates.unseen::remove);
    }
}
