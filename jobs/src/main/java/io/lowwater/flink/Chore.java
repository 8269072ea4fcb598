package io.lowwater.flink;

import io.lowwater.postgres.WriteSession;
import java.io.Serializable;
import java.sql.SQLException;
import java.time.Duration;

/** Work on the database that a job repeats beside its streams, on one task. It keeps all its state in the database. */
public interface Chore extends Serializable {
    /** Does some of the work, and returns how long to pause before the next turn. */
    Duration run(WriteSession session) throws SQLException, InterruptedException;

    default void close() {}
}
