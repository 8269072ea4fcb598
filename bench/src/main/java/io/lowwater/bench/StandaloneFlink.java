package io.lowwater.bench;

import io.lowwater.Job;
import io.lowwater.cli.stack.ChildProcess;
import io.lowwater.cli.support.Ports;
import io.lowwater.config.Settings;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.client.program.rest.RestClusterClient;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.plugin.PluginUtils;
import org.apache.flink.runtime.entrypoint.StandaloneSessionClusterEntrypoint;
import org.apache.flink.runtime.taskexecutor.TaskExecutorResourceUtils;
import org.apache.flink.runtime.taskexecutor.TaskManagerRunner;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** A standalone cluster on loopback: the JobManager in this JVM, and each TaskManager in one of its own, which runs {@link #main}. */
public final class StandaloneFlink {
    static final int JOBMANAGER_MEGABYTES = 512;

    private final Map<Path, ChildProcess> taskManagers = new HashMap<>();
    private final RestClusterClient<String> client;

    /** Shares the slots and the heap among the TaskManagers, and waits until they have all registered. */
    StandaloneFlink(Path folder, int count, int slots, int heapMegabytes) throws Exception {
        String rpcPort = Integer.toString(Ports.any());
        Configuration config = configuration(folder, rpcPort);
        String restPort = Integer.toString(Ports.any());
        config.setString("rest.port", restPort);
        config.setString("taskmanager.load-balance.mode", "SLOTS");
        new StandaloneSessionClusterEntrypoint(config).startCluster();
        for (int i = 0; i < count; i++) {
            Path own = Files.createDirectories(folder.resolve("taskmanager-" + i));
            List<String> command = MeasuredJvm.command(
                    heapMegabytes / count,
                    own,
                    System.getProperty("java.class.path"),
                    StandaloneFlink.class.getName(),
                    own.toString(),
                    rpcPort,
                    Integer.toString(slots / count));
            taskManagers.put(own, new ChildProcess("taskmanager", own, "KILL", command, Map.of()));
        }
        client = new RestClusterClient<>(config, "benchmark");
        for (ChildProcess taskManager : taskManagers.values()) {
            taskManager.awaitReady(() -> client.getClusterOverview().join().getNumTaskManagersConnected() == count);
        }
    }

    /** Runs a TaskManager. Takes its folder, the JobManager's port and the number of slots. */
    public static void main(String[] args) throws Exception {
        Path folder = Path.of(args[0]);
        Settings settings = MeasuredJvm.settings(folder.resolve(".."));
        Configuration config = configuration(folder, args[1]);
        config.setString("taskmanager.numberOfTaskSlots", args[2]);
        TaskExecutorResourceUtils.adjustForLocalExecution(config);
        try (PrintStream samples = new PrintStream(Sample.file(folder).toFile(), StandardCharsets.UTF_8)) {
            samples.println(Sample.take(0).line());
            new TaskManagerRunner(
                            config,
                            PluginUtils.createPluginManagerFromRootFolder(config),
                            TaskManagerRunner::createTaskExecutorService)
                    .start();
            MeasuredJvm.sampleUntilKilled(() -> Sample.take(MeasuredJvm.consumed(settings)), samples);
        }
    }

    void submit(Job job, Settings settings, Map<String, String> options) {
        StreamExecutionEnvironment env = new StreamExecutionEnvironment(Configuration.fromMap(options));
        job.define(env, settings);
        client.submitJob(env.getStreamGraph().getJobGraph()).join();
    }

    /** The CPU time is that of all the JVMs, and the heap that of the TaskManagers together. */
    Sample sample() {
        Sample own = Sample.take(0);
        long records = 0;
        long cpu = own.cpuMillis();
        long heap = 0;
        for (Map.Entry<Path, ChildProcess> taskManager : taskManagers.entrySet()) {
            taskManager.getValue().checkAlive();
            List<Sample> samples = Sample.read(taskManager.getKey());
            Sample newest = samples.get(samples.size() - 1);
            records += newest.records();
            cpu += newest.cpuMillis() - samples.get(0).cpuMillis();
            heap += newest.heapBytes();
        }
        return new Sample(own.time(), records, cpu, heap);
    }

    private static Configuration configuration(Path folder, String rpcPort) {
        Configuration config = Configuration.fromMap(Map.of(
                "jobmanager.rpc.port",
                rpcPort,
                "io.tmp.dirs",
                folder.toString(),
                "web.tmpdir",
                folder.toString(),
                "web.submit.enable",
                "false"));
        Stream.of(
                        "jobmanager.rpc.address",
                        "jobmanager.bind-host",
                        "taskmanager.host",
                        "taskmanager.bind-host",
                        "rest.address",
                        "rest.bind-address")
                .forEach(key -> config.setString(key, Ports.LOOPBACK));
        return config;
    }
}
