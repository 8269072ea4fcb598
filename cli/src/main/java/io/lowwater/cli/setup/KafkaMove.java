package io.lowwater.cli.setup;

import io.lowwater.LowwaterException;
import io.lowwater.config.Settings;
import io.lowwater.kafka.Topics.Topic;
import io.lowwater.progress.Generations;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * When every topic has a new id, the pipeline has lost its Kafka or has moved to another. The topics cannot tell which, since a copy of the old
 * records may have yet to begin, or may give them new timestamps.
 */
final class KafkaMove {
    private KafkaMove() {}

    /** Refuses to go on in that case, unless the user has given a start for each source topic of which records are stored. */
    static void requireStarts(Connection connection, Settings settings, List<Topic> topics, Set<String> withStart)
            throws SQLException {
        List<String> lacking = new ArrayList<>();
        for (Topic topic : topics) {
            String name = topic.name();
            if (Generations.newest(connection, name)
                    .filter(known -> topic.mayBe(known.topicId()))
                    .isPresent()) {
                return;
            }
            if (settings.sourceTopics().contains(name)
                    && !withStart.contains(name)
                    && Generations.haveRecords(connection, List.of(name))) {
                lacking.add("--topic-start " + name + "=WHERE");
            }
        }
        if (!lacking.isEmpty()) {
            throw new LowwaterException(
                    "all topics have new ids, and a copy of records that are stored already would count twice. Run `lowwater init "
                            + String.join(" ", lacking)
                            + "`. WHERE is earliest if the old records are lost. For a copy that has caught up, it is "
                            + NewTopicStart.SAME_OFFSETS
                            + ", or the first new offset of each partition, as in 0:120,1:98");
        }
    }
}
