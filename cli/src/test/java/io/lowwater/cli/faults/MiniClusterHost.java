package io.lowwater.cli.faults;

import io.lowwater.Job;
import io.lowwater.cli.flink.LocalFlink;
import io.lowwater.config.Settings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.JobID;
import org.apache.flink.util.IOUtils;

/**
 * Runs the jobs on a mini cluster in this JVM, where a restart is much cheaper than a new process. It cancels a job in place of killing it,
 * which also drops whatever the job has not written yet.
 */
final class MiniClusterHost implements JobHost {
    private final LocalFlink flink;
    private final Map<Path, JobID> jobs = new HashMap<>();

    MiniClusterHost(Path folder) throws Exception {
        flink = new LocalFlink(folder.resolve("scratch"), "0", Map.of("execution.checkpointing.num-retained", "1000"));
    }

    @Override
    public Runnable launch(Job job, Path home, int parallelism, Path config) throws IOException {
        Settings settings = JobHost.settings(config);
        JobID id = flink.submit(job, settings, JobHost.options(job, home, parallelism, settings));
        jobs.put(home, id);
        return () -> flink.awaitRunning(id);
    }

    void awaitEnd(Path home) {
        flink.cluster().requestJobResult(jobs.get(home)).join();
    }

    @Override
    public void kill(Path home) {
        flink.cancel(List.of(jobs.remove(home)));
    }

    @Override
    public void clear() {
        flink.cancel(jobs.values());
        jobs.clear();
    }

    @Override
    public void close() {
        clear();
        IOUtils.closeQuietly(flink);
    }
}
