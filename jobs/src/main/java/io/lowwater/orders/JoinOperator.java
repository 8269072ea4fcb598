package io.lowwater.orders;

import io.lowwater.core.Times;
import io.lowwater.flink.ChainedOperator;
import io.lowwater.flink.HeapShare;
import io.lowwater.flink.ShardBundle;
import io.lowwater.progress.TaskWatermark;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.metrics.Counter;
import org.apache.flink.util.OutputTag;
import org.jspecify.annotations.Nullable;

/** Runs an {@link IntervalJoin} on the union of its two inputs, whose watermark is the lower of theirs. It saves no state. */
final class JoinOperator extends ChainedOperator<ShardBundle<OrderRecord>, JoinOperator.Update> {
    static final OutputTag<LateOrder> LATE = new OutputTag<>("late", TypeInformation.of(LateOrder.class));

    private static final long serialVersionUID = 1;
    private static final int CHANGES_PER_UPDATE = 2048;

    /** An order's records within this time become one change, as long as memory allows. */
    private static final long LINGER_MILLIS = 100;

    private static final int MOST_LINGERING_ORDERS = 50_000;

    /** The changes to store, and the watermark to store after them. It is public because Flink serializes it. */
    public record Update(OrderChange[] changes, TaskWatermark watermark) {}

    private final Join description;
    private final @Nullable Integer maxHeld;

    private transient IntervalJoin join;
    private transient List<OrderChange> changes;
    private transient long emittedWatermark;
    private transient @Nullable HeapShare heap;

    /** Without a limit on the records to hold, the task holds as many as its share of the heap takes. */
    JoinOperator(Join description, @Nullable Integer maxHeld) {
        super(TypeInformation.of(Update.class));
        this.description = description;
        this.maxHeld = maxHeld;
    }

    @Override
    public void open() throws Exception {
        super.open();
        Counter lateRecords = metrics().counter("lateRecords");
        changes = new ArrayList<>();
        emittedWatermark = Times.NONE;
        heap = HeapShare.ofJoins();
        join = new IntervalJoin(
                description, maxHeld != null ? maxHeld : heap.count(OrderRecord.HELD_BYTES), new IntervalJoin.Output() {
                    @Override
                    public void change(OrderChange change) {
                        changes.add(change);
                        if (changes.size() >= CHANGES_PER_UPDATE) {
                            emitChanges();
                        }
                    }

                    @Override
                    public void late(OrderRecord record, IntervalJoin.Reason reason) {
                        lateRecords.inc();
                        emit(LATE, new LateOrder(description.stage(), record));
                    }
                });
        metrics().gauge("heldRecords", join::held);
        metrics().gauge("watermark", () -> Math.max(0, emittedWatermark));
        every(LINGER_MILLIS, this::emitLingering);
    }

    @Override
    protected void process(ShardBundle<OrderRecord> bundle) {
        for (ByteBuffer in = ByteBuffer.wrap(bundle.records()); in.hasRemaining(); ) {
            join.add(BundleOrderRecords.next(in, description));
        }
        if (join.unflushed() > MOST_LINGERING_ORDERS) {
            emitLingering();
        }
    }

    @Override
    protected boolean onWatermark(long watermark) {
        join.advance(watermark);
        return false;
    }

    /** Emits an update even if it is empty, so that the store looks for unmatched rows that have come due. */
    @Override
    protected void flush() {
        join.flushAll();
        emittedWatermark = join.watermark();
        emitChanges();
    }

    @Override
    public void close() throws Exception {
        if (heap != null) {
            heap.close();
            heap = null;
        }
        super.close();
    }

    private void emitLingering() {
        if (maxHeld == null && heap != null) {
            join.limit(heap.count(OrderRecord.HELD_BYTES));
        }
        join.flush();
        if (join.watermark() > emittedWatermark || !changes.isEmpty()) {
            emittedWatermark = join.watermark();
            emitChanges();
        }
    }

    private void emitChanges() {
        OrderChange[] all = changes.toArray(OrderChange[]::new);
        changes.clear();
        emit(new Update(all, asTaskWatermark(emittedWatermark)));
    }
}
