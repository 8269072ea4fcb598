package io.lowwater.orders;

import io.lowwater.config.JoinSettings;
import io.lowwater.ingest.LateOrder;
import io.lowwater.ingest.OrderRecord;
import io.lowwater.result.JoinUpdate;
import io.lowwater.result.OrderChange;
import io.lowwater.result.TaskWatermark;
import io.lowwater.source.Bundler;
import io.lowwater.source.ChainedOperator;
import io.lowwater.store.HeapShare;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.OutputTag;
import org.jspecify.annotations.Nullable;

/** Runs an {@link IntervalJoin} on the union of its two inputs, whose watermark is the lower of theirs. */
final class JoinOperator extends ChainedOperator<byte[], JoinUpdate> {
    static final OutputTag<LateOrder> LATE = new OutputTag<>("late", TypeInformation.of(LateOrder.class));

    private static final long serialVersionUID = 1;
    private static final int UPDATE_SIZE = 2048;

    /** An order's records within this time become one change, as long as memory allows. */
    private static final long LINGER_MILLIS = 100;

    private static final int MOST_UNFLUSHED = 50_000;

    private final JoinSettings settings;
    private final @Nullable Integer maxHeld;

    private transient IntervalJoin join;
    private transient List<OrderChange> changes;
    private transient long announced;
    private transient @Nullable HeapShare heap;

    JoinOperator(JoinSettings settings, @Nullable Integer maxHeld) {
        this.settings = settings;
        this.maxHeld = maxHeld;
    }

    @Override
    public void open() throws Exception {
        super.open();
        MetricGroup group = getMetricGroup().addGroup("lowwater");
        Counter lateRecords = group.counter("lateRecords");
        changes = new ArrayList<>();
        announced = TaskWatermark.NONE;
        heap = HeapShare.ofJoins();
        join = new IntervalJoin(settings, maxHeld != null ? maxHeld : heap.records(), new IntervalJoin.Output() {
            @Override
            public void change(OrderChange change) {
                changes.add(change);
                if (changes.size() >= UPDATE_SIZE) {
                    send();
                }
            }

            @Override
            public void late(OrderRecord record, IntervalJoin.Reason reason) {
                lateRecords.inc();
                output.collect(LATE, new StreamRecord<>(new LateOrder(settings.partners(), record)));
            }
        });
        group.gauge("heldRecords", join::held);
        group.gauge("watermark", () -> Math.max(0, announced));
        every(LINGER_MILLIS, this::flush);
    }

    @Override
    public void processElement(StreamRecord<byte[]> element) {
        for (ByteBuffer in = Bundler.contents(element.getValue()); in.hasRemaining(); ) {
            OrderRecord record = OrderBundler.next(in);
            if (record.isOrder() || record.stream() == settings.partners()) {
                join.add(record);
            }
        }
        if (join.unflushed() > MOST_UNFLUSHED) {
            flush();
        }
    }

    /** The watermark that ends a drained job is ignored: later input may still bring partners. */
    @Override
    public void processWatermark(Watermark mark) {
        if (mark.getTimestamp() != Long.MAX_VALUE) {
            join.advance(mark.getTimestamp());
        }
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpointId) {
        finish();
    }

    /** Sends an update even if it is empty, so that the sink looks for padded rows that have come due. */
    @Override
    public void finish() {
        join.flushAll();
        announced = join.watermark();
        send();
    }

    @Override
    public void close() throws Exception {
        if (heap != null) {
            heap.close();
            heap = null;
        }
        super.close();
    }

    private void flush() {
        if (maxHeld == null && heap != null) {
            join.limit(heap.records());
        }
        join.flush();
        if (join.watermark() > announced || !changes.isEmpty()) {
            announced = join.watermark();
            send();
        }
    }

    private void send() {
        OrderChange[] all = changes.toArray(OrderChange[]::new);
        changes.clear();
        output.collect(new StreamRecord<>(new JoinUpdate(all, new TaskWatermark(task(), tasks(), announced))));
    }
}
