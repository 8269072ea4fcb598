package io.lowwater.cli.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lowwater.Job;
import io.lowwater.cli.catchup.CatchUp;
import io.lowwater.cli.setup.DwdSetup;
import io.lowwater.cli.setup.Preflight;
import io.lowwater.cli.setup.Setup;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamDeclaration;
import io.lowwater.kafka.TopicReader;
import io.lowwater.kafka.Topics;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.Sql;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.flink.api.common.JobID;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.yaml.snakeyaml.Yaml;

/**
 * One pipeline with its own topics and schema. Its jobs checkpoint once a second by themselves, and at once while a test waits for
 * them here.
 */
public final class Pipeline implements AutoCloseable {
    /** For a test that takes minutes and seldom waits for a checkpoint, in which idle jobs would otherwise use much of the CPU. */
    public static final String FEW_CHECKPOINTS = "checkpoint-interval=3s";

    private static final AtomicInteger COUNT = new AtomicInteger();
    private static final Duration PATIENCE = Duration.ofMinutes(4);

    private final Map<String, String> given;
    private final RunningJobs running = new RunningJobs();
    private final Queries queries = new Queries();
    private final AtomicReference<Exception> failure = new AtomicReference<>();
    private final KafkaProducer<byte[], byte[]> producer;

    /** Every message gets a later Kafka timestamp than the one before, so the last version sent wins. */
    private final AtomicLong timestamps = new AtomicLong(System.currentTimeMillis());

    /** The database that this pipeline has for itself on the shared server, or null if it has servers of its own. */
    private final String database;

    private volatile Settings current;

    /** Creates the topics and the schema on these servers. Each setting is {@code KEY=VALUE}. */
    public Pipeline(Map<String, String> servers, String... settings) {
        this(newName(), servers, settings);
    }

    /** Takes null for the shared servers. */
    private Pipeline(String unique, Map<String, String> servers, String... settings) {
        String name = valueIn(settings, "name", unique);
        String schema = valueIn(settings, "postgres.schema", name);
        database = servers == null ? unique : null;
        given = new HashMap<>(servers == null ? Services.databases().create(database, schema) : servers);
        given.putAll(Map.of(
                "name", name,
                "postgres.schema", schema,
                "kafka.partitions", "1",
                "checkpoint-interval", "1s",
                // Most tests give their readings small times, as in "a,1,5", which need a unit.
                "sensors.epoch-unit", "s",
                // Registering a client's metrics with JMX takes longer than most of these clients' work.
                "kafka.properties.metric.reporters", " ",
                "kafka.properties.enable.metrics.push", "false"));
        Stream.of(
                        "sensors.",
                        "sensors.late-",
                        "sensors.alert-",
                        "orders.",
                        "orders.late-",
                        "orders.lines.",
                        "orders.payments.",
                        "orders.lines.dwd-",
                        "orders.payments.dwd-")
                .forEach(prefix -> given.put(prefix + "topic", name + "-" + prefix.replace('.', '-') + "topic"));
        set(settings);
        given.computeIfPresent("orders.cdc.topic", (key, topic) -> name + "-" + topic);
        given.computeIfPresent("sensors.result-topic", (key, topic) -> name + "-" + topic);
        initialize();
        Properties client = settings().kafka().producer();
        // On a brand-new partition a second batch can overtake a refused first, which then never gets in.
        client.setProperty("max.in.flight.requests.per.connection", "1");
        producer = new KafkaProducer<>(client, new ByteArraySerializer(), new ByteArraySerializer());
    }

    /** A pipeline on the shared servers. */
    public static Pipeline with(String... settings) {
        return new Pipeline(newName(), null, settings);
    }

    /** A pipeline without orders, lines and payments, which has few topics and so starts sooner. */
    public static Pipeline ofSensors(String... settings) {
        return with(ArrayUtils.addFirst(settings, "orders.enabled=false"));
    }

    /** A pipeline without sensors. */
    public static Pipeline ofOrders(String... settings) {
        return with(ArrayUtils.addFirst(settings, "sensors.enabled=false"));
    }

    private static String newName() {
        return "p" + COUNT.incrementAndGet();
    }

    private static String valueIn(String[] settings, String key, String absent) {
        return Stream.of(settings)
                .filter(one -> one.startsWith(key + "="))
                .map(one -> one.substring(key.length() + 1))
                .findAny()
                .orElse(absent);
    }

