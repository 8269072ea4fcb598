package io.lowwater.store;

import io.lowwater.ingest.OrderRecord;
import java.util.concurrent.atomic.AtomicInteger;

/** One task's share of a part of the heap, which a job's tasks of one kind in a JVM divide equally. */
public final class HeapShare implements AutoCloseable {
    private static final AtomicInteger JOINS = new AtomicInteger();
    private static final AtomicInteger MERGES = new AtomicInteger();

    private final AtomicInteger tasks;
    private final long bytes;

    private HeapShare(AtomicInteger tasks, int parts) {
        this.tasks = tasks;
        bytes = Runtime.getRuntime().maxMemory() / parts;
        tasks.incrementAndGet();
    }

    /** For the records that a join holds. */
    public static HeapShare ofJoins() {
        return new HeapShare(JOINS, 4);
    }

    /** For one of the reconciler's batches. It fills a second while it writes the first. */
    static HeapShare ofMerges() {
        return new HeapShare(MERGES, 16);
    }

    /** How many records fit, as of now. */
    public int records() {
        return (int) Math.min(Integer.MAX_VALUE, bytes / tasks.get() / OrderRecord.HELD_BYTES);
    }

    @Override
    public void close() {
        tasks.decrementAndGet();
    }
}
