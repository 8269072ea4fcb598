package io.lowwater.cli.flink;

import java.util.List;
import java.util.Optional;

/**
 * Whether a job really runs. Flink calls a job RUNNING while its tasks still wait for slots, and between two failures. A
 * completed checkpoint proves that all its tasks run.
 *
 * @param failures the causes of the failures that it has not recovered from, newest first
 */
public record JobHealth(boolean hasCheckpoint, List<String> failures) {
    public static final JobHealth STARTING = new JobHealth(false, List.of());

    /** A lost TaskManager costs a job a failure or two. So many in a row are a restart loop. */
    private static final int FAILURES_OF_A_LOOP = 4;

    public boolean isHealthy() {
        return hasCheckpoint && failures.isEmpty();
    }

    public boolean isLooping() {
        return failures.size() >= FAILURES_OF_A_LOOP;
    }

    public Optional<String> lastFailure() {
        return failures.stream().findFirst();
    }
}
