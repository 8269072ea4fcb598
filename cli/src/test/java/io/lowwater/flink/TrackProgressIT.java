package io.lowwater.flink;

import static io.lowwater.cli.testing.Pipeline.eventually;
import static org.apache.flink.streaming.util.AbstractStreamOperatorTestHarness.repackageState;
import static org.apache.flink.streaming.util.AbstractStreamOperatorTestHarness.repartitionOperatorState;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lowwater.cli.testing.Pipeline;
import io.lowwater.config.Settings;
import io.lowwater.config.Start;
import io.lowwater.core.Position;
import io.lowwater.format.DeadLetter;
import io.lowwater.kafka.Topics;
import io.lowwater.postgres.Database;
import io.lowwater.progress.TopicStart;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.streaming.api.operators.StreamMap;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;
import org.apache.flink.streaming.util.OneInputStreamOperatorTestHarness;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The operator behind each Kafka source, alone in Flink's harness, with a real database for its progress. */
class TrackProgressIT {
    private static final int KEY_GROUPS = 128;

    private final Pipeline pipeline = Pipeline.with("kafka.partitions=2");
    private final String pipelineId = pipeline.rows("select id from pipeline").get(0);
    private final List<AutoCloseable> opened = new ArrayList<>(List.of(pipeline));

    @AfterEach
    void close() throws Exception {
        for (AutoCloseable one : opened) {
            one.close();
        }
    }

    @Test
    void recordsGoOnAndDeadLettersGoAside() throws Exception {
        var task = task(pipelineId, 0, 1, null);
        DeadLetter letter = new DeadLetter("t", new Position(1, 0, 1, 0), "malformed", "why", new byte[0], null, null);
        task.processElement(new DecodedBatch<>(List.of("a", "b"), List.of(letter), 2, 3, 1, 0, 6, 5000), 0);
        assertThat(task.extractOutputValues()).containsExactly(List.of("a", "b"));
        assertThat(task.getSideOutput(TrackProgress.REFUSED))
                .extracting(record -> record.getValue().detail())
                .containsExactly("why");
        complete(task, 1);
        awaitStored("0 6 5000 2 3 1", "1 0 null 0 0 0");
    }

    @Test
    void onlyACompletedCheckpointIsStored() throws Exception {
        var task = task(pipelineId, 0, 1, null);
        read(task, 0, 3, 1000).snapshot(1, 0);
        read(task, 0, 9, 2000).snapshot(2, 0);
        task.getOperator().notifyCheckpointAborted(2);
        read(task, 1, 4, 3000).snapshot(3, 0);
        task.notifyOfCompletedCheckpoint(2);
        awaitStored("0 3 1000 1 0 0", "1 0 null 0 0 0");
        task.notifyOfCompletedCheckpoint(3);
        awaitStored("0 9 2000 2 0 0", "1 4 3000 1 0 0");
    }

    @Test
    void turningIdleFirstMovesTheWatermarkToTheFastestPartition() throws Exception {
        var task = read(read(task(pipelineId, 0, 1, null), 0, 1, 10_000), 1, 1, 50_000);
        task.getOutput().clear();
        task.processWatermarkStatus(WatermarkStatus.IDLE);
        assertThat(task.getOutput()).containsExactly(new Watermark(47_999), WatermarkStatus.IDLE);
    }

    @Test
    void aPartitionThatAnotherTaskReadsMovesNoWatermark() throws Exception {
        OperatorSubtaskState saved =
                read(task(pipelineId, 0, 1, null), 1, 1, 50_000).snapshot(1, 0);
        var task = task(pipelineId, 0, 1, saved);
        task.processWatermarkStatus(WatermarkStatus.IDLE);
        assertThat(task.getOutput()).containsExactly(WatermarkStatus.IDLE);
    }

    @Test
    void aStartWithoutStateCountsOnFromWhatIsStored() throws Exception {
        complete(read(task(pipelineId, 0, 1, null), 0, 3, 9000), 1);
        awaitStored("0 3 9000 1 0 0", "1 0 null 0 0 0");
        complete(read(task(pipelineId, 0, 1, null), 0, 4, 1000), 1);
        awaitStored("0 4 9000 2 0 0", "1 0 null 0 0 0");
    }

