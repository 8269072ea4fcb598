package io.lowwater.dwd.join;

import io.lowwater.config.Settings;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;

/** A writer for each join that needs one. A writer has a Kafka producer, so it is made only then. */
public final class JoinWriters implements AutoCloseable {
    private final Settings settings;
    private final Map<String, JoinWriter> writers = new HashMap<>();

    public JoinWriters(Settings settings) {
        this.settings = settings;
    }

    public JoinWriter of(Join join) {
        return writers.computeIfAbsent(join.name(), name -> new JoinWriter(settings, join));
    }

    /** Settles the departures of all joins, and commits. A command that has changed rows calls this, since the orders job may not be running. */
    public void settleDeparted(Connection connection) throws SQLException {
        for (Join join : Join.all(settings.dwd())) {
            if (Sql.exists(connection, new Departures(join.name()).unsettledKeysQuery())) {
                of(join).settleDeparted(connection, 0, 1);
            }
        }
    }

    @Override
    public void close() {
        writers.values().forEach(JoinWriter::close);
    }
}
