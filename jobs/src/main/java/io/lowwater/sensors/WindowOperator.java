package io.lowwater.sensors;

import io.lowwater.LowwaterException;
import io.lowwater.config.SensorSettings;
import io.lowwater.ingest.IdCache;
import io.lowwater.ingest.LateReading;
import io.lowwater.result.TaskWatermark;
import io.lowwater.result.WindowPartial;
import io.lowwater.result.WindowUpdate;
import io.lowwater.source.Bundler;
import io.lowwater.source.ChainedOperator;
import io.lowwater.source.Shards;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.OutputTag;

/**
 * Runs {@link SensorWindows} for each shard of a task. They live on the heap, and go into Flink's keyed state, with
 * their watermark, at each checkpoint.
 */
final class WindowOperator extends ChainedOperator<byte[], WindowUpdate> {
    static final OutputTag<LateReading> LATE = new OutputTag<>("late", TypeInformation.of(LateReading.class));

    private static final long serialVersionUID = 1;
    private static final int STATE_VERSION = 1;
    private static final int UPDATE_SIZE = 4096;

    /** Corrections to one window within this time become one write. */
    private static final long CORRECTION_MILLIS = 500;

    /** Event time that runs this much faster than the clock is a backlog. A window is then written once, as it expires. */
    private static final long BACKLOG_PACE = 5;

    private final SensorSettings settings;
    private final Floors floors;

    private transient List<SensorWindows> shards;
    private transient IdCache ids;
    private transient int firstShard;
    private transient List<WindowPartial> results;
    private transient ValueState<byte[]> state;
    private transient long announced;
    private transient long lastTick;
    private transient long watermarkAtLastTick;
    private transient boolean backlog;
    private transient volatile long panes;

    WindowOperator(SensorSettings settings, Floors floors) {
        this.settings = settings;
        this.floors = floors;
    }

    @Override
    public void open() throws Exception {
        super.open();
        MetricGroup group = getMetricGroup().addGroup("lowwater");
        Counter lateRecords = group.counter("lateRecords");
        group.gauge("heldPanes", () -> panes);
        group.gauge("watermark", () -> Math.max(0, announced));
        state = getPartitionedState(
                new ValueStateDescriptor<>("windows", PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO));
        results = new ArrayList<>();
        shards = new ArrayList<>();
        ids = new IdCache();
        announced = TaskWatermark.NONE;
        for (int shard : KeyGroupRangeAssignment.computeKeyGroupRangeForOperatorIndex(Shards.COUNT, tasks(), task())) {
            firstShard = shards.isEmpty() ? shard : firstShard;
            SensorWindows windows = new SensorWindows(settings, this::collect, late -> {
                lateRecords.inc();
                output.collect(LATE, new StreamRecord<>(late));
            });
            setCurrentKey(Shards.key(shard));
            byte[] saved = state.value();
            boolean restored = saved != null && restore(windows, saved);
            windows.expireThrough(restored ? floors.always() : floors.withoutState());
            shards.add(windows);
        }
        watermarkAtLastTick = watermark();
        lastTick = getProcessingTimeService().getCurrentProcessingTime();
        every(CORRECTION_MILLIS, this::tick);
    }

    @Override
    public void processElement(StreamRecord<byte[]> element) {
        byte[] bundle = element.getValue();
        ReadingBundler.unpack(bundle, ids, shards.get(Bundler.shard(bundle) - firstShard));
        if (!results.isEmpty() && settings.isPunctuated()) {
            send();
        }
    }

    /** The watermark that ends a drained job is ignored: it would make all later input late, for ever. */
    @Override
    public void processWatermark(Watermark mark) {
        if (mark.getTimestamp() == Long.MAX_VALUE) {
            return;
        }
        if (backlog) {
            shards.forEach(windows -> windows.hurry(mark.getTimestamp()));
        } else {
            shards.forEach(windows -> windows.advance(mark.getTimestamp()));
            if (!results.isEmpty()) {
                announce();
            }
        }
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpointId) throws IOException {
        finish();
        DataOutputSerializer out = new DataOutputSerializer(1 << 12);
        for (int i = 0; i < shards.size(); i++) {
            out.clear();
            out.writeInt(STATE_VERSION);
            for (String value : settings.pinned().values()) {
                out.writeUTF(value);
            }
            shards.get(i).save(out);
            setCurrentKey(Shards.key(firstShard + i));
            state.update(out.getCopyOfBuffer());
        }
        panes = shards.stream().mapToLong(SensorWindows::panes).sum();
    }

    @Override
    public void finish() {
        shards.forEach(SensorWindows::writeAll);
        announce();
    }

    private void tick() {
        long now = getProcessingTimeService().getCurrentProcessingTime();
        backlog = watermark() > watermarkAtLastTick + BACKLOG_PACE * (now - lastTick);
        watermarkAtLastTick = watermark();
        lastTick = now;
        if (!backlog) {
            for (SensorWindows windows : shards) {
                windows.advance(windows.watermark());
                windows.writeCorrections();
            }
            announce();
        } else if (!results.isEmpty()) {
            send();
        }
    }

    private long watermark() {
        return shards.stream().mapToLong(SensorWindows::watermark).min().orElseThrow();
    }

    /**
     * Returns false for state that was saved under another window shape but holds no window. A pipeline that has had no
     * reading yet may change its shape, and then starts as if without state.
     */
    private boolean restore(SensorWindows windows, byte[] saved) throws IOException {
        DataInputDeserializer in = new DataInputDeserializer(saved);
        if (in.readInt() != STATE_VERSION) {
            throw refusal("the saved state is from a newer release; run that release");
        }
        String conflict = null;
        for (Map.Entry<String, String> setting : settings.pinned().entrySet()) {
            String value = in.readUTF();
            if (conflict == null && !value.equals(setting.getValue())) {
                conflict = setting.getKey() + " is " + setting.getValue() + ", but the saved state was made with "
                        + value + "; set it back, or start a second pipeline with its own name and postgres.schema";
            }
        }
        if (conflict == null) {
            windows.restore(in);
        } else if (SensorWindows.holdsAny(in)) {
            throw refusal(conflict);
        }
        return conflict == null;
    }

    private static SuppressRestartsException refusal(String message) {
        return new SuppressRestartsException(new LowwaterException(message));
    }

    private void collect(WindowPartial window) {
        results.add(window);
        if (results.size() >= UPDATE_SIZE) {
            send();
        }
    }

    /** Sends the results, and after them the watermark that closed them. */
    private void announce() {
        long watermark = watermark();
        if (watermark > announced || !results.isEmpty()) {
            announced = watermark;
            send();
        }
    }

    private void send() {
        WindowPartial[] windows = results.toArray(WindowPartial[]::new);
        results.clear();
        output.collect(new StreamRecord<>(new WindowUpdate(windows, new TaskWatermark(task(), tasks(), announced))));
    }
}
