package io.lowwater.progress;

import io.lowwater.core.Times;
import java.io.Serializable;

/**
 * How far one Kafka partition has been read, and what became of its records.
 *
 * @param newestTime the greatest event time seen, or {@link Times#NONE}
 */
public record PartitionProgress(
        int generation, int partition, long nextOffset, long newestTime, long accepted, long skipped, long refused)
        implements Serializable {}
