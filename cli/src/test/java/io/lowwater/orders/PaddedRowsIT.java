package io.lowwater.orders;

import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.cli.testing.Pipeline;
import io.lowwater.cli.testing.Stores;
import io.lowwater.config.JoinSettings;
import io.lowwater.config.OrderStream;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamId;
import io.lowwater.core.Position;
import io.lowwater.postgres.PipelineSecret;
import io.lowwater.progress.TaskWatermark;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PaddedRowsIT {
    @ParameterizedTest(name = "replayed from offset {0}")
    @ValueSource(longs = {0, 1})
    void aPaddedRowSurvivesAReplayWhileAnAddedTaskHoldsTheWatermarkBack(long offset) {
        try (Pipeline pipeline = Pipeline.ofOrders("orders.join-type=left")) {
            JoinSettings join = pipeline.settings().orders().join(OrderStream.LINES);
            merge(pipeline, 0);
            reach(pipeline, join, new TaskWatermark(0, 1, 900_000));
            assertThat(pipeline.messages(join.topic())).last().matches(message -> message[1] != null);

            reach(pipeline, join, new TaskWatermark(1, 2, 1000));
            merge(pipeline, offset);
            reach(pipeline, join, new TaskWatermark(1, 2, 900_000));

            assertThat(pipeline.messages(join.topic())).last().matches(message -> message[1] != null);
        }
    }

    private static void reach(Pipeline pipeline, JoinSettings join, TaskWatermark watermark) {
        JoinOperator.Update update = new JoinOperator.Update(new OrderChange[0], watermark);
        Stores.write(
                pipeline, new JoinStore(pipeline.settings(), Join.of(Settings.of(Map.of()), join)), List.of(update), 1);
    }

    private static void merge(Pipeline pipeline, long offset) {
        Position position = new Position(1, 0, offset, 0);
        OrderRecord order = new OrderRecord(
                StreamId.ORDERS,
                OrderRecord.Kind.EVENT,
                "1",
                "",
                5000,
                5000,
                null,
                null,
                null,
                null,
                0,
                position,
                null,
                null);
        Stores.write(
                pipeline,
                new LateOrderStore(pipeline.settings(), PipelineSecret.random()),
                List.of(new LateOrder("lines", order)),
                1);
    }
}
