package io.lowwater.cli.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.Job;
import io.lowwater.cli.support.Folders;
import io.lowwater.cli.testing.Cli;
import io.lowwater.cli.testing.DeclaredJoin;
import io.lowwater.cli.testing.Orders;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.cli.testing.Readings;
import io.lowwater.config.PostgresSettings;
import io.lowwater.kafka.Topics;
import io.lowwater.postgres.Database;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A folder with what one release stored: its savepoints, its database, its late topics and, in {@code results}, its compacted
 * topics. The source topics are not in it, since the same seeded traffic fills them again. {@code settings.txt} has the
 * pipeline's settings, which include its name, because saved offsets name their topics.
 */
final class ReleaseFixture implements AutoCloseable {
    static final Path ALL = Cli.ROOT.resolve("cli/src/test/fixtures");

    private static final int ROUNDS = 6;

    /** The reconciler stops after this round, so that the late topics hold work for the later release. */
    private static final int LAST_RECONCILED_ROUND = 3;

    final Pipeline pipeline;
    final Readings readings;
    final Orders orders;

    /** Null if the release had no declared joins. */
    final DeclaredJoin declared;

    private final Path folder;

    ReleaseFixture(String version) throws IOException {
        folder = ALL.resolve(version);
        pipeline = Pipeline.with(
                        Files.readAllLines(folder.resolve("settings.txt")).toArray(String[]::new))
                .set("sensors.epoch-unit=auto");
        orders = new Orders(pipeline, 1);
        readings = new Readings(pipeline, 1);
        declared = pipeline.settings().dwd().dimensions().isEmpty() ? null : new DeclaredJoin(pipeline, 1);
        if (pipeline.settings().derived().isOn()) {
            // The readings then span several hours, with gaps that matter to the alert rules.
            readings.from("2024-05-01T00:00:00Z", 10);
        }
    }

    /** Puts what the release stored in place. The schema is still the release's, until {@code init} has run. */
    void restore() throws Exception {
        loadDatabase(pipeline, folder.resolve("database.sql"), restoredTopics());
        for (int round = 0; round < ROUNDS; round++) {
            sendRound(round);
        }
        for (int i = 0; i < 2; i++) {
            send(pipeline, pipeline.settings().lateTopics().get(i), folder.resolve("late-" + i + ".tsv"));
        }
        for (String topic : hasResultTopics() ? resultTopics() : List.<String>of()) {
            send(pipeline, topic, folder.resolve("results/" + topic + ".tsv"));
        }
        pipeline.flush();
    }

    /** Starts the three jobs from the release's savepoints, at another parallelism. */
    void resume() {
        for (Job job : Job.values()) {
            pipeline.start(
                    job,
                    Map.of(
                            "parallelism.default",
                            "2",
                            "execution.state-recovery.path",
                            folder.resolve(job.word()).toUri().toString()));
        }
    }

    boolean hasResultTopics() {
        return Files.isDirectory(folder.resolve("results"));
    }

    /** Runs this build's jobs on the seeded traffic, and writes what they have stored into the folder. */
    void write(Path scratch) throws Exception {
        pipeline.start(Job.values());
        for (int round = 0; round < ROUNDS; round++) {
            sendRound(round);
            pipeline.awaitRunningJobs();
            if (round == LAST_RECONCILED_ROUND) {
                pipeline.await();
                saveState(Job.RECONCILE, scratch);
            }
        }
        saveState(Job.SENSORS, scratch);
        saveState(Job.ORDERS, scratch);
        for (int i = 0; i < 2; i++) {
            Files.write(
                    folder.resolve("late-" + i + ".tsv"),
                    pipeline.messages(pipeline.settings().lateTopics().get(i)).stream()
                            .map(message -> String.join("\t", message))
                            .toList());
        }
        Files.createDirectories(folder.resolve("results"));
        for (String topic : resultTopics()) {
            Files.write(folder.resolve("results/" + topic + ".tsv"), compacted(topic));
        }
        dumpDatabase();
    }

