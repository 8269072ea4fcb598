package io.lowwater.dwd.join;

import io.lowwater.core.Times;
import io.lowwater.flink.ChainedOperator;
import io.lowwater.flink.HeapShare;
import io.lowwater.flink.ShardBundle;
import io.lowwater.progress.TaskWatermark;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.metrics.Counter;
import org.apache.flink.util.OutputTag;
import org.jspecify.annotations.Nullable;

/** Runs an {@link IntervalJoin} on the union of its two inputs, whose watermark is the lower of theirs. It saves no state. */
final class JoinOperator extends ChainedOperator<ShardBundle<Arriving>, JoinOperator.Update> {
    static final OutputTag<Arriving> LATE = new OutputTag<>("late", TypeInformation.of(Arriving.class));

    private static final long serialVersionUID = 1;
    private static final int KEYS_PER_UPDATE = 2048;

    /** A key's rows within this time become one change, as long as memory allows. */
    private static final long LINGER_MILLIS = 100;

    private static final int MOST_LINGERING_KEYS = 50_000;

    /** The changes to publish, the rows to settle, and the watermark to store after them. It is public because Flink serializes it. */
    public record Update(KeyChange[] changes, Entry[] unsettled, TaskWatermark watermark) {}

    private final Join description;
    private final @Nullable Integer maxHeld;

    private transient IntervalJoin join;
    private transient List<KeyChange> changes;
    private transient List<Entry> unsettled;
    private transient long emittedWatermark;
    private transient @Nullable HeapShare heap;

    /** Without a limit on the rows to hold, the task holds as many as its share of the heap takes. */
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
        unsettled = new ArrayList<>();
        emittedWatermark = Times.NONE;
        heap = HeapShare.ofJoins();
        join = new IntervalJoin(description, maxHeld != null ? maxHeld : Integer.MAX_VALUE, new IntervalJoin.Output() {
            @Override
            public void change(KeyChange change) {
                changes.add(change);
                emitIfFull();
            }

            @Override
            public void late(Arriving row) {
                lateRecords.inc();
                emit(LATE, row);
            }

            @Override
            public void settle(Entry entry, IntervalJoin.Cause cause) {
                unsettled.add(Entry.naming(entry.isLeft(), entry.key(), entry.token()));
                emitIfFull();
            }
        });
        followHeapShare();
        metrics().gauge("heldRecords", join::held);
        metrics().gauge("watermark", () -> Math.max(0, emittedWatermark));
        every(LINGER_MILLIS, this::emitLingering);
    }

    @Override
    protected void process(ShardBundle<Arriving> bundle) {
        for (ByteBuffer in = ByteBuffer.wrap(bundle.records()); in.hasRemaining(); ) {
            join.add(BundleEntries.next(in));
        }
        if (join.unflushed() > MOST_LINGERING_KEYS) {
            emitLingering();
        }
    }

    @Override
    protected boolean onWatermark(long watermark) {
        join.advance(watermark);
        return false;
    }

    /** Emits an update even if it is empty, so that the store looks for departed rows, and for unmatched ones that have come due. */
    @Override
    protected void flush() {
        join.flushAll();
        emittedWatermark = join.watermark();
        emitUpdate();
    }

    @Override
    public void close() throws Exception {
        Optional.ofNullable(heap).ifPresent(HeapShare::close);
        heap = null;
        super.close();
    }

    private void followHeapShare() {
        if (maxHeld == null && heap != null) {
            join.limitBytes(heap.bytes());
        }
    }

    private void emitLingering() {
        followHeapShare();
        join.flush();
        if (join.watermark() > emittedWatermark || !changes.isEmpty() || !unsettled.isEmpty()) {
            emittedWatermark = join.watermark();
            emitUpdate();
        }
    }

    private void emitIfFull() {
        if (changes.size() + unsettled.size() >= KEYS_PER_UPDATE) {
            emitUpdate();
        }
    }

    private void emitUpdate() {
        Update update = new Update(
                changes.toArray(KeyChange[]::new), unsettled.toArray(Entry[]::new), asTaskWatermark(emittedWatermark));
        changes.clear();
        unsettled.clear();
        emit(update);
    }
}
