package io.lowwater.cli.flink;

import io.lowwater.Job;
import io.lowwater.LowwaterException;
import io.lowwater.cli.support.Failures;
import io.lowwater.cli.support.Folders;
import io.lowwater.cli.support.LogFile;
import io.lowwater.cli.support.Ports;
import io.lowwater.config.Settings;
import io.lowwater.core.Pause;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.StreamSupport;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.AccessExecutionGraph;
import org.apache.flink.runtime.executiongraph.ErrorInfo;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.graph.StreamGraph;

/** A Flink mini cluster in this JVM, with its web UI on loopback. */
public final class LocalFlink implements AutoCloseable {
    private static final int SLOTS = 16;
    private static final Duration STOP_LIMIT = Duration.ofSeconds(20);
    private static final Duration POLL = Duration.ofMillis(50);

    private final MiniCluster cluster;

    /** Until a task has run, the TaskManager may not have registered yet, and its absence means nothing. */
    private volatile boolean hasRunTasks;

    /** Starts the cluster, with its scratch files in the folder, on the first free port of those given. */
    public LocalFlink(Path scratch, String restPorts, Map<String, String> options) throws Exception {
        Folders.delete(scratch);
        String temporary = Files.createDirectories(scratch).toString();
        Configuration config = Configuration.fromMap(options);
        Map.of(
                        "rest.address",
                        Ports.LOOPBACK,
                        "rest.bind-address",
                        Ports.LOOPBACK,
                        "rest.bind-port",
                        restPorts,
                        "jobmanager.bind-host",
                        Ports.LOOPBACK,
                        "taskmanager.bind-host",
                        Ports.LOOPBACK,
                        "web.submit.enable",
                        "false",
                        "web.tmpdir",
                        temporary,
                        "io.tmp.dirs",
                        temporary,
                        "taskmanager.memory.network.min",
                        "128m",
                        "taskmanager.memory.network.max",
                        "128m")
                .forEach(config::setString);
        // A laptop that wakes from sleep has missed its heartbeats, and nothing is wrong.
        config.setString("heartbeat.timeout", Long.toString(Duration.ofDays(365).toMillis()));
        cluster = new MiniCluster(new MiniClusterConfiguration.Builder()
                .setConfiguration(config)
                .setCommonBindAddress(Ports.LOOPBACK)
                .setNumSlotsPerTaskManager(
                        config.getOptional(TaskManagerOptions.NUM_TASK_SLOTS).orElse(SLOTS))
                .build());
        cluster.start();
    }

    public URI restUrl() {
        return cluster.getRestAddress().join();
    }

    public MiniCluster cluster() {
        return cluster;
    }

    /** Submits the job with Flink's options, such as its parallelism and where its checkpoints go. */
    public JobID submit(Job job, Settings settings, Map<String, String> options) {
        StreamExecutionEnvironment env = new StreamExecutionEnvironment(Configuration.fromMap(options));
        job.define(env, settings);
        StreamGraph streams = env.getStreamGraph();
        streams.setJobName(job.jobName(settings));
        JobGraph graph = streams.getJobGraph();
        cluster.submitJob(graph).join();

        return graph.getJobID();
    }

    /** Waits until every task of the job runs, and fails if the job does first. */
    public void awaitRunning(JobID job) {
        while (true) {
            AccessExecutionGraph graph = cluster.getExecutionGraph(job).join();
            if (graph.getFailureInfo() != null || graph.getState().isGloballyTerminalState()) {
                throw failure(graph);
            }
            if (graph.getState() == JobStatus.RUNNING
                    && StreamSupport.stream(graph.getAllExecutionVertices().spliterator(), false)
                            .allMatch(task -> task.getExecutionState() == ExecutionState.RUNNING)) {
                hasRunTasks = true;
                return;
            }
            Pause.of(POLL);
        }
    }

    /** Fails if the TaskManager is gone, or if one of the jobs has failed for good or, where that is asked, has had to restart. */
    public void check(Collection<JobID> jobs, boolean evenRestarts) {
        // A mini cluster does not replace a TaskManager that has stopped, so its jobs would wait for slots for ever.
        if (hasRunTasks && cluster.requestClusterOverview().join().getNumTaskManagersConnected() == 0) {
            throw new LowwaterException("the local TaskManager has stopped; see " + LogFile.path());
        }
        for (JobID job : jobs) {
            JobStatus status = cluster.getJobStatus(job).join();
            if (status == JobStatus.FAILED || (evenRestarts && status == JobStatus.RESTARTING)) {
                throw failure(cluster.getExecutionGraph(job).join());
            }
        }
    }

    /** Cancels the jobs, and waits for their end. */
    public void cancel(Collection<JobID> jobs) {
        var ends = jobs.stream().map(cluster::requestJobResult).toList();
        jobs.forEach(job ->
                cluster.cancelJob(job).exceptionally(alreadyEnded -> null).join());
        ends.forEach(CompletableFuture::join);
    }

    /** Gives up after a while, since a cluster in which a thread has died of a lack of memory may never stop. */
    @Override
    public void close() throws IOException {
        cluster.closeAsync()
                .copy()
                .orTimeout(STOP_LIMIT.toMillis(), TimeUnit.MILLISECONDS)
                .join();
    }

    private static LowwaterException failure(AccessExecutionGraph graph) {
        ErrorInfo error = graph.getFailureInfo();
        String cause = error == null
                ? graph.getState().toString()
                : Failures.line(error.getException().deserializeError(LocalFlink.class.getClassLoader()));
        return new LowwaterException(graph.getJobName() + " failed: " + cause + " (log: " + LogFile.path() + ")");
    }
}