    /** Does what {@code init} does. A database on the shared server is migrated already. */
    private void initialize() {
        if (database == null) {
            Setup.migrate(settings());
        }
        Setup.claim(settings(), null);
        Setup.prepareTopics(settings());
        DwdSetup.prepare(settings(), new PrintWriter(Writer.nullWriter()));
        assertThat(Preflight.problems(settings(), List.of(Job.values()), 1)).isEmpty();
    }

    public static ConditionFactory eventually() {
        return Awaitility.await()
                .atMost(PATIENCE)
                .pollInterval(Duration.ofMillis(100))
                .pollDelay(Duration.ZERO)
                .dontCatchUncaughtExceptions()
                .pollInSameThread();
    }

    /** Changes settings for the commands and jobs that start from now on. An empty value restores the default. */
    public Pipeline set(String... settings) {
        for (String setting : settings) {
            given.put(setting.split("=", 2)[0], setting.split("=", 2)[1]);
        }
        given.values().removeIf(String::isEmpty);
        current = null;
        return this;
    }

    public Settings settings() {
        Settings known = current;
        if (known == null) {
            known = Settings.of(withOwnTopics());
            current = known;
        }
        return known;
    }

    /** Gives each declared join, stream and dimension a topic of this pipeline's own, unless it is on the shared topic of change data. */
    private Map<String, String> withOwnTopics() {
        Map<String, String> all = new HashMap<>(given);
        for (String key : given.keySet()) {
            String[] parts = key.split("\\.");
            if (key.matches("sensors\\.sources\\..*\\.topic")) {
                all.put(key, given.get("name") + "-" + given.get(key));
            }
            if (key.matches("(joins|streams|dimensions)\\..*")) {
                String prefix = parts[0] + "." + parts[1];
                if (key.startsWith("joins")
                        || !given.containsKey("orders.cdc.topic")
                        || given.containsKey(prefix + ".format")) {
                    all.putIfAbsent(
                            prefix + ".topic", "p-" + given.get("postgres.schema") + "-" + prefix.replace('.', '-'));
                }
            }
        }
        return all;
    }