    @Test
    void theCountsFollowTheirPartitionsThroughARescaleInEitherDirection() throws Exception {
        // State that is ahead of the database would be rewound.
        pipeline.execute(
                "insert into source_progress (generation, kafka_partition, first_offset, next_offset) values (1, 0, 0, 2), (1, 1, 0, 2)");
        OperatorSubtaskState one =
                read(read(task(pipelineId, 0, 1, null), 0, 1, 1000), 1, 1, 2000).snapshot(1, 0);
        var first = task(pipelineId, 0, 2, repartitionOperatorState(one, KEY_GROUPS, 1, 2, 0));
        var second = task(pipelineId, 1, 2, repartitionOperatorState(one, KEY_GROUPS, 1, 2, 1));
        OperatorSubtaskState two = repackageState(
                read(first, 1, 2, 3000).snapshot(2, 0), read(second, 0, 2, 4000).snapshot(2, 0));
        complete(
                read(
                        read(task(pipelineId, 0, 1, repartitionOperatorState(two, KEY_GROUPS, 2, 1, 0)), 0, 3, 0),
                        1,
                        5,
                        0),
                3);
        awaitStored("0 3 4000 3 0 0", "1 5 3000 3 0 0");
    }

    @Test
    void theStateOfAnotherDatabaseIsRefused() throws Exception {
        OperatorSubtaskState foreign = task("another", 0, 1, null).snapshot(1, 0);
        assertThatThrownBy(() -> task(pipelineId, 0, 1, foreign))
                .rootCause()
                .hasMessageContaining("belongs to another database");
    }

    /** The state is written without the operator under test, in the form of release 0.1.0. */
    @Test
    void theReleasedFormOfItsStateIsRestored() throws Exception {
        OperatorSubtaskState released;
        try (var plain = new OneInputStreamOperatorTestHarness<>(new StreamMap<Integer, Integer>(value -> value))) {
            plain.open();
            var states = plain.getOperator().getOperatorStateBackend();
            states.getUnionListState(new ListStateDescriptor<>("owner", Types.STRING))
                    .add(pipelineId + "/1");
            // The numbers are the partition, the next offset, the newest time, and the accepted, skipped and refused
            // records.
            states.getUnionListState(new ListStateDescriptor<>(
                            "progress", PrimitiveArrayTypeInfo.LONG_PRIMITIVE_ARRAY_TYPE_INFO))
                    .add(new long[] {1, 20, 7000, 11, 6, 3});
            released = plain.snapshot(1, 0);
        }
        pipeline.execute(
                "insert into source_progress (generation, kafka_partition, first_offset, next_offset) values (1, 1, 0, 20)");
        complete(read(task(pipelineId, 0, 1, released), 1, 21, 0), 2);
        awaitStored("0 0 null 0 0 0", "1 21 7000 12 6 3");
    }

    private OneInputStreamOperatorTestHarness<DecodedBatch<List<String>>, List<String>> task(
            String owner, int index, int tasks, OperatorSubtaskState state) throws Exception {
        Settings settings = pipeline.settings();
        TopicStart start;
        try (Topics topics = new Topics(settings.kafka())) {
            start = Database.with(
                    settings.postgres(),
                    connection -> TopicStart.resolve(
                            connection, topics, settings.sensors().topic(), Start.EARLIEST));
        }
        var task = new OneInputStreamOperatorTestHarness<>(
                new TrackProgress<>(
                        Types.LIST(Types.STRING),
                        new TaskDatabase(settings, "job"),
                        owner,
                        start,
                        Duration.ofSeconds(2)),
                KEY_GROUPS,
                tasks,
                index);
        task.setup(Types.LIST(Types.STRING)
                .createSerializer(task.getExecutionConfig().getSerializerConfig()));
        if (state != null) {
            task.initializeState(state);
        }
        task.open();
        opened.add(task);
        return task;
    }

    /** Gives the task one record of the partition. */
    private static OneInputStreamOperatorTestHarness<DecodedBatch<List<String>>, List<String>> read(
            OneInputStreamOperatorTestHarness<DecodedBatch<List<String>>, List<String>> task,
            int partition,
            long nextOffset,
            long time)
            throws Exception {
        task.processElement(new DecodedBatch<>(List.of("record"), List.of(), 1, 0, 0, partition, nextOffset, time), 0);
        return task;
    }

    private static void complete(OneInputStreamOperatorTestHarness<?, ?> task, long checkpoint) throws Exception {
        task.snapshot(checkpoint, 0);
        task.notifyOfCompletedCheckpoint(checkpoint);
    }

    private void awaitStored(String... partitions) {
        eventually().untilAsserted(() -> assertThat(pipeline.rows("""
        select kafka_partition, next_offset, to_millis(newest_time), accepted, skipped, refused
        from source_progress where generation = 1 order by 1""")).containsExactly(partitions));
    }
}
