package io.lowwater.cli.stack;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.Job;
import io.lowwater.cli.flink.LocalFlink;
import io.lowwater.cli.setup.DwdSetup;
import io.lowwater.cli.setup.Setup;
import io.lowwater.cli.support.Folders;
import io.lowwater.cli.support.Lifetime;
import io.lowwater.cli.support.LogFile;
import io.lowwater.cli.support.Ports;
import io.lowwater.cli.term.Text;
import io.lowwater.config.Settings;
import io.lowwater.core.Notice;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.JobID;
import org.jspecify.annotations.Nullable;

/** Kafka, PostgreSQL and Flink on this machine, with the topics and the schema in place. */
public final class LocalStack {
    private final StackFolder folder;
    private final boolean lasting;
    private final LocalPostgres postgres;
    private final List<ChildProcess> servers;
    private final LocalFlink flink;
    private final Map<String, String> given;
    private final Settings settings;
    private final List<Notice> notices = new ArrayList<>();
    private final List<JobID> jobs = new ArrayList<>();

    private LocalStack(
            Lifetime lifetime,
            Path path,
            @Nullable StackPorts lastingPorts,
            Map<String, String> wanted,
            @Nullable String earlierName)
            throws Exception {
        lasting = lastingPorts != null;
        folder = lifetime.own(() -> new StackFolder(path));
        if (lasting) {
            LogFile.moveTo(folder.resolve("lowwater.log"));
        }
        ChildProcess.awaitPredecessor("Kafka", folder.resolve("kafka"));
        ChildProcess.awaitPredecessor("PostgreSQL", folder.resolve("postgres"));
        StackPorts.Chosen ports = lastingPorts == null ? StackPorts.Chosen.any() : lastingPorts.choose();
        LocalKafka kafka = new LocalKafka(folder.resolve("kafka"), ports.kafka(), !lasting, Map.of());
        ChildProcess broker = lifetime.own(kafka::launch);
        PostgresBinaries binaries = lifetime.own(() -> PostgresBinaries.find(folder.resolve("postgres")));
        postgres = new LocalPostgres(folder.resolve("postgres"), ports.postgres(), binaries);
        ChildProcess database = lifetime.own(postgres::launch);
        servers = List.of(broker, database);
        flink = lifetime.own(
                () -> new LocalFlink(folder.resolve("flink/scratch"), Integer.toString(ports.flink()), Map.of()));
        given = new HashMap<>(wanted);
        given.putAll(postgres.settings());
        given.put("kafka.bootstrap-servers", kafka.address());
        settings = Settings.of(given);
        database.awaitReady(postgres::isReady);
        notices.addAll(Setup.migrate(settings));
        notices.addAll(Setup.claim(settings, earlierName));
        broker.awaitReady(kafka::isReady);
        kafka.checkIdentity(settings.kafka());
        notices.addAll(Setup.prepareTopics(settings));
        notices.addAll(DwdSetup.prepare(settings, new PrintWriter(System.err, true, UTF_8)));
    }

    /** Starts or resumes the stack in the folder. The earlier name is the pipeline's, if it is being renamed. */
    static LocalStack in(
            Lifetime lifetime, Path folder, StackPorts ports, Map<String, String> given, @Nullable String earlierName)
            throws Exception {
        return new LocalStack(lifetime, folder, ports, local(given), earlierName);
    }

    /** Starts a stack that leaves nothing behind. It checkpoints often, since its commands wait for that, and prunes nothing. */
    public static LocalStack throwAway(Lifetime lifetime, Map<String, String> given) throws Exception {
        Map<String, String> wanted = local(given);
        wanted.putIfAbsent("checkpoint-interval", "500ms");
        wanted.keySet().removeIf(key -> key.equals("start") || key.startsWith("retention."));
        return new LocalStack(lifetime, lifetime.own(Scratch::new).path(), null, wanted, null);
    }

    public Settings settings() {
        return settings;
    }

    /** What the set-up has done or found beyond its routine, such as a deleted topic or a rebuilt join. */
    List<String> notices() {
        return notices.stream()
                .filter(notice -> notice.level() != Notice.Level.ROUTINE)
                .map(Notice::line)
                .toList();
    }

    /** Submits the jobs, each from its newest checkpoint, and waits until they run. */
    public void run(Collection<Job> wanted, int parallelism) throws IOException {
        for (Job job : wanted) {
            Map<String, String> options = Checkpoints.options(folder.resolve("flink/checkpoints"), job, settings);
            options.put("parallelism.default", Integer.toString(parallelism));
            jobs.add(flink.submit(job, settings, options));
        }
        jobs.forEach(flink::awaitRunning);
    }

    /** Writes {@code env} and {@code lowwater.yaml}, and returns a few lines on how to reach the stack. */
    public String describe() throws IOException {
        folder.describe(given, postgres, flink.restUrl().toString());
        return """
                Kafka       %s
                PostgreSQL  %s:%d
                Flink       %s
                Log         %s
                ready: in another shell, run  . %s""".formatted(
                        settings.kafka().bootstrapServers(),
                        Ports.LOOPBACK,
                        postgres.port(),
                        flink.restUrl(),
                        LogFile.path(),
                        Text.shellWord(folder.resolve("env").toString()));
    }

    /** Fails if a server or a job has. */
    public void check() {
        servers.forEach(ChildProcess::checkAlive);
        flink.check(jobs, !lasting);
    }

    /** The user's settings, checked, and without those that lead to other servers. */
    private static Map<String, String> local(Map<String, String> given) {
        Map<String, String> local = new HashMap<>(given);
        local.keySet().removeIf(key -> key.matches("kafka\\.properties\\..*|postgres\\.(url|user|password.*)"));
        local.putIfAbsent("kafka.partitions", "1");
        Settings.of(local);
        return local;
    }

    private record Scratch(Path path) implements AutoCloseable {
        Scratch() throws IOException {
            this(Files.createTempDirectory("lowwater"));
        }

        @Override
        public void close() throws IOException {
            Folders.delete(path);
        }
    }
}
