package io.lowwater.orders;

import io.lowwater.cli.testing.Pipeline;
import io.lowwater.cli.testing.Rows;
import io.lowwater.cli.testing.Stores;
import io.lowwater.config.OrderStream;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamId;
import io.lowwater.core.Position;
import io.lowwater.core.Times;
import io.lowwater.progress.TaskWatermark;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Large batches take COPY, and fall back when rows exist. Small ones take the plain statements. */
class JoinBatchSizeIT {
    private static final TaskWatermark NO_WATERMARK = new TaskWatermark(0, 1, Times.NONE);
    private static final int SMALL = 150;
    private static final int LARGE = 1000;

    @ParameterizedTest
    @ValueSource(longs = {1, 2})
    void pairsAreTheSameFromLargeBatchesWrittenTwice(long seed) {
        try (Pipeline plain = Pipeline.ofOrders();
                Pipeline fast = Pipeline.ofOrders()) {
            Join lines =
                    Join.of(Settings.of(Map.of()), plain.settings().orders().join(OrderStream.LINES));
            List<JoinOperator.Update> updates = changes(lines, new Random(seed));

            Stores.write(plain, new JoinStore(plain.settings(), lines), updates, SMALL);
            for (int pass = 0; pass < 2; pass++) {
                Stores.write(fast, new JoinStore(fast.settings(), lines), updates, LARGE);
                Rows.assertSame(fast, plain, "select to_jsonb(r) - 'updated_at' from order_detail_rows r");
            }
        }
    }

    private static List<JoinOperator.Update> changes(Join lines, Random random) {
        List<JoinOperator.Update> updates = new ArrayList<>();
        IntervalJoin join = new IntervalJoin(lines, 2000, new IntervalJoin.Output() {
            @Override
            public void change(OrderChange change) {
                updates.add(new JoinOperator.Update(new OrderChange[] {change}, NO_WATERMARK));
            }

            @Override
            public void late(OrderRecord record, IntervalJoin.Reason reason) {
                throw new AssertionError("every record is new and on time");
            }
        });
        for (int offset = 0; offset < 5000; offset++) {
            boolean order = random.nextInt(3) == 0;
            join.add(new OrderRecord(
                    StreamId.of(order ? OrderStream.ORDERS : OrderStream.LINES),
                    OrderRecord.Kind.EVENT,
                    "é" + (offset / 3 + random.nextInt(900)),
                    order ? "" : "line",
                    offset * 4L,
                    offset * 4L,
                    null,
                    null,
                    null,
                    null,
                    0,
                    new Position(1, 0, offset, 0),
                    null,
                    null));
            if (offset % 700 == 0) {
                join.flushAll();
            }
        }
        join.flushAll();
        return updates;
    }
}
