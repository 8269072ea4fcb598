package io.lowwater.cli.stack;

import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.cli.testing.Cli;
import java.util.Map;
import org.junit.jupiter.api.Test;

class HeapWatchTest {
    @Test
    void aProgramWhoseHeapStaysFullEndsAndSaysWhy() {
        Cli program = Cli.exec(
                Map.of(),
                ChildProcess.java(),
                "-Xmx32m",
                "-XX:+UseParallelGC",
                "-cp",
                System.getProperty("java.class.path"),
                FillsItsHeap.class.getName());

        assertThat(program.exits(1).err()).contains("lowwater: out of memory", "LOWWATER_JAVA_OPTS");
    }

    /** Swallows each error and holds on to its memory, as a cluster does that restarts its failed tasks. */
    static final class FillsItsHeap {
        private static Object[] held;

        private FillsItsHeap() {}

        public static void main(String[] args) {
            HeapWatch.start();
            int size = 1_000_000;
            while (true) {
                try {
                    held = new Object[] {held, new byte[size]};
                } catch (OutOfMemoryError full) {
                    // Ever smaller pieces leave no room for even one object.
                    size /= 100;
                }
            }
        }
    }
}
