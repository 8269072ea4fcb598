package io.lowwater.cli.status;

import io.lowwater.cli.status.SentRowDecoder.SentRow;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamSettings;
import io.lowwater.core.Times;
import io.lowwater.flink.PartitionDecoder;
import io.lowwater.kafka.MessageExceedsHeap;
import io.lowwater.kafka.TopicReader;
import io.lowwater.kafka.Topics;
import io.lowwater.kafka.Topics.Topic;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;

/** Looks at the last messages of the source topics for names in {@code drop} that match no field. */
record DropCheck(Topics topics, TopicReader reader, Settings settings) {
    /** So many of each partition's last messages are looked at. */
    private static final int SAMPLE = 300;

    List<String> problems() {
        Map<String, UnmatchedDrops> checks = new LinkedHashMap<>();
        Set<String> sampled = new TreeSet<>();
        for (StreamSettings stream : settings.dwd().streams()) {
            if (!stream.shape().drop().isEmpty()) {
                checks.put(stream.name(), new UnmatchedDrops(settings.dwd(), stream));
                sampled.add(stream.topic());
            }
        }
        try {
            sampled.forEach(topic -> sample(topics.require(topic), checks));
        } catch (MessageExceedsHeap e) {
            return List.of("The names in drop cannot be checked, since " + e.getMessage() + ".");
        }
        return checks.values().stream()
                .flatMap(check -> check.problems().stream())
                .toList();
    }

    private void sample(Topic topic, Map<String, UnmatchedDrops> checks) {
        PartitionDecoder<SentRow, List<SentRow>> decoder =
                PartitionDecoder.toList(new SentRowDecoder(settings, topic.name()), row -> Times.NONE);
        Map<TopicPartition, Long> beginnings = topics.offsets(topic, OffsetSpec.earliest());
        reader.ends(topic.partitions())
                .forEach((partition, end) -> reader.read(
                        partition, Math.max(beginnings.getOrDefault(partition, 0L), end - SAMPLE), end, record -> {
                            decoder.add(record, 0);
                            for (SentRow row : decoder.take().records()) {
                                UnmatchedDrops check = checks.get(row.stream());
                                if (check != null) {
                                    check.add(row.fields(), record.timestamp());
                                }
                            }
                        }));
    }
}
