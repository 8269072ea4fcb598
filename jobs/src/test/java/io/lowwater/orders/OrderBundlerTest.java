package io.lowwater.orders;

import io.lowwater.ingest.OrderRecord;
import io.lowwater.source.Bundler;
import io.lowwater.source.BundlerContract;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.streaming.util.OneInputStreamOperatorTestHarness;

/** A line is sharded by its order's id, and not by its own. */
class OrderBundlerTest extends BundlerContract<OrderRecord> {
    @Override
    protected OneInputStreamOperatorTestHarness<List<OrderRecord>, byte[]> newHarness() throws Exception {
        return new OneInputStreamOperatorTestHarness<>(new OrderBundler());
    }

    @Override
    protected OrderRecord record(String id, long time) {
        return JoinTask.record("lines", "event", id, "line " + time, time);
    }

    @Override
    protected List<String> unpack(byte[] bundle) {
        List<String> records = new ArrayList<>();
        for (ByteBuffer in = Bundler.contents(bundle); in.hasRemaining(); ) {
            OrderRecord record = OrderBundler.next(in);
            records.add(record.orderId() + "@" + record.ts());
        }
        return records;
    }
}
