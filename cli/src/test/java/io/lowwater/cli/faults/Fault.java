package io.lowwater.cli.faults;

import static io.lowwater.cli.testing.Pipeline.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.Job;
import io.lowwater.config.Settings;
import io.lowwater.core.Pause;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.Sql;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Random;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** What the suite does to a running pipeline. A fault that concerns one job takes the one it is given. */
enum Fault {
    KILL,
    KILL_MID_CHECKPOINT,
    OLDER_CHECKPOINT,
    NO_STATE,
    RESCALE,
    TWO_COPIES,
    LATE_TOPICS_AGAIN,
    BROKER_KILLED,
    DATABASE_KILLED,
    DATABASE_AWAY,
    CUT_BEFORE_COMMIT,
    CUT_AFTER_COMMIT,
    HANG,
    PARTITIONS_ADDED,
    ABORTED_TRANSACTIONS,
    COMMITS_LOST,
    LATE_TOPICS_DELETED,
    RESULT_TOPICS_DELETED;

    /** Whether the manual's way on ends with {@code verify --repair}. */
    boolean needsRepair() {
        return this == LATE_TOPICS_DELETED || this == RESULT_TOPICS_DELETED;
    }

    /** Returns once the fault has struck and its cause is gone. */
    void inject(Rig rig, Job job, Random random, Duration outage) throws Exception {
        switch (this) {
            case KILL, OLDER_CHECKPOINT, NO_STATE, RESCALE -> restart(rig, job, random);
            case KILL_MID_CHECKPOINT -> killMidCheckpoint(rig, job);
            case TWO_COPIES -> {
                rig.forgetState(job, "-copy");
                rig.start(job, "-copy", 2);
            }
            case LATE_TOPICS_AGAIN -> {
                rig.kill(Job.RECONCILE, "");
                rig.forgetState(Job.RECONCILE, "");
                rig.pipeline.execute("update source_progress set next_offset = 0 where generation in "
                        + "(select generation from source_topics where topic like '%late%')");
                rig.start(Job.RECONCILE, "", 1);
            }
            case BROKER_KILLED -> rig.restartBroker();
            case DATABASE_KILLED -> rig.restartDatabase();
            case DATABASE_AWAY -> {
                rig.proxy.setAway(true);
                Pause.of(outage);
                rig.proxy.setAway(false);
            }
            case CUT_BEFORE_COMMIT, CUT_AFTER_COMMIT -> {
                rig.proxy.cutAnswers(this == CUT_AFTER_COMMIT ? "COMMIT\0" : "INSERT 0 ", 20);
                eventually().until(rig.proxy::hasCutAll);
            }
            case HANG -> {
                int before = rig.proxy.swallowed();
                // Jobs that are restarting have no connection to hang yet.
                eventually().until(() -> {
                    rig.proxy.hang();
                    return rig.proxy.swallowed() > before;
                });
            }
            case PARTITIONS_ADDED -> addPartitions(rig);
            case ABORTED_TRANSACTIONS -> abort(rig.pipeline.settings());
            case COMMITS_LOST -> rig.loseCommits(rig.pipeline::await);
            case LATE_TOPICS_DELETED -> {
                rig.kill(Job.RECONCILE, "");
                rig.pipeline.awaitStored(Job.SENSORS, Job.ORDERS);
                for (String topic : rig.pipeline.settings().lateTopics()) {
                    rig.pipeline.deleteTopic(topic);
                }
                assertThat(rig.pipeline.cli("init").ok().out()).contains("verify --repair");
                rig.forgetState(Job.RECONCILE, "");
                rig.start(Job.RECONCILE, "", 1);
            }
            case RESULT_TOPICS_DELETED -> {
                Settings settings = rig.pipeline.await().settings();
                rig.pipeline.deleteTopic(
                        settings.dwd().joins().get(random.nextInt(3)).topic());
                for (String topic : settings.derived().topics()) {
                    rig.pipeline.deleteTopic(topic);
                }
                assertThat(rig.pipeline.cli("init").ok().out()).contains("verify --repair");
            }
        }
    }

    private void restart(Rig rig, Job job, Random random) throws Exception {
        rig.kill(job, "");
        if (this == NO_STATE) {
            rig.forgetState(job, "");
        } else if (this == OLDER_CHECKPOINT) {
            List<Path> checkpoints = rig.checkpoints(job);
            int kept = Math.min(checkpoints.size(), 1 + random.nextInt(1 + checkpoints.size() / 2));
            for (Path newer : checkpoints.subList(kept, checkpoints.size())) {
                Files.delete(newer);
            }
        }
        rig.start(job, "", this == RESCALE ? 2 + random.nextInt(2) : 1);
    }

    /** A write that waits for a lock holds the next checkpoint in the sink's flush, after the source's part is done. */
    private static void killMidCheckpoint(Rig rig, Job job) throws Exception {
        String table = job == Job.SENSORS ? "window_rows" : job == Job.ORDERS ? "ods_payments_rows" : "late_readings";
        try (Connection blocker = Database.connect(rig.pipeline.settings().postgres())) {
            blocker.setAutoCommit(false);
            Sql.update(blocker, "lock table " + table + " in share mode");
            rig.pipeline.awaitBlocked(1, Duration.ofSeconds(2));
            rig.kill(job, "");
        }
        rig.start(job, "", 1);
    }

    private static void addPartitions(Rig rig) throws Exception {
        try (Admin admin = rig.pipeline.admin()) {
            for (String topic : rig.pipeline.settings().readTopics()) {
                int count = admin.describeTopics(List.of(topic))
                        .allTopicNames()
                        .get()
                        .get(topic)
                        .partitions()
                        .size();
                admin.createPartitions(Map.of(topic, NewPartitions.increaseTo(count + 1)))
                        .all()
                        .get();
            }
        }
    }

    private static void abort(Settings settings) {
        Properties properties = settings.kafka().producer();
        properties.setProperty("transactional.id", "aborted");
        try (KafkaProducer<byte[], byte[]> producer =
                new KafkaProducer<>(properties, new ByteArraySerializer(), new ByteArraySerializer())) {
            producer.initTransactions();
            producer.beginTransaction();
            for (String topic : settings.sourceTopics()) {
                for (int i = 0; i < 100; i++) {
                    producer.send(new ProducerRecord<>(
                            topic, ("k" + i).getBytes(UTF_8), "s1,1714521601,-999".getBytes(UTF_8)));
                }
            }
            producer.flush();
            producer.abortTransaction();
        }
    }
}
