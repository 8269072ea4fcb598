package io.lowwater.progress;

import io.lowwater.config.Settings;
import io.lowwater.postgres.PinnedSettings;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;

/**
 * Notices that a job is submitted with another late topic than before. The reconciler leaves the earlier topic, so any record that waits
 * there would reach no result. The topic that takes over is therefore marked as incomplete, until {@code verify --repair} has run.
 */
final class LateTopicSwitch {
    private LateTopicSwitch() {}

    /** Records that a job is about to write to this late topic. */
    static void record(Connection connection, Settings settings, String lateTopic) throws SQLException {
        String key = lateTopic.equals(settings.sensors().lateTopic()) ? "sensors.late-topic" : "orders.late-topic";
        boolean isSwitched = PinnedSettings.recorded(connection, key)
                .filter(earlier -> !earlier.equals(lateTopic))
                .isPresent();
        if (isSwitched) {
            Generations.setIncomplete(connection, Generations.require(connection, lateTopic), true);
        }
        // This comes last, so that an interrupted submission leaves no switch unmarked.
        PinnedSettings.set(connection, Map.of(key, lateTopic));
    }
}
