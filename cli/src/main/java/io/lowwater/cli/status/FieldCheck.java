package io.lowwater.cli.status;

import io.lowwater.cli.status.SentRowDecoder.SentRow;
import io.lowwater.config.DwdSettings;
import io.lowwater.config.Settings;
import io.lowwater.core.Times;
import io.lowwater.dwd.rows.StreamLayout;
import io.lowwater.flink.PartitionDecoder;
import io.lowwater.kafka.MessageExceedsHeap;
import io.lowwater.kafka.TopicReader;
import io.lowwater.kafka.Topics;
import io.lowwater.kafka.Topics.Topic;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Looks at the last messages of the streams' topics for names in the settings that match no field: those that are to be read, and those in {@code drop}. */
record FieldCheck(Connection connection, Topics topics, TopicReader reader, Settings settings) {
    /** So many of each partition's last messages are looked at. */
    private static final int SAMPLE = 300;

    private record Checks(UnmatchedDrops drops, VanishedFields vanished) {}

    List<String> problems() throws SQLException {
        DwdSettings dwd = settings.dwd();
        Map<String, Checks> checks = new LinkedHashMap<>();
        StreamLayout.all(dwd)
                .forEach(layout -> checks.put(
                        layout.stream().name(),
                        new Checks(new UnmatchedDrops(dwd, layout.stream()), new VanishedFields(dwd, layout))));
        try {
            dwd.sourceTopics().forEach(topic -> sample(topics.require(topic), checks));
        } catch (MessageExceedsHeap e) {
            return List.of("The names of fields cannot be checked, since " + e.getMessage() + ".");
        }
        List<String> problems = new ArrayList<>();
        for (Checks one : checks.values()) {
            problems.addAll(one.drops.problems());
            problems.addAll(one.vanished.problems(connection));
        }
        return problems;
    }

    private void sample(Topic topic, Map<String, Checks> checks) {
        PartitionDecoder<SentRow, List<SentRow>> decoder =
                PartitionDecoder.toList(new SentRowDecoder(settings, topic.name()), row -> Times.NONE);
        reader.readLast(topics, topic, SAMPLE, record -> {
            decoder.add(record, 0);
            for (SentRow row : decoder.take().records()) {
                Checks own = Objects.requireNonNull(checks.get(row.stream()));
                own.drops.add(row.fields(), record.timestamp());
                if (row.isWhole()) {
                    own.vanished.add(row.fields(), record.timestamp());
                }
            }
        });
    }
}
