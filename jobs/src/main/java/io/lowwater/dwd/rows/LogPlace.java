package io.lowwater.dwd.rows;

import io.lowwater.core.Position;
import io.lowwater.core.Times;
import io.lowwater.format.envelope.Envelope.SourceLog;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/**
 * Where a change stands in Kafka, and in the source's own log.
 *
 * @param timestamp Kafka's timestamp. That of a stored row never falls, so it tells when a message last mentioned the row.
 * @param mendedAt for a stored row with values that were copied from the source database, the time by that clock at which it had them; otherwise {@link Times#NONE}
 */
public record LogPlace(long timestamp, Position position, long sourceTime, long sourcePosition, long mendedAt) {
    /** Some connectors round a change's time down to a second. */
    private static final long CLOCK_STEP_MILLIS = 1000;

    /** Changes that lie further apart go by their time, since a failover can set the source's positions back. */
    private static final long POSITIONS_HOLD_MILLIS = 60_000;

    /** The order of a plain record's versions, which may come from any producer and through any partition. */
    public static final Comparator<LogPlace> BY_KAFKA_TIME = Comparator.comparingLong(LogPlace::timestamp)
            .thenComparingInt(place -> place.position.partition())
            .thenComparingLong(place -> place.position.offset())
            .thenComparingInt(place -> place.position.index())
            .thenComparingInt(place -> place.position.generation());

    public LogPlace(long timestamp, Position position, long sourceTime, long sourcePosition) {
        this(timestamp, position, sourceTime, sourcePosition, Times.NONE);
    }

    /** The place of a change that tells nothing of the source's log. */
    public static LogPlace inKafka(long timestamp, Position position) {
        return new LogPlace(timestamp, position, SourceLog.UNKNOWN, SourceLog.UNKNOWN);
    }

    /**
     * Within a partition the offsets decide, with no clock. All changes of one key share a partition, except after partitions were added, and for an update that gives the row another key.
     * Across partitions the source's log decides, and where that does not tell, Kafka's timestamps.
     */
    public boolean precedes(LogPlace other) {
        if (position.partitionId() == other.position.partitionId()) {
            return position.compareTo(other.position) < 0;
        }
        int order = inSourceLog(other);
        order = order != 0 ? order : Long.compare(timestamp, other.timestamp);
        return (order != 0 ? order : position.compareTo(other.position)) < 0;
    }

    /** Whether the source's own position says that this came first, as it does of a change that a connector sends again. */
    public boolean precedesInSource(LogPlace other) {
        return hasPositions(other) && inSourceLog(other) < 0;
    }

    public boolean isMended() {
        return mendedAt != Times.NONE;
    }

    public LogPlace mended(long time) {
        return new LogPlace(timestamp, position, sourceTime, sourcePosition, time);
    }

    /**
     * Whether a stored row with this place lacks a change. A mended row has every change that the source had made when it was copied, even
     * one that a connector sends only now, or sends again.
     */
    public boolean lacks(LogPlace change, long committedAt) {
        if (!isMended()) {
            return precedes(change);
        }
        boolean isReplay = position.partitionId() == change.position.partitionId() && !precedes(change);
        return !isReplay && (committedAt == SourceLog.UNKNOWN || committedAt + CLOCK_STEP_MILLIS > mendedAt);
    }

    /** This place, with a timestamp that makes it a greater version than the one before it. */
    public LogPlace after(@Nullable LogPlace earlier) {
        if (earlier == null) {
            return this;
        }
        long least = earlier.timestamp + (position.partitionId() == earlier.position.partitionId() ? 0 : 1);
        return new LogPlace(Math.max(timestamp, least), position, sourceTime, sourcePosition);
    }

    private int inSourceLog(LogPlace other) {
        long apart = sourceTime == SourceLog.UNKNOWN || other.sourceTime == SourceLog.UNKNOWN
                ? 0
                : sourceTime - other.sourceTime;
        return hasPositions(other) && sourcePosition != other.sourcePosition && Math.abs(apart) <= POSITIONS_HOLD_MILLIS
                ? Long.compare(sourcePosition, other.sourcePosition)
                : Long.signum(apart);
    }

    private boolean hasPositions(LogPlace other) {
        return sourcePosition != SourceLog.UNKNOWN && other.sourcePosition != SourceLog.UNKNOWN;
    }
}
