package io.lowwater.flink;

import io.lowwater.postgres.WriteSession;
import java.io.Serializable;
import java.sql.SQLException;
import java.time.Duration;
import org.apache.flink.metrics.MetricGroup;

/** Work on the database that a job repeats beside its streams, on one task. It keeps all its state in the database. */
public interface Chore extends Serializable {
    /** Is given the group of the pipeline's own metrics, before the first turn. */
    default void open(MetricGroup metrics) {}

    /** Does some of the work, and returns how long to pause before the next turn. */
    Duration run(WriteSession session) throws SQLException, InterruptedException;

    default void close() {}
}
