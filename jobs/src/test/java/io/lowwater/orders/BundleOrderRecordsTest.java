package io.lowwater.orders;

import io.lowwater.flink.BundlingRules;
import io.lowwater.flink.ShardBundle;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.streaming.util.OneInputStreamOperatorTestHarness;

/** A line is sharded by its order's id, and not by its own. */
class BundleOrderRecordsTest extends BundlingRules<List<OrderRecord>, OrderRecord> {
    @Override
    protected OneInputStreamOperatorTestHarness<List<OrderRecord>, ShardBundle<OrderRecord>> newHarness()
            throws Exception {
        return new OneInputStreamOperatorTestHarness<>(new BundleOrderRecords(JoinTask.LINES_JOIN));
    }

    @Override
    protected OrderRecord record(String id, long time) {
        return JoinTask.record("lines", "event", id, "line " + time, time);
    }

    @Override
    protected List<String> unpack(ShardBundle<OrderRecord> bundle) {
        List<String> records = new ArrayList<>();
        for (ByteBuffer in = ByteBuffer.wrap(bundle.records()); in.hasRemaining(); ) {
            OrderRecord record = BundleOrderRecords.next(in, JoinTask.LINES_JOIN);
            records.add(record.orderId() + "@" + record.ts());
        }
        return records;
    }

    @Override
    protected List<OrderRecord> batch(List<OrderRecord> records) {
        return records;
    }
}
