package io.lowwater.cli.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.cli.stack.ChildProcess;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.util.List;
import java.util.Map;

/** A JobManager and a TaskManager, each in a process of its own. */
final class StandaloneCluster implements AutoCloseable {
    private final ChildProcess jobManager;
    private final ChildProcess taskManager;
    private final int restPort;

    /** Starts both, and waits until the TaskManager has registered. */
    StandaloneCluster(FlinkHome flink, int restPort) {
        this.restPort = restPort;
        jobManager = daemon(flink, "jobmanager");
        taskManager = daemon(flink, "taskmanager");
        jobManager.awaitReady(this::hasTaskManager);
    }

    static String get(int port, String path) throws IOException {
        try (InputStream in =
                URI.create("http://127.0.0.1:" + port + path).toURL().openStream()) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }

    void checkAlive() {
        jobManager.checkAlive();
        taskManager.checkAlive();
    }

    /** Ends both at once, as a crash would. */
    @Override
    public void close() {
        taskManager.kill();
        jobManager.kill();
    }

    private boolean hasTaskManager() {
        try {
            return get(restPort, "/overview").contains("\"taskmanagers\":1");
        } catch (IOException notUpYet) {
            return false;
        }
    }

    private static ChildProcess daemon(FlinkHome flink, String name) {
        List<String> command = List.of(flink.home + "/bin/" + name + ".sh", "start-foreground");
        return new ChildProcess(name, flink.home.resolve("log"), "TERM", command, Map.of());
    }
}
