package io.lowwater.flink;

import io.lowwater.progress.SourceProgress;
import io.lowwater.progress.TopicStart;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.connector.kafka.source.split.KafkaPartitionSplit;

/**
 * Brings the offsets of saved state into line with PostgreSQL. Saved state is ahead of it when it has lost commits, and also
 * when the last checkpoint's progress did not land. The two cannot be told apart, so what lies between is read again.
 */
final class ResumeOffsets {
    private ResumeOffsets() {}

    static List<KafkaPartitionSplit> of(Connection connection, TopicStart start, List<KafkaPartitionSplit> splits)
            throws SQLException {
        List<KafkaPartitionSplit> resumed = new ArrayList<>();
        for (KafkaPartitionSplit split : splits) {
            // A negative offset stands for the start of a partition that has just been discovered.
            long offset = split.getStartingOffset();
            resumed.add(
                    offset < 0
                            ? split
                            : new KafkaPartitionSplit(
                                    split.getTopicPartition(),
                                    SourceProgress.resumeAt(
                                            connection, start.generation(), split.getPartition(), offset)));
        }
        return resumed;
    }
}
