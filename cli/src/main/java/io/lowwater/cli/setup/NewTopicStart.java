package io.lowwater.cli.setup;

import io.lowwater.config.Settings;
import io.lowwater.config.SettingsException;
import io.lowwater.config.Start;
import io.lowwater.kafka.Topics;
import io.lowwater.kafka.Topics.Topic;
import io.lowwater.progress.TopicStart;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;

/** The value of {@code init --topic-start}: where reading goes on in a source topic that has another id than it had. */
record NewTopicStart(String where) {
    static final String SAME_OFFSETS = "same-offsets";

    /** Whether the topic is the old one under a new id, with every record at its old offset. */
    boolean isSameOffsets() {
        return where.equals(SAME_OFFSETS);
    }

    /** The first offset of each partition. */
    Map<TopicPartition, Long> offsets(Topics topics, Topic topic, Settings settings) {
        if (!where.matches("\\d{1,5}:\\d{1,18}(,\\d{1,5}:\\d{1,18})*")) {
            return TopicStart.offsets(topics, topic, start(settings));
        }
        Map<TopicPartition, Long> offsets = new HashMap<>();
        for (String one : where.split(",", -1)) {
            int colon = one.indexOf(':');
            offsets.put(
                    new TopicPartition(topic.name(), Integer.parseInt(one.substring(0, colon))),
                    Long.parseLong(one.substring(colon + 1)));
        }
        Map<TopicPartition, Long> ends = topics.offsets(topic, OffsetSpec.latest());
        if (!offsets.keySet().equals(ends.keySet())
                || offsets.entrySet().stream()
                        .anyMatch(offset -> offset.getValue() > ends.getOrDefault(offset.getKey(), 0L))) {
            throw new SettingsException("--topic-start needs an offset for each of the " + ends.size()
                    + " partitions of " + topic.name() + ", and none beyond its partition's end");
        }
        return offsets;
    }

    private Start start(Settings settings) {
        try {
            return Settings.of(Map.of(
                            "start", where, "time-zone", settings.timeZone().getId()))
                    .start();
        } catch (SettingsException e) {
            throw new SettingsException("--topic-start has '" + where
                    + "'; expected same-offsets, earliest, latest, a time, or offsets such as 0:120,1:98");
        }
    }
}
