package io.lowwater.orders;

import java.util.concurrent.atomic.AtomicInteger;

/** One task's memory budget. A fixed fraction of the heap is divided equally among the job's tasks of that kind in this JVM. */
final class HeapShare implements AutoCloseable {
    private static final AtomicInteger JOINS = new AtomicInteger();
    private static final AtomicInteger MERGES = new AtomicInteger();

    private final AtomicInteger tasks;
    private final long bytes;

    private HeapShare(AtomicInteger tasks, int parts) {
        this.tasks = tasks;
        bytes = Runtime.getRuntime().maxMemory() / parts;
        tasks.incrementAndGet();
    }

    /** The joins hold their records in a quarter of the heap. */
    static HeapShare ofJoins() {
        return new HeapShare(JOINS, 4);
    }

    /** The reconciler's batches take an eighth of the heap: a sixteenth being written, and a sixteenth being filled. */
    static HeapShare ofMerges() {
        return new HeapShare(MERGES, 16);
    }

    /** How many records fit, as of now. */
    int records() {
        return (int) Math.min(Integer.MAX_VALUE, bytes / tasks.get() / OrderRecord.HELD_BYTES);
    }

    @Override
    public void close() {
        tasks.decrementAndGet();
    }
}
