package io.lowwater.cli.catchup;

import io.lowwater.config.Settings;
import io.lowwater.core.Times;
import io.lowwater.postgres.Sql;
import io.lowwater.progress.ReaderHealth;
import io.lowwater.sensors.alerts.SilenceChecks;
import io.lowwater.sensors.derived.AppliedSettings;
import io.lowwater.sensors.derived.WorkQueue;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;

/** What must be derived for the rollups, the alerts and their topics to reflect the windows that are stored now. */
final class DerivedGoal {
    private final Connection connection;
    private final Settings settings;
    private final long newestChange;

    /** The time at which the windows' changes had been derived, once they have. Silences must be known up to then. */
    private long present = Times.NONE;

    DerivedGoal(Connection connection, Settings settings) throws SQLException {
        this.connection = connection;
        this.settings = settings;
        newestChange = WorkQueue.newestChange(connection);
    }

    /** What has yet to happen, as a clause. */
    Optional<String> lacking() throws SQLException {
        if (AppliedSettings.mismatch(connection, settings).isPresent()) {
            return Optional.of("the reconciler has not been submitted with these rollups, alert rules and topics");
        }
        if (WorkQueue.waitsThrough(connection, newestChange)) {
            return Optional.of("the reconciler still has rollups, alerts or messages to derive from the windows");
        }
        // The present stands still without the sensors job, so there is no silence to wait for.
        if (!settings.derived().hasSilenceRule()
                || !ReaderHealth.isBeingRead(
                        connection, settings.readingTopics().get(0))) {
            return Optional.empty();
        }
        if (present == Times.NONE) {
            present = Sql.number(connection, "select to_millis(clock_timestamp())");
        }
        return SilenceChecks.present(connection) < present
                        || !SilenceChecks.due(connection, present, 1).isEmpty()
                ? Optional.of("the reconciler has yet to look for silent sensors")
                : Optional.empty();
    }
}