    public Path writeConfig(Path file) {
        try {
            return Files.writeString(file, new Yaml().dump(withOwnTopics()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public Cli cli(String... args) {
        List<String> all = new ArrayList<>(List.of(args));
        withOwnTopics().forEach((key, value) -> all.add("--set=" + key + "=" + value));
        return Cli.run(all.toArray(String[]::new));
    }

    /** Starts the jobs on the shared cluster, without state. */
    public Pipeline start(Job... jobs) {
        Stream.of(jobs)
                .map(job -> submit(job, Map.of("parallelism.default", "1")))
                .toList()
                .forEach(Services.flink()::awaitRunning);
        return this;
    }

    public JobID start(Job job, Map<String, String> options) {
        JobID id = submit(job, options);
        Services.flink().awaitRunning(id);
        return id;
    }

    /** Submits the job, and does not wait until it runs. */
    public JobID submit(Job job, Map<String, String> options) {
        return running.submit(job, settings(), options);
    }

    public void stop(Job job) {
        running.cancel(job);
    }

    /** Waits until one of the jobs has failed for good, with all of these words. */
    public void awaitFailure(String... words) {
        eventually().untilAsserted(() -> assertThatThrownBy(running::check).hasMessageContainingAll(words));
    }

    public void send(String topic, Integer partition, String key, byte[] value) {
        byte[] keyBytes = key == null ? null : key.getBytes(UTF_8);
        producer.send(
                new ProducerRecord<>(topic, partition, timestamps.incrementAndGet(), keyBytes, value),
                (sent, e) -> failure.compareAndSet(null, e));
    }

    /** Sends to partition 0. Single quotes stand for double ones. */
    public Pipeline send(String topic, String... messages) {
        for (String message : messages) {
            send(topic, 0, null, message.replace('\'', '"').getBytes(UTF_8));
        }
        flush();
        return this;
    }

    public Pipeline readings(String... lines) {
        return send(settings().sensors().topic(), lines);
    }

    /** The Kafka timestamp of the last message sent. */
    public long lastTimestamp() {
        return timestamps.get();
    }

    public void flush() {
        producer.flush();
        assertThat(failure).as("a message that Kafka did not take").hasNullValue();
    }

    /** Waits until everything sent is stored. */
    public Pipeline await() {
        flush();
        CatchUp.await(settings(), PATIENCE, (jobs, messages) -> {
            running.check();
            running.hurry(jobs);
        });
        return this;
    }

    /** Waits until the jobs that were started have stored their input, and fails if one of them does not. */
    public Pipeline awaitRunningJobs() {
        return awaitStored(running.jobs().toArray(Job[]::new));
    }

    /** Waits until these jobs have stored their input. */
    public Pipeline awaitStored(Job... jobs) {
        flush();
        try (Topics topics = new Topics(settings().kafka());
                TopicReader reader = new TopicReader(settings().kafka())) {
            // The reconciler comes last, so the late topics are complete when their ends are looked up.
            for (Job job : jobs) {
                for (String topic : job.inputs(settings())) {
                    reader.ends(topics.require(topic).partitions())
                            .forEach((partition, end) -> awaitStored(job, partition, end));
                }
            }
        }
        return this;
    }

    private void awaitStored(Job job, TopicPartition partition, long end) {
        String nextOffset = """
                select coalesce(max(next_offset), 0) from source_progress
                where generation = (select max(generation) from source_topics where topic = ?) and kafka_partition = ?""";
        hurrying(List.of(job)).untilAsserted(() -> assertThat(
                        Long.parseLong(rows(nextOffset, partition.topic(), partition.partition())
                                .get(0)))
                .as("the stored offset of %s", partition)
                .isGreaterThanOrEqualTo(end));
    }

    /** Waits until the stage's stored watermark has passed the epoch second. */
    public Pipeline awaitWatermark(String stage, long second) {
        hurrying(running.jobs()).until(() -> !rows(
                        "select from watermarks where stage = ? having min(watermark) >= to_timestamp(?)",
                        stage,
                        second)
                .isEmpty());
        return this;
    }

    /** Waits until so many of this database's sessions have waited for a lock for so long. */
    public void awaitBlocked(int sessions, Duration time) {
        eventually().until(() -> rows("""
                select from pg_locks join pg_stat_activity using (pid)
                where datname = current_database() and not granted and waitstart <= clock_timestamp() - ? * interval '1ms'""", time.toMillis()).size() >= sessions);
    }

    private ConditionFactory hurrying(Collection<Job> jobs) {
        return eventually().conditionEvaluationListener(poll -> {
            if (!poll.isSatisfied()) {
                running.hurry(jobs);
            }
        });
    }

    /** Each row's columns, between spaces. */
    public List<String> rows(String sql, Object... parameters) {
        return queries.rows(settings().postgres(), sql, parameters);
    }

    public void execute(String sql) {
        Database.with(settings().postgres(), connection -> Sql.update(connection, sql));
    }

    /** Every message's key and value, in order within a partition. A tombstone's value is null. */
    public List<String[]> messages(String topic) {
        List<String[]> messages = new ArrayList<>();
        try (Topics topics = new Topics(settings().kafka());
                TopicReader reader = new TopicReader(settings().kafka())) {
            Map<TopicPartition, Long> beginnings = topics.offsets(topics.require(topic), OffsetSpec.earliest());
            reader.ends(beginnings.keySet())
                    .forEach((partition, end) -> reader.read(
                            partition,
                            beginnings.get(partition),
                            end,
                            record -> messages.add(new String[] {
                                new String(record.key(), UTF_8),
                                record.value() == null ? null : new String(record.value(), UTF_8)
                            })));
        }
        return messages;
    }

    /** The last value of each key that has one, which is what compaction leaves. */
    public Map<String, String> newestValues(String topic) {
        Map<String, String> newest = new LinkedHashMap<>();
        messages(topic).forEach(message -> newest.compute(message[0], (key, earlier) -> message[1]));
        return newest;
    }

    public Admin admin() {
        return Admin.create(settings().kafka().admin());
    }

    @Override
    public void close() {
        producer.close(Duration.ZERO);
        running.close();
        queries.close();
        if (database != null) {
            Services.databases().drop(database);
        }
    }

    /** Deletes the topic, and waits until the broker no longer lists it. */
    public void deleteTopic(String topic) throws Exception {
        try (Admin admin = admin()) {
            admin.deleteTopics(List.of(topic)).all().get();
            eventually().until(() -> !admin.listTopics().names().get().contains(topic));
        }
    }

    /** Deletes partition 0's records before the offset, as retention would. */
    public void trim(String topic, long offset) throws Exception {
        try (Admin admin = admin()) {
            admin.deleteRecords(Map.of(new TopicPartition(topic, 0), RecordsToDelete.beforeOffset(offset)))
                    .all()
                    .get();
        }
    }

    public String topic(StreamDeclaration stream) {
        return settings().dwd().stream(stream).topic();
    }

    /** Stops the job with a savepoint, and returns the options that resume from it. */
    public Map<String, String> stopWithSavepoint(Job job, Path folder) {
        String path = running.stopWithSavepoint(job, folder);
        return Map.of("parallelism.default", "1", "execution.state-recovery.path", path);
    }
}
