package io.lowwater.cli.setup;

import io.lowwater.LowwaterException;
import io.lowwater.cli.support.Pause;
import io.lowwater.config.JoinSettings;
import io.lowwater.config.PostgresSettings;
import io.lowwater.config.Settings;
import io.lowwater.config.Start;
import io.lowwater.kafka.Topics;
import io.lowwater.kafka.Topics.Topic;
import io.lowwater.postgres.Database;
import io.lowwater.progress.PartitionProgress;
import io.lowwater.progress.SourceProgress;
import io.lowwater.progress.TopicStart;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.flywaydb.core.Flyway;
import org.flywaydb.core.api.FlywayException;

/** Brings the schema and the topics up to date. Each step is safe to repeat, and returns what it did. */
public final class Setup {
    private static final int TOPIC_POLLS = 200;

    private Setup() {}

    public static List<String> migrate(Settings settings) {
        PostgresSettings postgres = settings.postgres();
        try (Connection probe = Database.connect(postgres)) {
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
                    // The schema may hold the user's own tables.
                    .baselineOnMigrate(true)
                    .baselineVersion("0")
                    .load()
                    .migrate()
                    .migrationsExecuted;
            return applied == 0
                    ? List.of()
                    : List.of("Migrated the schema " + postgres.schema() + " of " + probe.getCatalog() + ".");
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

    /** Creates missing topics, and starts a generation for each input that is new or re-created. */
    public static List<String> prepareTopics(Settings settings) {
        List<String> done = new ArrayList<>();
        List<String> compacted =
                settings.orders().joins().stream().map(JoinSettings::topic).toList();
        try (Topics topics = new Topics(settings.kafka())) {
            for (String name : settings.topics()) {
                if (topics.create(name, compacted.contains(name) ? Map.of("cleanup.policy", "compact") : Map.of())) {
                    done.add("Created the topic " + name + ".");
                }
            }
            return Database.with(settings.postgres(), connection -> {
                for (String name : settings.topics()) {
                    Topic topic = awaitTopic(topics, name);
                    if (compacted.contains(name)) {
                        continue;
                    }
                    boolean known = SourceProgress.generation(connection, name).isPresent();
                    boolean opened = SourceProgress.register(connection, name, topic.id());
                    if (opened && known) {
                        done.add(name + " was re-created. Start the job that reads it without its saved state.");
                    }
                    // From here on, a late record that retention removes before the reconciler first runs is noticed.
                    if (opened && settings.lateTopics().contains(name)) {
                        TopicStart.resolve(connection, topics, name, Start.EARLIEST);
                    }
                }
                return done;
            });
        }
    }

    /** Moves the stored progress past the records that Kafka deleted before they were read. */
    public static List<String> acceptLoss(Settings settings) {
        List<String> done = new ArrayList<>();
        try (Topics topics = new Topics(settings.kafka())) {
            return Database.with(settings.postgres(), connection -> {
                for (String name : settings.readTopics()) {
                    Topic topic = topics.require(name);
                    Map<TopicPartition, Long> earliest = topics.offsets(topic, OffsetSpec.earliest());
                    for (PartitionProgress one :
                            SourceProgress.progress(connection, TopicStart.generation(connection, topic))) {
                        long kept = earliest.getOrDefault(new TopicPartition(name, one.partition()), 0L);
                        if (kept > one.nextOffset()) {
                            SourceProgress.skipTo(connection, one.generation(), one.partition(), kept);
                            done.add("Gave up offsets " + one.nextOffset() + " to " + (kept - 1) + " of " + name
                                    + ", partition " + one.partition() + ".");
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
