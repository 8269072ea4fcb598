package io.lowwater.cli.faults;

import io.lowwater.Job;
import io.lowwater.cli.stack.ChildProcess;
import io.lowwater.cli.stack.LocalKafka;
import io.lowwater.cli.stack.LocalPostgres;
import io.lowwater.cli.stack.PostgresBinaries;
import io.lowwater.cli.support.Folders;
import io.lowwater.cli.support.Ports;
import io.lowwater.cli.testing.Cli;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.cli.testing.Proxy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A broker, a database behind a proxy, and a host for the jobs. */
final class Rig implements AutoCloseable {
    final Proxy proxy;
    Pipeline pipeline;

    private final Path folder;
    private final LocalKafka kafka;
    private final PostgresBinaries binaries;
    private final LocalPostgres postgres;
    private final JobHost.Factory hosts;
    private JobHost host;
    private ChildProcess broker;
    private ChildProcess database;

    Rig(Path folder, JobHost.Factory hosts) throws IOException {
        this.folder = folder;
        this.hosts = hosts;
        kafka = new LocalKafka(folder.resolve("kafka"), Ports.any(), true, Map.of("broker.session.timeout.ms", "2000"));
        binaries = PostgresBinaries.find(folder.resolve("postgres"));
        postgres = new LocalPostgres(folder.resolve("postgres"), Ports.any(), binaries);
        proxy = new Proxy(postgres.port());
        restartBroker();
        restartDatabase();
    }

    /** Replaces the pipeline with a new one. Its jobs go through the proxy; the test does not. */
    void newPipeline(String... settings) throws Exception {
        stopPipeline();
        Map<String, String> servers = new HashMap<>(postgres.settings());
        servers.put("kafka.bootstrap-servers", kafka.address());
        pipeline = new Pipeline(servers, settings);
        String direct = "postgres.url=" + servers.get("postgres.url");
        pipeline.set(direct.replace(":" + postgres.port(), ":" + proxy.port()), "postgres.timeout=5s");
        pipeline.writeConfig(folder.resolve("jobs.yaml"));
        pipeline.set(direct, "postgres.timeout=");
        if (host == null) {
            host = hosts.forPipeline(pipeline);
        }
        List<Runnable> starting = new ArrayList<>();
        for (Job job : Job.values()) {
            starting.add(host.launch(job, home(job, ""), 1, folder.resolve("jobs.yaml")));
        }
        starting.forEach(Runnable::run);
    }

    void start(Job job, String copy, int parallelism) throws IOException {
        host.launch(job, home(job, copy), parallelism, folder.resolve("jobs.yaml"))
                .run();
    }

    void kill(Job job, String copy) {
        host.kill(home(job, copy));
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

    /** Lets the jobs store more for a while, and then puts the database back to how it is now, as a failover to a standby that lags would. */
    void loseCommits(Runnable meanwhile) throws IOException {
        Path data = folder.resolve("postgres/data");
        Path standby = folder.resolve("postgres/standby");
        pipeline.execute("checkpoint");
        database.kill();
        Cli.exec(Map.of(), "cp", "-a", data.toString(), standby.toString()).ok();
        restartDatabase();
        meanwhile.run();
        database.kill();
        Folders.delete(data);
        Files.move(standby, data);
        restartDatabase();
    }

    @Override
    public void close() throws IOException {
        if (host != null) {
            host.close();
        }
        if (pipeline != null) {
            pipeline.close();
        }
        proxy.close();
        database.close();
        broker.kill();
        binaries.close();
    }

    private Path home(Job job, String copy) {
        return folder.resolve(job.jobName(pipeline.settings()) + copy);
    }

    private void stopPipeline() {
        if (host != null) {
            host.clear();
        }
        if (pipeline != null) {
            pipeline.close();
        }
    }
}
