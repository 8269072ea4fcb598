package io.lowwater.cli.faults;

import io.lowwater.Job;
import io.lowwater.cli.stack.ChildProcess;
import io.lowwater.cli.stack.LocalKafka;
import io.lowwater.cli.stack.LocalPostgres;
import io.lowwater.cli.stack.PostgresBinaries;
import io.lowwater.cli.support.Folders;
import io.lowwater.cli.support.Ports;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.cli.testing.Proxy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A broker, a database behind a proxy, and each job in its own process. */
final class Rig implements AutoCloseable {
    final Proxy proxy;
    Pipeline pipeline;

    private final Path folder;
    private final LocalKafka kafka;
    private final PostgresBinaries binaries;
    private final LocalPostgres postgres;
    private final Map<Path, ChildProcess> jobs = new HashMap<>();
    private ChildProcess broker;
    private ChildProcess database;

    Rig(Path folder) throws IOException {
        this.folder = folder;
        kafka = new LocalKafka(folder.resolve("kafka"), Ports.any(), true, Map.of("broker.session.timeout.ms", "2000"));
        binaries = PostgresBinaries.find(folder.resolve("postgres"));
        postgres = new LocalPostgres(folder.resolve("postgres"), Ports.any(), binaries);
        proxy = new Proxy(postgres.port());
        restartBroker();
        restartDatabase();
    }

    /** Replaces the pipeline with a new one. Its jobs go through the proxy; the test does not. */
    void newPipeline(String... settings) throws IOException {
        stopPipeline();
        Map<String, String> servers = new HashMap<>(postgres.settings());
        servers.put("kafka.bootstrap-servers", kafka.address());
        pipeline = new Pipeline(servers, settings);
        String direct = "postgres.url=" + servers.get("postgres.url");
        pipeline.set(direct.replace(":" + postgres.port(), ":" + proxy.port()), "postgres.timeout=5s");
        pipeline.writeConfig(folder.resolve("jobs.yaml"));
        pipeline.set(direct, "postgres.timeout=");
        for (Job job : Job.values()) {
            launch(job, home(job, ""), 1);
        }
        jobs.keySet().forEach(this::awaitRunning);
    }

    void start(Job job, String copy, int parallelism) throws IOException {
        launch(job, home(job, copy), parallelism);
        awaitRunning(home(job, copy));
    }

    void kill(Job job, String copy) {
        jobs.remove(home(job, copy)).kill();
    }

    /** The job's completed checkpoints, oldest first. */
    List<Path> checkpoints(Job job) throws IOException {
        try (Stream<Path> files = Files.walk(home(job, "").resolve("checkpoints"))) {
            return files.filter(file -> file.endsWith("_metadata"))
                    .sorted(Comparator.comparingLong(file -> file.toFile().lastModified()))
                    .toList();
        }
    }

    void forgetState(Job job, String copy) throws IOException {
        Folders.delete(home(job, copy).resolve("checkpoints"));
    }

    void restartBroker() throws IOException {
        if (broker != null) {
            broker.kill();
        }
        broker = kafka.launch();
        broker.awaitReady(kafka::isReady);
    }

    void restartDatabase() throws IOException {
        if (database != null) {
            database.kill();
        }
        database = postgres.launch();
        database.awaitReady(postgres::isReady);
    }

    @Override
    public void close() throws IOException {
        stopPipeline();
        proxy.close();
        database.close();
        broker.kill();
        binaries.close();
    }

    private void launch(Job job, Path home, int parallelism) throws IOException {
        Files.deleteIfExists(home.resolve("running"));
        List<String> command = List.of(
                ChildProcess.java(),
                "-Xmx1g",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-Dlowwater.log=" + home.resolve("job.log"),
                "-cp",
                System.getProperty("java.class.path"),
                JobProcess.class.getName(),
                job.name(),
                home.toString(),
                "" + parallelism,
                folder.resolve("jobs.yaml").toString());
        jobs.put(home, new ChildProcess(job.word(), home, "KILL", command, Map.of()));
    }

    private void awaitRunning(Path home) {
        jobs.get(home).awaitReady(() -> Files.exists(home.resolve("running")));
    }

    private Path home(Job job, String copy) {
        return folder.resolve(job.jobName(pipeline.settings()) + copy);
    }

    private void stopPipeline() {
        jobs.values().forEach(ChildProcess::kill);
        jobs.clear();
        if (pipeline != null) {
            pipeline.close();
        }
    }
}
