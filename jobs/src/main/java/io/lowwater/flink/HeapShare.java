package io.lowwater.flink;

import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.util.concurrent.atomic.AtomicInteger;

/** One task's memory budget. A fixed fraction of the heap is divided equally among the job's tasks of that kind in this JVM. */
public final class HeapShare implements AutoCloseable {
    private static final AtomicInteger WINDOWS = new AtomicInteger();
    private static final AtomicInteger JOINS = new AtomicInteger();
    private static final AtomicInteger KEPT_READINGS = new AtomicInteger();
    private static final AtomicInteger KNOWN_SENSORS = new AtomicInteger();

    private final AtomicInteger tasks;
    private final long bytes;

    private HeapShare(AtomicInteger tasks, int parts) {
        this.tasks = tasks;
        bytes = Runtime.getRuntime().maxMemory() / parts;
        tasks.incrementAndGet();
    }

    /** The windows take a quarter of the heap, with their copy in Flink's state. */
    public static HeapShare ofWindows() {
        return new HeapShare(WINDOWS, 4);
    }

    /** The joins hold their records in a quarter of the heap. */
    public static HeapShare ofJoins() {
        return new HeapShare(JOINS, 4);
    }

    /** A batch of readings to keep takes a tenth of the heap, and so may the one that is filled meanwhile. */
    public static HeapShare ofKeptReadings() {
        return new HeapShare(KEPT_READINGS, 10);
    }

    /** The ids of the sensors that the writers know to be stored take up to a thirtieth of the heap. */
    public static HeapShare ofKnownSensors() {
        return new HeapShare(KNOWN_SENSORS, 30);
    }

    /** The share of the heap's long-lived part that the last garbage collection there left in use. */
    static double inUse() {
        return ManagementFactory.getMemoryPoolMXBeans().stream()
                // Of the heap's pools, only the one for long-lived objects has a usage threshold.
                .filter(pool -> pool.getType() == MemoryType.HEAP && pool.isUsageThresholdSupported())
                .map(MemoryPoolMXBean::getCollectionUsage)
                .filter(usage -> usage != null && usage.getMax() > 0)
                .mapToDouble(usage -> (double) usage.getUsed() / (double) usage.getMax())
                .max()
                .orElse(0);
    }

    /** This task's part, as of now. */
    public long bytes() {
        return bytes / tasks.get();
    }

    /** How many things of this size fit. */
    public int count(int bytesEach) {
        return (int) Math.min(Integer.MAX_VALUE, bytes() / bytesEach);
    }

    @Override
    public void close() {
        tasks.decrementAndGet();
    }
}
