package io.lowwater.cli.testing;

import io.lowwater.Job;
import io.lowwater.config.Settings;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.api.common.JobID;
import org.apache.flink.core.execution.SavepointFormatType;

/** One pipeline's jobs on the shared cluster. */
final class RunningJobs implements AutoCloseable {
    private static final Duration PAUSE_BETWEEN_CHECKPOINTS = Duration.ofMillis(120);

    private final Map<Job, JobID> ids = new ConcurrentHashMap<>();

    /** For each job, the last checkpoint that was asked for. It gives the time at which the checkpoint ended. */
    private final Map<JobID, CompletableFuture<Long>> checkpoints = new ConcurrentHashMap<>();

    /** Submits the job, and does not wait for it. */
    JobID submit(Job job, Settings settings, Map<String, String> options) {
        JobID id = Services.flink().submit(job, settings, options);
        ids.put(job, id);
        return id;
    }

    Set<Job> jobs() {
        return new TreeSet<>(ids.keySet());
    }

    /** Fails if one of the jobs has failed for good. */
    void check() {
        if (!ids.isEmpty()) {
            Services.flink().check(ids.values(), false);
        }
    }

    /** Asks those of the jobs that run here for a checkpoint, at which they store their progress, unless one has just been made. */
    void hurry(Collection<Job> jobs) {
        for (Job job : jobs) {
            JobID id = ids.get(job);
            if (id != null && isDue(checkpoints.get(id))) {
                checkpoints.put(
                        id,
                        Services.flink().cluster().triggerCheckpoint(id).handle((path, failure) -> System.nanoTime()));
            }
        }
    }

    private static boolean isDue(CompletableFuture<Long> last) {
        return last == null || (last.isDone() && System.nanoTime() - last.join() > PAUSE_BETWEEN_CHECKPOINTS.toNanos());
    }

    void cancel(Job job) {
        Services.flink().cancel(List.of(ids.remove(job)));
    }

    /** Returns the savepoint's path. */
    String stopWithSavepoint(Job job, Path folder) {
        String path = Services.flink()
                .cluster()
                .stopWithSavepoint(ids.get(job), folder.toUri().toString(), false, SavepointFormatType.CANONICAL)
                .join();
        cancel(job);
        return path;
    }

    @Override
    public void close() {
        if (!ids.isEmpty()) {
            Services.flink().cancel(ids.values());
            ids.clear();
        }
    }
}
