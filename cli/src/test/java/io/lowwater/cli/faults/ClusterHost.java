package io.lowwater.cli.faults;

import static io.lowwater.cli.testing.Pipeline.eventually;

import io.lowwater.Job;
import io.lowwater.cli.deploy.FlinkHome;
import io.lowwater.cli.deploy.StandaloneCluster;
import io.lowwater.cli.flink.FlinkRest;
import io.lowwater.cli.flink.JobRun;
import io.lowwater.cli.support.Ports;
import io.lowwater.cli.testing.Cli;
import io.lowwater.cli.testing.Pipeline;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.configuration.Configuration;

/** Runs the shaded jar on a standalone cluster with two TaskManagers, which take turns at being killed. */
final class ClusterHost implements JobHost {
    private final FlinkHome flink;
    private final StandaloneCluster cluster;
    private final FlinkRest rest;
    private final Map<Path, JobRun> jobs = new ConcurrentHashMap<>();

    ClusterHost(Path folder, Pipeline pipeline) throws IOException {
        int port = Ports.any();
        flink = new FlinkHome(
                folder,
                pipeline,
                Map.of(
                        "rest.port",
                        port,
                        "jobmanager.rpc.port",
                        Ports.any(),
                        "taskmanager.numberOfTaskSlots",
                        8,
                        "taskmanager.load-balance.mode",
                        "SLOTS",
                        "taskmanager.memory.managed.fraction",
                        0,
                        "taskmanager.memory.process.size",
                        "2500m",
                        "execution.checkpointing.num-retained",
                        1000,
                        "heartbeat.interval",
                        "1s",
                        "restart-strategy.type",
                        "fixed-delay",
                        "restart-strategy.fixed-delay.attempts",
                        Integer.MAX_VALUE),
                "deploy/jobs");
        cluster = new StandaloneCluster(flink, port, 2);
        rest = FlinkRest.at(URI.create("http://127.0.0.1:" + port), new Configuration());
    }

    @Override
    public Runnable launch(Job job, Path home, int parallelism, Path config) throws IOException {
        Map<String, String> options = JobHost.options(job, home, parallelism, JobHost.settings(config));
        List<String> command = new ArrayList<>(List.of(flink.home + "/bin/flink", "run", "--detached"));
        options.forEach((key, value) -> command.add("-D" + key + "=" + value));
        command.addAll(List.of(Cli.ROOT + "/jobs/target/lowwater-jobs.jar", job.word(), "--config", config.toString()));
        CompletableFuture<Cli> submitted = CompletableFuture.supplyAsync(
                () -> Cli.exec(Map.of(), command.toArray(String[]::new)), work -> new Thread(work).start());
        return () -> {
            JobRun run = new JobRun(
                    submitted.join().ok().out().replaceFirst("(?s).*JobID (\\w+).*", "$1"), JobStatus.RUNNING);
            jobs.put(home, run);
            eventually().ignoreExceptions().until(() -> rest.health(run).hasCheckpoint());
        };
    }

    /** The other jobs on the killed TaskManager fail over by themselves. */
    @Override
    public void kill(Path home) {
        cluster.replaceATaskManager();
        cancel(jobs.remove(home));
    }

    @Override
    public void clear() {
        jobs.values().forEach(this::cancel);
        jobs.clear();
    }

    @Override
    public void close() {
        rest.close();
        cluster.close();
    }

    private void cancel(JobRun run) {
        eventually().ignoreExceptions().until(() -> {
            boolean ended = cluster.get("/jobs/" + run.id() + "/status").matches(".*\"(CANCELED|FAILED)\".*");
            if (!ended) {
                rest.cancel(run);
            }
            return ended;
        });
    }
}
