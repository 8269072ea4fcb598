package io.lowwater.cli.deploy;

import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

/**
 * The folder of {@code --state}. Each job has a folder in it with {@code checkpoints}, {@code savepoints} and, while the job
 * is meant to stay down, an empty file {@code stopped}.
 */
final class StateFolder {
    private static final String LOCAL = "file://";
    private static final String METADATA = "/_metadata";

    private final String uri;
    private final StateFiles files;

    /** Takes a path, or a URI that the {@code hadoop} command can read. */
    StateFolder(String location) {
        // Flink prints a local path as file:/path.
        String absolute = location.contains("://")
                ? location
                : LOCAL + Path.of(location.replaceFirst("^file:(?=/)", "")).toAbsolutePath();
        uri = absolute.replaceFirst("(?<=[^/])/+$", "");
        files = uri.startsWith(LOCAL) ? new LocalStateFiles() : new HadoopStateFiles();
    }

    /** Flink's options that keep the job's checkpoints here, also after it has ended. */
    Map<String, String> checkpointOptions(String jobName) {
        return Map.of(
                "execution.checkpointing.dir",
                home(jobName) + "/checkpoints",
                "execution.checkpointing.externalized-checkpoint-retention",
                "RETAIN_ON_CANCELLATION");
    }

    String savepoints(String jobName) {
        return home(jobName) + "/savepoints";
    }

    /** The job's newest savepoint or completed checkpoint. Flink writes the metadata of either last. */
    Optional<String> newest(String jobName) {
        return files.find(home(jobName), METADATA.substring(1)).entrySet().stream()
                .max(Map.Entry.comparingByValue())
                .map(file -> file.getKey().substring(0, file.getKey().length() - METADATA.length()));
    }

    boolean isMarkedStopped(String jobName) {
        return files.exists(stopMark(jobName));
    }

    void markStopped(String jobName, boolean stopped) {
        if (stopped) {
            files.create(stopMark(jobName));
        } else {
            files.delete(stopMark(jobName));
        }
    }

    private String stopMark(String jobName) {
        return home(jobName) + "/stopped";
    }

    private String home(String jobName) {
        return uri + "/" + jobName;
    }
}
