package io.lowwater.orders;

import io.lowwater.ingest.OrderRecord;
import java.util.concurrent.atomic.AtomicInteger;

/** One join task's part of a quarter of the heap, which the job's join tasks in a JVM share equally. */
final class HeapShare implements AutoCloseable {
    private static final AtomicInteger TASKS = new AtomicInteger();

    HeapShare() {
        TASKS.incrementAndGet();
    }

    /** How many records fit, as of now. */
    int records() {
        long bytes = Runtime.getRuntime().maxMemory() / 4 / TASKS.get();
        return (int) Math.min(Integer.MAX_VALUE, bytes / OrderRecord.HELD_BYTES);
    }

    @Override
    public void close() {
        TASKS.decrementAndGet();
    }
}
