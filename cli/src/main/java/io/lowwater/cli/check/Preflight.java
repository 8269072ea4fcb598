package io.lowwater.cli.check;

import io.lowwater.Job;
import io.lowwater.LowwaterException;
import io.lowwater.cli.Failures;
import io.lowwater.config.JoinSettings;
import io.lowwater.config.Setting;
import io.lowwater.config.Settings;
import io.lowwater.source.TopicStart;
import io.lowwater.source.Topics;
import io.lowwater.source.Topics.Topic;
import io.lowwater.store.Catalog;
import io.lowwater.store.Database;
import io.lowwater.store.JoinTable;
import io.lowwater.store.Sources;
import io.lowwater.store.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.common.acl.AclOperation;

/** Asks Kafka and PostgreSQL whether jobs would start with the given settings. It changes nothing in either. */
public final class Preflight {
    private final Settings settings;
    private final Collection<Job> jobs;
    private final Set<String> problems = new LinkedHashSet<>();

    private Preflight(Settings settings, Collection<Job> jobs) {
        this.settings = settings;
        this.jobs = jobs;
    }

    /** One line, with its cure, for each cause that would keep one of the jobs from starting. */
    public static List<String> problems(Settings settings, Collection<Job> jobs) {
        Preflight preflight = new Preflight(settings, jobs);
        boolean databaseAnswers = preflight.passes(() -> Database.with(settings.postgres(), preflight::checkDatabase));
        preflight.passes(() -> preflight.checkTopics(databaseAnswers));
        return List.copyOf(preflight.problems);
    }

    /** Whether a running job reads the topics, and writes to the schema, that the settings name for this job. */
    public static boolean isRunningWith(Settings settings, Job job) {
        return Database.with(settings.postgres(), connection -> {
            for (String topic : job.inputs(settings)) {
                Optional<Sources.Generation> generation = Sources.generation(connection, topic);
                if (generation.isEmpty()
                        || !Sources.isAttended(connection, generation.get().number())) {
                    return false;
                }
            }
            return true;
        });
    }

    private Connection checkDatabase(Connection connection) throws SQLException {
        String where = "PostgreSQL at " + settings.postgres().address();
        if (Sql.exists(connection, "select where current_setting('transaction_read_only')::boolean")) {
            problems.add(where + " takes no writes; point postgres.url at the primary, or promote this server");
        }
        List<String> written = new ArrayList<>(List.of("source_progress", "progress_marks", "dead_letters"));
        if (jobs.contains(Job.SENSORS) || jobs.contains(Job.RECONCILE)) {
            problems.addAll(Catalog.conflicts(connection, settings.sensors()));
            written.addAll(List.of("window_rows", "late_readings"));
        }
        if (jobs.contains(Job.ORDERS) || jobs.contains(Job.RECONCILE)) {
            for (JoinSettings join : settings.orders().joins()) {
                problems.addAll(Catalog.conflicts(connection, join));
                JoinTable table = JoinTable.of(join.partners());
                written.addAll(List.of(table.rows(), table.heads()));
            }
        }
        List<String> denied = Sql.list(
                connection,
                "select name from unnest(?::text[]) as name where not has_table_privilege(name, 'insert')",
                row -> row.getString(1),
                (Object) written.toArray(String[]::new));
        if (!denied.isEmpty()) {
            problems.add(where + " does not let this role write to " + String.join(", ", denied)
                    + "; grant it what sql/roles.sql lists");
        }
        return connection;
    }

    private void checkTopics(boolean databaseAnswers) {
        try (Topics topics = new Topics(settings.kafka())) {
            // A broker that is away would cost one time-out for every topic.
            topics.checkReachable();
            for (Job job : jobs) {
                for (String name : job.outputs(settings)) {
                    passes(() -> requireTopic(topics, name, AclOperation.WRITE));
                }
                for (String name : job.inputs(settings)) {
                    passes(() -> {
                        Topic topic = requireTopic(topics, name, AclOperation.READ);
                        if (databaseAnswers) {
                            checkProgress(topics, topic);
                        }
                    });
                }
            }
        }
    }

    private Topic requireTopic(Topics topics, String name, AclOperation operation) {
        Topic topic = topics.require(name);
        if (!topics.permits(topic, operation)) {
            problems.add(
                    "Kafka does not let this user " + Setting.word(operation) + " the topic " + name + "; add the ACL");
        }
        return topic;
    }

    private void checkProgress(Topics topics, Topic topic) {
        Database.with(settings.postgres(), connection -> {
            TopicStart.check(connection, topics, topic);
            return topic;
        });
    }

    /** Runs one check, and notes its refusal as a problem so that the other checks still run. */
    private boolean passes(Runnable check) {
        try {
            check.run();
            return true;
        } catch (LowwaterException e) {
            problems.add(Failures.line(e));
            return false;
        }
    }
}
