package io.lowwater.cli.faults;

import io.lowwater.Job;
import io.lowwater.cli.stack.ChildProcess;
import io.lowwater.cli.testing.ShortLivedJvm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Runs each job in a process of its own, which ends at once if its heap runs out. */
final class ProcessHost implements JobHost {
    private final String heap;
    private final Map<Path, ChildProcess> jobs = new HashMap<>();

    ProcessHost(String heap) {
        this.heap = heap;
    }

    @Override
    public Runnable launch(Job job, Path home, int parallelism, Path config) throws IOException {
        Files.deleteIfExists(home.resolve("running"));
        List<String> command = new ArrayList<>(List.of(ChildProcess.java()));
        command.addAll(ShortLivedJvm.OPTIONS);
        command.addAll(List.of(
                "-Xms128m",
                "-Xmx" + heap,
                "-XX:+ExitOnOutOfMemoryError",
                // Without this, the configuration in Flink's test jar would turn the log off.
                "-Dlog4j2.configurationFile=log4j2.properties",
                "-Dlowwater.log=" + home.resolve("job.log"),
                "-cp",
                System.getProperty("java.class.path"),
                JobProcess.class.getName(),
                job.name(),
                home.toString(),
                "" + parallelism,
                config.toString()));
        ChildProcess process = new ChildProcess(job.word(), home, "KILL", command, Map.of());
        jobs.put(home, process);
        return () -> process.awaitReady(() -> Files.exists(home.resolve("running")));
    }

    @Override
    public void kill(Path home) {
        jobs.remove(home).kill();
    }

    void checkAlive() {
        jobs.values().forEach(ChildProcess::checkAlive);
    }

    @Override
    public void clear() {
        jobs.values().forEach(ChildProcess::kill);
        jobs.clear();
    }

    @Override
    public void close() {
        clear();
    }
}
