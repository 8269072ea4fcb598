package io.lowwater.cli.setup;

import io.lowwater.LowwaterException;
import io.lowwater.cli.kafka.OutputTopics;
import io.lowwater.config.PostgresSettings;
import io.lowwater.config.Settings;
import io.lowwater.core.Notice;
import io.lowwater.core.Pause;
import io.lowwater.kafka.Topics;
import io.lowwater.kafka.Topics.Topic;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.PinnedSettings;
import io.lowwater.postgres.Sql;
import io.lowwater.progress.Generations;
import io.lowwater.progress.PartitionProgress;
import io.lowwater.progress.SourceProgress;
import io.lowwater.progress.TopicStart;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.flywaydb.core.Flyway;
import org.flywaydb.core.api.FlywayException;
import org.jspecify.annotations.Nullable;

/** Brings the schema and the topics up to date. Each step is safe to repeat, and returns what it did. */
public final class Setup {
    private static final int TOPIC_POLLS = 200;

    private Setup() {}

    public static List<Notice> migrate(Settings settings) {
        PostgresSettings postgres = settings.postgres();
        try (Connection probe = Database.connect(postgres)) {
            Optional<String> encoding = wrongEncoding(probe, postgres);
            List<Notice> done = new ArrayList<>();
            if (encoding.isPresent()
                    && !Sql.exists(probe, "select where to_regclass('lowwater_migrations') is not null")) {
                throw new LowwaterException(encoding.get());
            }
            // What a release has stored in such a database must stay usable until it can be moved.
            encoding.ifPresent(
                    problem -> done.add(Notice.warning(problem + ", and restore a dump of this one there.")));
            int applied = Flyway.configure(Setup.class.getClassLoader())
                    .dataSource(
                            postgres.url().reveal(),
                            postgres.user().isEmpty() ? null : postgres.user(),
                            postgres.password().reveal().isEmpty()
                                    ? null
                                    : postgres.password().reveal())
                    .locations("classpath:io/lowwater/migrations")
                    .schemas(postgres.schema())
                    .table("lowwater_migrations")
                    .initSql("set statement_timeout = 0")
                    // The schema may hold the user's own tables.
                    .baselineOnMigrate(true)
                    .baselineVersion("0")
                    .load()
                    .migrate()
                    .migrationsExecuted;
            if (applied > 0) {
                done.add(
                        Notice.routine("Migrated the schema " + postgres.schema() + " of " + probe.getCatalog() + "."));
            }
            return done;
        } catch (SQLException e) {
            throw Database.explain(postgres, e);
        } catch (FlywayException e) {
            for (Throwable cause = e; cause != null; cause = cause.getCause()) {
                if (cause instanceof SQLException sql) {
                    throw Database.explain(postgres, sql);
                }
            }
            throw new LowwaterException("cannot migrate the schema " + postgres.schema() + ": " + e.getMessage(), e);
        }
    }

    /** Gives the schema to this pipeline if it has no owner, or has the owner of the earlier name. Any other owner is refused. */
    public static List<Notice> claim(Settings settings, @Nullable String earlierName) {
        return Database.with(settings.postgres(), connection -> {
            boolean renamed = earlierName != null && PinnedSettings.rename(connection, earlierName, settings);
            PinnedSettings.claim(connection, settings);
            return renamed
                    ? List.of(Notice.change("Renamed the pipeline " + earlierName + " to " + settings.name() + "."))
                    : List.of();
        });
    }

    /** Creates missing topics, and starts a generation for each one that is new or re-created. It is for a local broker, to which nobody copies topics. */
    public static List<Notice> prepareTopics(Settings settings) {
        return prepareTopics(settings, Map.of(), /* mayGetCopies= */ false);
    }

    /** The map says, by topic, where reading goes on if the topic has another id. */
    static List<Notice> prepareTopics(Settings settings, Map<String, NewTopicStart> starts, boolean mayGetCopies) {
        List<Notice> done = new ArrayList<>();
        try (Topics topics = new Topics(settings.kafka())) {
            TopicOptions options = new TopicOptions(topics, settings);
            Set<String> created = new HashSet<>();
            for (String name : settings.topics()) {
                if (topics.create(name, options.atCreation(name))) {
                    created.add(name);
                    done.add(Notice.routine("Created the topic " + name + "."));
                }
            }
            List<Topic> all = settings.topics().stream()
                    .map(name -> awaitTopic(topics, name))
                    .toList();
            done.addAll(options.apply());
            return Database.with(settings.postgres(), connection -> {
                if (mayGetCopies) {
                    KafkaMove.requireStarts(connection, settings, all, starts.keySet());
                }
                // A refusal of one topic must not leave the others changed, and the user untold.
                connection.setAutoCommit(false);
                TopicSetup setup = new TopicSetup(connection, topics, settings, done);
                for (Topic topic : all) {
                    setup.register(topic, created.contains(topic.name()), starts.get(topic.name()));
                }
                connection.commit();
                return done;
            });
        }
    }

    private static Optional<String> wrongEncoding(Connection connection, PostgresSettings postgres)
            throws SQLException {
        String encoding = Sql.one(connection, "show server_encoding", row -> row.getString(1));
        return encoding.equals("UTF8")
                ? Optional.empty()
                : Optional.of(
                        "the database at " + postgres.address() + " has the encoding " + encoding
                                + ", in which one character such as ℃ can stop a job; make another with CREATE DATABASE ... ENCODING 'UTF8' LOCALE 'C' TEMPLATE template0");
    }

    /** Moves the stored progress past the records that Kafka deleted before they were read. */
    public static List<Notice> acceptLoss(Settings settings) {
        List<Notice> done = new ArrayList<>();
        try (Topics topics = new Topics(settings.kafka())) {
            return Database.with(settings.postgres(), connection -> {
                for (String name : settings.readTopics()) {
                    Topic topic = topics.require(name);
                    Map<TopicPartition, Long> earliest = topics.offsets(topic, OffsetSpec.earliest());
                    for (PartitionProgress one :
                            SourceProgress.progress(connection, TopicStart.generation(connection, topic))) {
                        long kept = earliest.getOrDefault(new TopicPartition(name, one.partition()), 0L);
                        if (kept > one.nextOffset()) {
                            done.add(Notice.change("Gave up offsets " + one.nextOffset() + " to " + (kept - 1) + " of "
                                    + name + ", partition " + one.partition() + "."));
                            if (settings.lateTopics().contains(name)) {
                                Generations.setIncomplete(
                                        connection,
                                        Generations.newest(connection, name).orElseThrow(),
                                        true);
                                done.add(Notice.warning(OutputTopics.incomplete(settings, name)));
                            }
                            // This comes last, so that an interrupted command leaves no loss unmarked.
                            SourceProgress.skipTo(connection, one.generation(), one.partition(), kept);
                        }
                    }
                }
                return done;
            });
        }
    }

    /**
     * Waits until every partition's leader answers, a moment after the controller has made the topic. A producer that
     * comes sooner can have its first batch refused for good.
     */
    private static Topic awaitTopic(Topics topics, String name) {
        for (int poll = 0; poll < TOPIC_POLLS && topics.find(name).isEmpty(); poll++) {
            Pause.of(Duration.ofMillis(50));
        }
        Topic topic = topics.require(name);
        topics.offsets(topic, OffsetSpec.latest());
        return topic;
    }
}
