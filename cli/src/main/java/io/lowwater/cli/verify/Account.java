package io.lowwater.cli.verify;

import io.lowwater.result.TaskWatermark;

/** What was read from one job's topics. */
final class Account {
    long read;
    long refused;

    /** Records beyond the stored progress. */
    long pending;

    /** The newest event time that a record which Kafka no longer has may have had. */
    long removedThrough = TaskWatermark.NONE;
}