    /** Sends one of Maxwell's changes of the table {@code accounts}, whose primary key is the dropped field {@code email}. */
    void account(String type, int id, String email, String plan) {
        sendChange(
                "accounts",
                "{'database':'shop','table':'accounts','pk.email':'" + email + "'}",
                type,
                "'id':" + id + ",'email':'" + email + "','plan':'" + plan + "'");
    }

    @Override
    public void close() {
        pipeline.close();
    }

    /** Puts a release's dump in place of the pipeline's schema. These topics stand in for the release's own, with the same messages. */
    static void loadDatabase(Pipeline pipeline, Path dump, List<String> restoredTopics) throws Exception {
        String schema = pipeline.settings().postgres().schema();
        try (Topics topics = new Topics(pipeline.settings().kafka());
                Connection connection = Database.connect(pipeline.settings().postgres());
                Statement statement = connection.createStatement()) {
            statement.execute("drop schema " + schema + " cascade;" + Files.readString(dump));
            for (String name : restoredTopics) {
                statement.execute("update %s.source_topics set topic_id = '%s' where topic = '%s'"
                        .formatted(schema, topics.require(name).id(), name));
            }
        }
    }

    /** Each line is a key, a tab and a value. */
    static void send(Pipeline pipeline, String topic, Path messages) throws IOException {
        for (String line : Files.readAllLines(messages)) {
            pipeline.send(topic, null, line.split("\t")[0], line.split("\t")[1].getBytes(UTF_8));
        }
        pipeline.flush();
    }

    private void sendRound(int round) {
        readings.send(500);
        orders.send(25);
        if (declared != null) {
            declared.send(25);
            account("insert", round, "user" + round + "@example.org", "basic");
            sendChange("logins", "" + round, "insert", "'id':" + round + ",'token':'secret-" + round + "'");
        }
    }

    private void sendChange(String stream, String key, String type, String columns) {
        String message = "{'database':'shop','table':'%s','type':'%s','data':{'ts':1714521600000,%s}}"
                .formatted(stream, type, columns);
        pipeline.send(
                pipeline.settings().dwd().stream(stream).topic(),
                null,
                key.replace('\'', '"'),
                message.replace('\'', '"').getBytes(UTF_8));
    }

    private List<String> restoredTopics() {
        return hasResultTopics()
                ? pipeline.settings().topics()
                : pipeline.settings().readTopics();
    }

    private List<String> resultTopics() {
        return pipeline.settings().topics().stream()
                .filter(topic -> !pipeline.settings().readTopics().contains(topic))
                .toList();
    }

    /** The last value of each key that has one. */
    private List<String> compacted(String topic) {
        return pipeline.newestValues(topic).entrySet().stream()
                .map(message -> message.getKey() + "\t" + message.getValue())
                .toList();
    }

    private void saveState(Job job, Path scratch) throws IOException {
        String savepoint = pipeline.stopWithSavepoint(job, scratch).get("execution.state-recovery.path");
        Folders.delete(folder.resolve(job.word()));
        Cli.exec(
                        Map.of(),
                        "cp",
                        "-R",
                        savepoint.replace("file:", ""),
                        folder.resolve(job.word()).toString())
                .ok();
    }

    private void dumpDatabase() throws IOException {
        PostgresSettings postgres = pipeline.settings().postgres();
        Cli dump = Cli.exec(
                Map.of("PGPASSWORD", postgres.password().reveal()),
                "pg_dump",
                "--schema=" + postgres.schema(),
                "--no-owner",
                "--rows-per-insert=1000",
                "--username=" + postgres.user(),
                postgres.address().replace("jdbc:", ""));
        try (Stream<String> lines = dump.ok().out().lines()) {
            Files.write(
                    folder.resolve("database.sql"),
                    lines.filter(line -> !line.matches("|--.*|\\\\.*")).toList());
        }
    }
}
