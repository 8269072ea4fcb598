package io.lowwater.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.core.Pause;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.JobID;
import org.apache.flink.runtime.checkpoint.CheckpointStatsSnapshot;
import org.apache.flink.runtime.checkpoint.CompletedCheckpointStatsSummarySnapshot;
import org.apache.flink.runtime.minicluster.MiniCluster;

/** Takes a job's longest and largest checkpoint from the contender's process to the benchmark's, through a file. */
final class Checkpoints {
    private static final String FILE = "checkpoint-figures";

    private Checkpoints() {}

    /** Appends a line every five seconds, since the process is killed without notice. */
    static void watch(MiniCluster cluster, JobID job, Path folder) throws IOException {
        PrintStream lines = new PrintStream(folder.resolve(FILE).toFile(), UTF_8);
        new Thread(() -> {
                    while (true) {
                        Pause.of(Duration.ofSeconds(5));
                        CheckpointStatsSnapshot stats =
                                cluster.getArchivedExecutionGraph(job).join().getCheckpointStatsSnapshot();
                        if (stats != null) {
                            CompletedCheckpointStatsSummarySnapshot all = stats.getSummaryStats();
                            lines.println(all.getEndToEndDurationStats().getMaximum() + " "
                                    + all.getStateSizeStats().getMaximum());
                        }
                    }
                })
                .start();
    }

    /** The figures by name, or none for a job that was not watched. */
    static Map<String, Double> read(Path folder) throws IOException {
        List<String> lines = Files.exists(folder.resolve(FILE)) ? Files.readAllLines(folder.resolve(FILE)) : List.of();
        if (lines.isEmpty()) {
            return Map.of();
        }
        String[] cells = lines.get(lines.size() - 1).split(" ", -1);
        return Map.of(
                "longest_checkpoint_ms",
                Double.valueOf(cells[0]),
                "largest_checkpoint_megabytes",
                Double.parseDouble(cells[1]) / (1 << 20));
    }
}
