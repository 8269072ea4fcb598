package io.lowwater.cli.stack;

import io.lowwater.Job;
import io.lowwater.cli.support.Folders;
import io.lowwater.config.Settings;
import io.lowwater.postgres.Database;
import io.lowwater.progress.Generations;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** Where a local job keeps its checkpoints, and which one it resumes from. */
public final class Checkpoints {
    private Checkpoints() {}

    /**
     * Flink's options to checkpoint under the folder, and to resume from the newest checkpoint there. Checkpoints are
     * kept apart by the generations of the job's topics, since their offsets mean nothing in another.
     */
    public static Map<String, String> options(Path folder, Job job, Settings settings) throws IOException {
        StringBuilder name = new StringBuilder(job.word());
        for (String topic : job.inputs(settings)) {
            int generation = Database.with(settings.postgres(), connection -> Generations.newest(connection, topic))
                    .map(Generations.Generation::number)
                    .orElse(0);
            name.append('-').append(generation);
        }
        Path home = folder.resolve(settings.postgres().schema()).resolve(name.toString());
        Map<String, String> options = new HashMap<>(Map.of(
                "execution.checkpointing.dir",
                "file://" + home,
                "execution.checkpointing.externalized-checkpoint-retention",
                "RETAIN_ON_CANCELLATION"));
        Path newest = null;
        for (Path run : Folders.list(home)) {
            for (Path checkpoint : Folders.list(run)) {
                Path metadata = checkpoint.resolve("_metadata");
                if (Files.exists(metadata) && (newest == null || isNewer(metadata, newest))) {
                    newest = metadata;
                }
            }
        }
        for (Path run : Folders.list(home)) {
            if (newest == null || !newest.startsWith(run)) {
                Folders.delete(run);
            }
        }
        if (newest != null) {
            options.put("execution.state-recovery.path", "file://" + newest.getParent());
        }
        return options;
    }

    private static boolean isNewer(Path one, Path other) throws IOException {
        return Files.getLastModifiedTime(one).compareTo(Files.getLastModifiedTime(other)) > 0;
    }
}
