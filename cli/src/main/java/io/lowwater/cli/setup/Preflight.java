package io.lowwater.cli.setup;

import io.lowwater.Job;
import io.lowwater.LowwaterException;
import io.lowwater.cli.support.Failures;
import io.lowwater.config.RegistrySettings;
import io.lowwater.config.Setting;
import io.lowwater.config.Settings;
import io.lowwater.dwd.DwdPreconditions;
import io.lowwater.dwd.layout.DwdLayout;
import io.lowwater.format.registry.RegistryClient;
import io.lowwater.kafka.Topics;
import io.lowwater.kafka.Topics.Topic;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.PinnedSettings;
import io.lowwater.postgres.Sql;
import io.lowwater.progress.ReaderHealth;
import io.lowwater.progress.TopicStart;
import io.lowwater.sensors.derived.AppliedSettings;
import io.lowwater.sensors.store.WindowTables;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.apache.kafka.common.acl.AclOperation;

/** Asks Kafka, PostgreSQL and any schema registry whether jobs would start with the given settings. It changes nothing. */
public final class Preflight {
    private Settings settings;
    private final Collection<Job> jobs;
    private final int parallelism;
    private final Set<String> problems = new LinkedHashSet<>();

    private Preflight(Settings settings, Collection<Job> jobs, int parallelism) {
        this.parallelism = parallelism;
        this.settings = settings;
        this.jobs = jobs.stream().filter(job -> job.isEnabled(settings)).toList();
    }

    /** One line, with its cure, for each cause that would keep one of the jobs from starting. */
    public static List<String> problems(Settings settings, Collection<Job> jobs, int parallelism) {
        Preflight preflight = new Preflight(settings, jobs, parallelism);
        boolean databaseAnswers = preflight.passes(() -> Database.with(settings.postgres(), preflight::checkDatabase));
        preflight.passes(() -> preflight.checkTopics(databaseAnswers));
        RegistrySettings registry = settings.schemaRegistry();
        if (registry != null && (jobs.contains(Job.SENSORS) || jobs.contains(Job.ORDERS))) {
            preflight.passes(new RegistryClient(registry)::check);
        }
        return List.copyOf(preflight.problems);
    }

    /** Whether a running job reads the topics, and writes to the schema, that the settings name for this job. */
    public static boolean isRunningWith(Settings settings, Job job) {
        return Database.with(settings.postgres(), connection -> {
            boolean readsAny = false;
            for (String topic : job.inputs(settings)) {
                if (ReaderHealth.isBeingRead(connection, topic)) {
                    readsAny = true;
                } else if (!mayBeAdded(connection, settings, job, topic)) {
                    return false;
                }
            }
            return readsAny;
        });
    }

    /** Whether the topic may be that of a source or a stream which is being added, and so has no saved state that could be refused. */
    private static boolean mayBeAdded(Connection connection, Settings settings, Job job, String topic)
            throws SQLException {
        return switch (job) {
            // The offsets of sensors.topic are saved under one name, whichever topic that is.
            case SENSORS -> !topic.equals(settings.sensors().topic());
            case ORDERS -> DwdLayout.differs(connection, settings);
            case RECONCILE -> true;
        };
    }

    private Connection checkDatabase(Connection connection) throws SQLException {
        settings = AppliedSettings.completed(connection, settings);
        String where = "PostgreSQL at " + settings.postgres().address();
        if (Sql.exists(connection, "select where current_setting('transaction_read_only')::boolean")) {
            problems.add(where + " takes no writes; point postgres.url at the primary, or promote this server");
        }
        problems.addAll(PinnedSettings.conflicts(connection, PinnedSettings.owner(settings)));
        checkConnections(connection, where);
        if (settings.sensorsEnabled() && (jobs.contains(Job.SENSORS) || jobs.contains(Job.RECONCILE))) {
            problems.addAll(WindowTables.conflicts(connection, settings.sensors()));
        }
        if (!settings.dwd().isEmpty() && (jobs.contains(Job.ORDERS) || jobs.contains(Job.RECONCILE))) {
            checkDwd(connection);
        }
        RoleCheck role = new RoleCheck(connection, settings);
        if (jobs.contains(Job.RECONCILE) && role.mayDeriveResults()) {
            problems.addAll(AppliedSettings.conflicts(connection, settings));
        }
        List<String> denied = role.lacksFor(jobs);
        if (!denied.isEmpty()) {
            problems.add(
                    where + " denies this role, " + Sql.one(connection, "select current_user", row -> row.getString(1))
                            + ", " + String.join(", ", denied)
                            + "; run sql/roles.sql, and see that the role is a member of lowwater_writer and, for retention, lowwater_pruner");
        }
        return connection;
    }

    private void checkDwd(Connection connection) throws SQLException {
        List<String> unmet = DwdPreconditions.problems(connection, settings);
        problems.addAll(unmet);
        if (!unmet.isEmpty()) {
            return;
        }
        for (Job other : List.of(Job.ORDERS, Job.RECONCILE)) {
            if (!jobs.contains(other)
                    && other.isEnabled(settings)
                    && ReaderHealth.isBeingRead(
                            connection, other.inputs(settings).get(0))
                    && DwdLayout.differs(connection, settings)) {
                problems.add("these settings change the joins, dimensions or columns, which would end the running "
                        + other.word() + " job; upgrade the orders job and the reconciler together");
            }
        }
    }

    /** Lowwater's own connections to this database count as free, since they are likely those of the jobs to be replaced. */
    private void checkConnections(Connection connection, String where) throws SQLException {
        int needed = jobs.stream()
                .distinct()
                .mapToInt(job -> job.connections(settings, parallelism))
                .sum();
        long free = Sql.number(connection, """
        with others as (select * from pg_stat_activity
                        where datid is not null and usesysid is not null
                          and (application_name, datname) is distinct from ('lowwater', current_database()))
        select least(current_setting('max_connections')::int - current_setting('superuser_reserved_connections')::int
                         - (select count(*) from others),
                     (select nullif(rolconnlimit, -1) - (select count(*) from others where usename = session_user)
                      from pg_roles where rolname = session_user and not rolsuper),
                     (select nullif(datconnlimit, -1) - (select count(*) from others where datid = d.oid)
                      from pg_database d where datname = current_database()))""");
        if (needed > free) {
            problems.add("at parallelism " + parallelism + " the jobs open up to " + needed + " connections, but "
                    + where + " has " + free
                    + " free for this role; raise max_connections or the connection limit, or lower the parallelism");
        }
    }

    private void checkTopics(boolean databaseAnswers) {
        try (Topics topics = new Topics(settings.kafka())) {
            // A broker that is away would cost one time-out for every topic.
            topics.clusterId();
            for (Job job : jobs) {
                for (String name : job.outputs(settings)) {
                    passes(() -> requireTopic(topics, name, AclOperation.WRITE));
                    if (name.equals(settings.derived().alertTopic())) {
                        passes(() -> requireTopic(topics, name, AclOperation.READ));
                    }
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
