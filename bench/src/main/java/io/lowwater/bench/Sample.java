package io.lowwater.bench;

import com.sun.management.GarbageCollectorMXBean;
import com.sun.management.GcInfo;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.lang.management.MemoryUsage;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/**
 * A contender's process at one moment.
 *
 * @param records how many it has read
 * @param heapBytes what its latest garbage collections left
 */
record Sample(long time, long records, long cpuMillis, long heapBytes) {
    private static final List<GarbageCollectorMXBean> COLLECTORS =
            ManagementFactory.getPlatformMXBeans(GarbageCollectorMXBean.class);
    private static final List<String> HEAP_POOLS = ManagementFactory.getMemoryPoolMXBeans().stream()
            .filter(pool -> pool.getType() == MemoryType.HEAP)
            .map(MemoryPoolMXBean::getName)
            .toList();

    /** This process, now. */
    static Sample take(long records) {
        long heap = 0;
        for (GarbageCollectorMXBean collector : COLLECTORS) {
            GcInfo last = collector.getLastGcInfo();
            if (last != null) {
                heap = Math.max(
                        heap,
                        HEAP_POOLS.stream()
                                .map(last.getMemoryUsageAfterGc()::get)
                                .mapToLong(MemoryUsage::getUsed)
                                .sum());
            }
        }
        long cpu =
                ProcessHandle.current().info().totalCpuDuration().orElseThrow().toMillis();
        return new Sample(System.currentTimeMillis(), records, cpu, heap);
    }

    static Path file(Path folder) {
        return folder.resolve("samples");
    }

    /** The whole lines written so far. */
    static List<Sample> read(Path folder) {
        try {
            String text = Files.exists(file(folder)) ? Files.readString(file(folder)) : "";
            return text.substring(0, text.lastIndexOf('\n') + 1)
                    .lines()
                    .map(line -> Arrays.stream(line.split(" ", -1))
                            .mapToLong(Long::parseLong)
                            .toArray())
                    .map(cells -> new Sample(cells[0], cells[1], cells[2], cells[3]))
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static Sample firstWith(List<Sample> samples, long records) {
        return samples.stream()
                .filter(sample -> sample.records >= records)
                .findFirst()
                .orElseThrow();
    }

    String line() {
        return time + " " + records + " " + cpuMillis + " " + heapBytes;
    }
}
