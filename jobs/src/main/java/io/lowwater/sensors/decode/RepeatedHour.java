package io.lowwater.sensors.decode;

import io.lowwater.core.Times;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;

/** Tells, by Kafka's timestamp, in which pass of the hour that repeats in autumn a local time lies. */
final class RepeatedHour {
    /** A sender's clock may be ahead of Kafka's by this much. */
    private static final long SKEW = Duration.ofMinutes(5).toMillis();

    private static final long SHORTEST_SHIFT = Duration.ofMinutes(30).toMillis();
    private static final long LONGEST_SHIFT = Duration.ofHours(2).toMillis();

    private final Times times;
    private final ZoneRules rules;

    RepeatedHour(Times times) {
        this.times = times;
        rules = times.zone().getRules();
    }

    /**
     * What to add to a local time that was read as the earlier pass. It is 0 unless the message came within one pass of the later time, since of a
     * message that came much later nothing tells.
     */
    long shift(long earlier, long kafkaTimestamp) {
        long delay = kafkaTimestamp - earlier;
        if (rules.isFixedOffset() || delay < SHORTEST_SHIFT - SKEW || delay >= 2 * LONGEST_SHIFT) {
            return 0;
        }
        ZoneOffsetTransition next = rules.nextTransition(Instant.ofEpochMilli(earlier));
        long shift = next == null || !next.isOverlap() ? 0 : -next.getDuration().toMillis();
        return shift > 0
                        && earlier + shift >= next.getInstant().toEpochMilli()
                        && delay >= shift - SKEW
                        && delay < 2 * shift
                ? shift
                : 0;
    }

    /** The time that the text means, given what it was read as. Text with an offset of its own reads the same in any zone, and stays. */
    long resolve(String text, long read, long kafkaTimestamp) {
        long shift = shift(read, kafkaTimestamp);
        return shift > 0 && times.withZone(ZoneOffset.MAX).parse(text) != read ? read + shift : read;
    }
}
