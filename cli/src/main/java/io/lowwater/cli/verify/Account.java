package io.lowwater.cli.verify;

import io.lowwater.core.Limits;
import io.lowwater.core.Times;
import java.util.List;

/** Counts what {@code verify} has read from one job's topics. */
final class Account {
    long read;
    long refused;

    /** Whether Kafka has deleted the first messages that the job read, as retention does and compaction does not. */
    boolean hasLostItsStart;

    /** Records beyond the stored progress. */
    long pending;

    /** The latest event time that a record deleted from Kafka could have had. Results up to then cannot be checked. */
    long removedThrough = Times.NONE;

    /**
     * Progress marks keep only the greatest event time, so a record from the far future hides the times of all records after it. If Kafka has
     * deleted such a record, this is the time by which the deleted ones had arrived, and {@link #removedThrough} leaves them out.
     */
    long removedArrivedBy = Times.NONE;

    /**
     * Notes that Kafka has removed some of a partition's records.
     *
     * @param newestTimes the newest event time so far, at each mark of past progress among those records
     * @param latestLikely a later time than this comes from a wrong clock
     * @param arrivedBy a time by which all those records had come
     */
    void noteRemoved(List<Long> newestTimes, long latestLikely, long arrivedBy) {
        for (long time : newestTimes) {
            if (time <= latestLikely) {
                removedThrough = Math.max(removedThrough, time);
            } else {
                removedThrough = Math.max(removedThrough, Limits.EARLIEST_TIME - 1);
                removedArrivedBy = Math.max(removedArrivedBy, arrivedBy);
            }
        }
    }

    boolean hasRemovedFutureRecord() {
        return removedArrivedBy != Times.NONE;
    }

    void add(Account other) {
        read += other.read;
        refused += other.refused;
        pending += other.pending;
        removedThrough = Math.max(removedThrough, other.removedThrough);
    }
}
