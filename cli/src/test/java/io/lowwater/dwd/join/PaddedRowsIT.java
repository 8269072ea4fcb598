package io.lowwater.dwd.join;

import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.cli.testing.Pipeline;
import io.lowwater.cli.testing.Stores;
import io.lowwater.config.JoinSettings;
import io.lowwater.dwd.LateRecordStore;
import io.lowwater.postgres.PipelineSecret;
import io.lowwater.progress.TaskWatermark;
import java.util.List;
import org.junit.jupiter.api.Test;

class PaddedRowsIT {
    @Test
    void aPaddedRowSurvivesAReplayWhileAnAddedTaskHoldsTheWatermarkBack() {
        try (Pipeline pipeline = Pipeline.ofOrders("orders.join-type=left")) {
            JoinSettings join = pipeline.settings().dwd().join("lines");
            Entry order = Stores.event(
                    pipeline, Join.of(pipeline.settings().dwd(), join).left(), "{'order_id':1,'ts':5}");
            reconcile(pipeline, order);
            reach(pipeline, join, new TaskWatermark(0, 1, 900_000));
            assertThat(pipeline.messages(join.topic())).last().matches(message -> message[1] != null);

            reach(pipeline, join, new TaskWatermark(1, 2, 1000));
            reconcile(pipeline, order);
            reach(pipeline, join, new TaskWatermark(1, 2, 900_000));

            assertThat(pipeline.messages(join.topic())).last().matches(message -> message[1] != null);
        }
    }

    private static void reach(Pipeline pipeline, JoinSettings join, TaskWatermark watermark) {
        JoinOperator.Update update = new JoinOperator.Update(new KeyChange[0], new Entry[0], watermark);
        Stores.write(
                pipeline,
                new JoinStore(pipeline.settings(), Join.of(pipeline.settings().dwd(), join)),
                List.of(update),
                1);
    }

    private static void reconcile(Pipeline pipeline, Entry order) {
        Stores.write(
                pipeline,
                new LateRecordStore(pipeline.settings(), PipelineSecret.random()),
                List.of(new LateRecord("lines", order, null)),
                1);
    }
}
