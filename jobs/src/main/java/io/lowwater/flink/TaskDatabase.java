package io.lowwater.flink;

import io.lowwater.LowwaterException;
import io.lowwater.config.Settings;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.PinnedSettings;
import io.lowwater.postgres.WriteSession;
import io.lowwater.progress.JobStart;
import java.io.Serializable;
import java.sql.SQLException;
import java.util.Map;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;

/**
 * How a job's tasks reach PostgreSQL. The stores of results have a connection each, and everything else shares one.
 *
 * @param job the job's name
 */
public record TaskDatabase(Settings settings, String job) implements Serializable {
    public static TaskDatabase of(JobStart start) {
        return new TaskDatabase(start.settings(), start.group());
    }

    WriteSession own(MetricGroup metrics) {
        return WriteSession.own(settings, retries(metrics)::inc);
    }

    WriteSession shared(MetricGroup metrics) {
        return WriteSession.sharedBy(job, settings, retries(metrics)::inc);
    }

    /** The connection that the job's tasks with this index share. Those run in one slot, so the job has as many such connections as slots. */
    public WriteSession ofSlot(int task, MetricGroup metrics) {
        return WriteSession.sharedBy(job + " slot " + task, settings, retries(metrics)::inc);
    }

    /** Does the work on the calling thread, and waits for as long as the database is away. */
    public <T> T ask(Database.Work<T> work) throws InterruptedException {
        try (WriteSession session = WriteSession.sharedBy(job, settings, () -> {})) {
            return session.commit(Map.of(), work);
        } catch (SQLException | PinnedSettings.Conflict e) {
            throw failure(e);
        }
    }

    /** What to fail the task with. A fault that no restart can cure ends the job. */
    public RuntimeException failure(Exception cause) {
        if (cause instanceof SQLException sql) {
            LowwaterException explained = Database.explain(settings.postgres(), sql);
            return Database.isIncurable(sql) ? FlinkRuntime.withoutRestart(explained) : explained;
        }
        if (cause instanceof PinnedSettings.Conflict conflict) {
            return FlinkRuntime.withoutRestart(conflict);
        }
        return cause instanceof RuntimeException unchecked ? unchecked : new IllegalStateException(cause);
    }

    private static Counter retries(MetricGroup metrics) {
        return metrics.addGroup("lowwater").counter("writeRetries");
    }
}
