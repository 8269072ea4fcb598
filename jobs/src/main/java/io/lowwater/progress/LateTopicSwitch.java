package io.lowwater.progress;

import io.lowwater.config.Settings;
import io.lowwater.postgres.PinnedSettings;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Notices that the settings name another late topic than the one with which the sensors or orders job was last submitted. The reconciler
 * leaves that earlier topic, so a record that waits there, or is still sent there, reaches no result until {@code verify --repair} has run.
 */
public final class LateTopicSwitch {
    private LateTopicSwitch() {}

    /**
     * The late topic that the given one replaces. It is empty once the writing job has been submitted with the given topic, and for any topic
     * that is not a late topic.
     */
    public static Optional<String> earlierTopic(Connection connection, Settings settings, String topic)
            throws SQLException {
        Optional<String> key = settingOf(settings, topic);
        return key.isEmpty()
                ? Optional.empty()
                : PinnedSettings.recorded(connection, key.get()).filter(earlier -> !earlier.equals(topic));
    }

    /** Marks each of a submitted job's late topics as incomplete if it replaces another, and records those that the job writes. */
    static void markAndRecord(Connection connection, Settings settings, List<String> reads, List<String> writes)
            throws SQLException {
        for (String topic : settings.lateTopics()) {
            if ((reads.contains(topic) || writes.contains(topic))
                    && earlierTopic(connection, settings, topic).isPresent()) {
                Generations.setIncomplete(connection, Generations.require(connection, topic), true);
            }
            // This comes last, so that an interrupted submission leaves no switch unmarked.
            if (writes.contains(topic)) {
                PinnedSettings.set(connection, Map.of(settingOf(settings, topic).orElseThrow(), topic));
            }
        }
    }

    /** The setting that names this topic, if it is a late topic that a job writes. */
    private static Optional<String> settingOf(Settings settings, String topic) {
        if (settings.sensorsEnabled() && topic.equals(settings.sensors().lateTopic())) {
            return Optional.of("sensors.late-topic");
        }
        return !settings.dwd().joins().isEmpty()
                        && topic.equals(settings.orders().lateTopic())
                ? Optional.of("orders.late-topic")
                : Optional.empty();
    }
}
