package io.lowwater.cli.verify;

import io.lowwater.core.Times;

/** Counts what {@code verify} has read from one job's topics. */
final class Account {
    long read;
    long refused;

    /** Records beyond the stored progress. */
    long pending;

    /** The latest event time that a record deleted from Kafka could have had. Results up to then cannot be checked. */
    long removedThrough = Times.NONE;

    void add(Account other) {
        read += other.read;
        refused += other.refused;
        pending += other.pending;
        removedThrough = Math.max(removedThrough, other.removedThrough);
    }
}
