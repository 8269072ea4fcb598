package io.lowwater.cli;

import io.lowwater.cli.testing.Pipeline;
import io.lowwater.cli.testing.Rows;
import io.lowwater.cli.testing.Stores;
import io.lowwater.config.JoinSettings;
import io.lowwater.config.OrderStream;
import io.lowwater.config.SensorSettings;
import io.lowwater.ingest.LateReading;
import io.lowwater.ingest.OrderRecord;
import io.lowwater.ingest.Position;
import io.lowwater.ingest.Reading;
import io.lowwater.orders.IntervalJoin;
import io.lowwater.result.JoinUpdate;
import io.lowwater.result.OrderChange;
import io.lowwater.result.TaskWatermark;
import io.lowwater.result.WindowPartial;
import io.lowwater.result.WindowUpdate;
import io.lowwater.sensors.SensorWindows;
import io.lowwater.store.JoinStore;
import io.lowwater.store.LedgerStore;
import io.lowwater.store.WindowStore;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Large batches take COPY, and fall back when rows exist. Small ones take the plain statements. */
class BatchSizeIT {
    private static final TaskWatermark NO_WATERMARK = new TaskWatermark(0, 1, TaskWatermark.NONE);
    private static final int SMALL = 150;
    private static final int LARGE = 1000;

    @ParameterizedTest
    @ValueSource(longs = {1, 2})
    void windowsAndTheLedgerAreTheSameFromLargeBatchesWrittenTwice(long seed) {
        try (Pipeline plain = Pipeline.with();
                Pipeline fast = Pipeline.with()) {
            SensorSettings sensors = plain.settings().sensors();
            List<WindowUpdate> updates = new ArrayList<>();
            List<LateReading> late = new ArrayList<>();
            SensorWindows windows = new SensorWindows(
                    sensors, one -> updates.add(new WindowUpdate(new WindowPartial[] {one}, NO_WATERMARK)), late::add);
            Random random = new Random(seed);
            for (int offset = 0; offset < 8000; offset++) {
                long time = offset * 100L - random.nextInt(random.nextInt(3) == 0 ? 900_000 : 2000);
                int sensor = random.nextInt(100);
                // With the second seed, some sensors are spread over two partitions.
                Position position = new Position(1, sensor < 5 ? random.nextInt((int) seed) : 0, offset, offset % 3);
                windows.add(new Reading("é" + sensor, time, random.nextInt(99) / 4.0, position));
                windows.advance(time - 2000);
            }
            windows.writeAll();

            Stores.write(plain, new WindowStore(sensors.window()), updates, SMALL);
            Stores.write(plain, new LedgerStore(sensors), late, SMALL);
            for (int pass = 0; pass < 2; pass++) {
                Stores.write(fast, new WindowStore(sensors.window()), updates, LARGE);
                Stores.write(fast, new LedgerStore(sensors), late, LARGE);
                assertSame(plain, fast, "select to_jsonb(w) - 'updated_at' from sensor_windows w");
                assertSame(plain, fast, "select to_jsonb(l) - 'arrived_at' from late_readings l");
            }
        }
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2})
    void pairsAreTheSameFromLargeBatchesWrittenTwice(long seed) {
        try (Pipeline plain = Pipeline.with();
                Pipeline fast = Pipeline.with()) {
            JoinSettings lines = plain.settings().orders().join(OrderStream.LINES);
            List<JoinUpdate> updates = changes(lines, new Random(seed));

            Stores.write(plain, new JoinStore(plain.settings(), lines), updates, SMALL);
            for (int pass = 0; pass < 2; pass++) {
                Stores.write(fast, new JoinStore(fast.settings(), lines), updates, LARGE);
                assertSame(plain, fast, "select to_jsonb(r) from order_detail_rows r");
            }
        }
    }

    private static List<JoinUpdate> changes(JoinSettings lines, Random random) {
        List<JoinUpdate> updates = new ArrayList<>();
        IntervalJoin join = new IntervalJoin(lines, 2000, new IntervalJoin.Output() {
            @Override
            public void change(OrderChange change) {
                updates.add(new JoinUpdate(new OrderChange[] {change}, NO_WATERMARK));
            }

            @Override
            public void late(OrderRecord record, IntervalJoin.Reason reason) {
                throw new AssertionError("every record is new and on time");
            }
        });
        for (int offset = 0; offset < 5000; offset++) {
            boolean order = random.nextInt(3) == 0;
            join.add(new OrderRecord(
                    order ? OrderStream.ORDERS : OrderStream.LINES,
                    OrderRecord.Kind.EVENT,
                    "é" + (offset / 3 + random.nextInt(900)),
                    order ? "" : "line",
                    offset * 4L,
                    null,
                    null,
                    null,
                    null,
                    0,
                    new Position(1, 0, offset, 0)));
            if (offset % 700 == 0) {
                join.flushAll();
            }
        }
        join.flushAll();
        return updates;
    }

    private static void assertSame(Pipeline plain, Pipeline fast, String query) {
        Rows.assertSame(fast.rows(query), plain.rows(query));
    }
}
