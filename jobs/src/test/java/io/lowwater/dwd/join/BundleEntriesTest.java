package io.lowwater.dwd.join;

import io.lowwater.dwd.rows.StoredRow;
import io.lowwater.dwd.rows.StoredRow.Arrival;
import io.lowwater.flink.BundlingRules;
import io.lowwater.flink.ShardBundle;
import java.util.List;
import org.apache.flink.streaming.util.OneInputStreamOperatorTestHarness;

/** A line is sharded by its order's id, and not by its own. */
class BundleEntriesTest extends BundlingRules<List<StoredRow>, Arriving> {
    @Override
    protected OneInputStreamOperatorTestHarness<List<StoredRow>, ShardBundle<Arriving>> newHarness() throws Exception {
        return new OneInputStreamOperatorTestHarness<>(new BundleEntries(JoinTask.LINES_JOIN));
    }

    @Override
    protected Arriving record(String id, long time) {
        return Arriving.of(JoinTask.LINES_JOIN.right(), JoinTask.row("lines", Arrival.NEW, id, "line " + time, time));
    }

    @Override
    protected List<String> unpack(ShardBundle<Arriving> bundle) {
        return JoinTask.unpack(bundle).stream()
                .map(one -> one.entry().key() + "@" + one.entry().time())
                .toList();
    }

    @Override
    protected List<StoredRow> batch(List<Arriving> records) {
        return records.stream()
                .map(Arriving::entry)
                .map(entry -> JoinTask.row("lines", Arrival.NEW, entry.key(), "line " + entry.time(), entry.time()))
                .toList();
    }
}
