package io.lowwater.cli.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.cli.stack.ChildProcess;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** A JobManager and its TaskManagers, each in a process of its own. */
public final class StandaloneCluster implements AutoCloseable {
    private final FlinkHome flink;
    private final ChildProcess jobManager;
    private final Deque<ChildProcess> taskManagers = new ArrayDeque<>();
    private final int restPort;
    private int started;

    StandaloneCluster(FlinkHome flink, int restPort) {
        this(flink, restPort, 1);
    }

    /** Starts them all, and waits until the TaskManagers have registered. */
    public StandaloneCluster(FlinkHome flink, int restPort, int count) {
        this.flink = flink;
        this.restPort = restPort;
        jobManager = daemon("jobmanager", "jobmanager");
        IntStream.range(0, count).forEach(i -> startTaskManager());
        jobManager.awaitReady(this::hasAllTaskManagers);
    }

    static String get(int port, String path) throws IOException {
        try (InputStream in =
                URI.create("http://127.0.0.1:" + port + path).toURL().openStream()) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }

    public String get(String path) throws IOException {
        return get(restPort, path);
    }

    /** Kills the oldest TaskManager, and starts another without waiting for it. */
    public void replaceATaskManager() {
        taskManagers.remove().kill();
        startTaskManager();
    }

    void checkAlive() {
        jobManager.checkAlive();
        taskManagers.forEach(ChildProcess::checkAlive);
    }

    /** Ends all at once, as a crash would. */
    @Override
    public void close() {
        taskManagers.forEach(ChildProcess::kill);
        jobManager.kill();
    }

    private boolean hasAllTaskManagers() {
        try {
            return get("/overview").contains("\"taskmanagers\":" + taskManagers.size());
        } catch (IOException notUpYet) {
            return false;
        }
    }

    private void startTaskManager() {
        taskManagers.add(daemon("taskmanager", started++ == 0 ? "taskmanager" : "taskmanager-" + started));
    }

    private ChildProcess daemon(String script, String name) {
        List<String> command = List.of(flink.home + "/bin/" + script + ".sh", "start-foreground");
        return new ChildProcess(name, flink.home.resolve("log"), "TERM", command, Map.of());
    }
}
