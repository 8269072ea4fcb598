package io.lowwater.sensors.window;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.config.SensorSettings;
import io.lowwater.core.Times;
import io.lowwater.flink.ChainedOperator;
import io.lowwater.flink.HeapShare;
import io.lowwater.flink.ShardBundle;
import io.lowwater.progress.TaskWatermark;
import io.lowwater.sensors.decode.LateReading;
import io.lowwater.sensors.decode.PackedReadings;
import io.lowwater.sensors.reading.Reading;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.metrics.Counter;
import org.apache.flink.util.OutputTag;
import org.jspecify.annotations.Nullable;

/**
 * Runs {@link SensorWindows} for each shard of a task. The windows live on the heap, and each checkpoint
 * {@linkplain SavedShard copies} what has changed into Flink's keyed state.
 */
public final class WindowOperator extends ChainedOperator<ShardBundle<Reading>, WindowOperator.Update> {
    public static final OutputTag<LateReading> LATE = new OutputTag<>("late", TypeInformation.of(LateReading.class));

    /** The uid of the input that reads {@code sensors.topic}. State that lists no inputs has had this one alone. */
    public static final String DEFAULT_INPUT = "readings";

    private static final long serialVersionUID = 1;
    private static final String INPUTS_STATE_NAME = "inputs";
    private static final String STATE_NAME = "windows";
    private static final String CHANGES_STATE_NAME = "window-changes";

    private static final int KEPT_BYTES_PER_UPDATE = 1 << 20;

    private static final int SHARES_PER_UPDATE = 4096;

    /** Corrections to one window within this time become one write. */
    private static final long CORRECTION_MILLIS = 500;

    /** Event time that runs this much faster than the clock is a backlog. A window is then written once, as it expires. */
    private static final long BACKLOG_SPEED = 5;

    /** A reading whose time is this close to the clock is live, even beside the backlog of another source. */
    private static final long LIVE_MILLIS = Duration.ofMinutes(15).toMillis();

    /**
     * What to store, in this order: the readings to keep, the windows, and the watermark. It is public because Flink serializes it.
     */
    public record Update(ReadingsToKeep[] readings, WindowShare[] windows, TaskWatermark watermark, Urgency urgency) {}

    /** How soon an update should be stored. */
    public enum Urgency {
        /** It is part of a backlog, and nobody gains if it is stored before the next checkpoint. */
        NONE,
        USUAL,
        /** It has a reading to keep that was measured just now, and that may raise an alert. */
        LIVE
    }

    private final SensorSettings settings;
    private final long lastPruned;
    private final Map<String, Long> newestStored;

    private transient List<SensorWindows> shards;
    private transient List<SavedShard> savedShards;
    private transient int firstShard;
    private transient @Nullable HeapShare heap;
    private transient PackedReadings.Unpacker unpacker;
    private transient List<WindowShare> results;
    private transient ReadingsToKeep.Collector toKeep;
    private transient long emittedWatermark;
    private transient long lastTick;
    private transient long watermarkAtLastTick;
    private transient boolean backlog;
    private transient boolean hasLiveReading;

    /** With its first update, even an empty one, the writer records from when on readings are kept. */
    private transient boolean owesFirstUpdate;

    private transient volatile long panes;

    /**
     * Each time may be {@link Times#NONE}.
     *
     * @param horizon windows that start before this time are pruned, and so count as expired
     * @param newestStored by each input's uid, the greatest event time that PostgreSQL holds of it. A job without saved state of an input lacks
     *     the figures of its readings up to there, and must not replace a stored share by a part of it. So it counts every window that
     *     they may lie in as expired, and leaves those to the reconciler.
     */
    public WindowOperator(SensorSettings settings, long horizon, Map<String, Long> newestStored) {
        super(TypeInformation.of(Update.class));
        this.settings = settings;
        lastPruned = settings.window().last(horizon) - 1;
        this.newestStored = new TreeMap<>(newestStored);
    }

    @Override
    public void open() throws Exception {
        super.open();
        Counter lateRecords = metrics().counter("lateRecords");
        metrics().gauge("heldPanes", () -> panes);
        metrics().gauge("watermark", () -> Math.max(0, emittedWatermark));
        results = new ArrayList<>();
        shards = new ArrayList<>();
        savedShards = new ArrayList<>();
        toKeep = new ReadingsToKeep.Collector();
        owesFirstUpdate = settings.devices().keepsReadings();
        unpacker = new PackedReadings.Unpacker(settings.measureNames().size());
        heap = HeapShare.ofWindows();
        emittedWatermark = Times.NONE;
        firstShard = ownShards().get(0);
        for (int shard : ownShards()) {
            SensorWindows windows = new SensorWindows(settings, this::collect, late -> {
                lateRecords.inc();
                emit(LATE, late);
            });
            SavedShard saved = new SavedShard(windows, settings.pinned());
            boolean restored = saved.restore(shardState(STATE_NAME, shard), shardList(CHANGES_STATE_NAME, shard));
            windows.expireThrough(lastIncomplete(restored ? savedInputs(shard) : List.of()));
            shards.add(windows);
            savedShards.add(saved);
        }
        watermarkAtLastTick = watermark();
        lastTick = now();
        every(CORRECTION_MILLIS, this::tick);
    }

    private List<String> savedInputs(int shard) throws IOException {
        byte[] saved = shardState(INPUTS_STATE_NAME, shard).value();
        return saved == null ? List.of(DEFAULT_INPUT) : List.of(new String(saved, UTF_8).split(" ", -1));
    }

    /** The last window that is pruned, or that may have stored readings of an input other than these. */
    private long lastIncomplete(List<String> restoredInputs) {
        return newestStored.entrySet().stream()
                .filter(input -> !restoredInputs.contains(input.getKey()))
                .mapToLong(input -> settings.window().last(input.getValue()))
                .reduce(lastPruned, Math::max);
    }

    @Override
    protected void process(ShardBundle<Reading> bundle) {
        SensorWindows windows = shards.get(bundle.shard() - firstShard);
        if (settings.devices().keepsReadings()) {
            addAndKeep(bundle, windows);
        } else {
            unpacker.unpack(bundle.records(), windows::add, windows::advance);
        }
        while (heap != null && bytes() > heap.bytes()) {
            Collections.max(shards, Comparator.comparingLong(SensorWindows::bytes))
                    .expireOlderHalf();
        }
        if ((!results.isEmpty() && settings.isPunctuated()) || toKeep.bytes() >= KEPT_BYTES_PER_UPDATE) {
            emitResults();
        }
    }

    /** Each reading is kept, whether or not it is late, unless the windows know it for a repeat. */
    private void addAndKeep(ShardBundle<Reading> bundle, SensorWindows windows) {
        toKeep.begin(bundle);
        unpacker.unpack(
                bundle.records(),
                (sensorId, time, values, partitionId, offset, index) -> {
                    toKeep.admit(windows.add(sensorId, time, values, partitionId, offset, index));
                    hasLiveReading |= Math.abs(time - lastTick) < LIVE_MILLIS;
                },
                windows::advance);
    }

    @Override
    public void close() throws Exception {
        if (heap != null) {
            heap.close();
            heap = null;
        }
        super.close();
    }

    private long bytes() {
        long bytes = 0;
        for (SensorWindows windows : shards) {
            bytes += windows.bytes();
        }
        return bytes;
    }

    @Override
    protected boolean onWatermark(long watermark) {
        if (backlog) {
            shards.forEach(windows -> windows.expireWithoutFiring(watermark));
        } else {
            shards.forEach(windows -> windows.advance(watermark));
            if (!results.isEmpty()) {
                emitResultsAndWatermark();
            }
        }
        return false;
    }

    @Override
    protected void flush() {
        shards.forEach(SensorWindows::writeAll);
        emitResultsAndWatermark();
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpointId) throws Exception {
        flush();
        for (int i = 0; i < shards.size(); i++) {
            savedShards
                    .get(i)
                    .save(shardState(STATE_NAME, firstShard + i), shardList(CHANGES_STATE_NAME, firstShard + i));
            shardState(INPUTS_STATE_NAME, firstShard + i)
                    .update(String.join(" ", newestStored.keySet()).getBytes(UTF_8));
        }
        panes = shards.stream().mapToLong(SensorWindows::panes).sum();
    }

    /** Finds out whether the job is in a backlog and, if it is not, writes the closed windows that have changed. */
    private void tick() {
        long now = now();
        // A task that has waited for its writer has had no time to show its speed.
        boolean wasHeldUp = now - lastTick > 2 * CORRECTION_MILLIS;
        backlog = (backlog && wasHeldUp) || watermark() > watermarkAtLastTick + BACKLOG_SPEED * (now - lastTick);
        watermarkAtLastTick = watermark();
        lastTick = now;
        if (!backlog) {
            for (SensorWindows windows : shards) {
                windows.advance(windows.watermark());
                windows.writeCorrections();
            }
            emitResultsAndWatermark();
        } else if (!results.isEmpty() || hasLiveReading) {
            emitResults();
        }
    }

    private long watermark() {
        return shards.stream().mapToLong(SensorWindows::watermark).min().orElseThrow();
    }

    private void collect(WindowShare window) {
        results.add(window);
        if (results.size() >= SHARES_PER_UPDATE) {
            emitResults();
        }
    }

    /** Only call this once every window that the watermark has closed is among the results. */
    private void emitResultsAndWatermark() {
        long watermark = watermark();
        if (watermark > emittedWatermark || !results.isEmpty() || toKeep.bytes() > 0 || owesFirstUpdate) {
            owesFirstUpdate = false;
            emittedWatermark = watermark;
            emitResults();
        }
    }

    private void emitResults() {
        WindowShare[] windows = results.toArray(WindowShare[]::new);
        results.clear();
        Urgency urgency = hasLiveReading ? Urgency.LIVE : backlog ? Urgency.NONE : Urgency.USUAL;
        hasLiveReading = false;
        emit(new Update(toKeep.take(), windows, asTaskWatermark(emittedWatermark), urgency));
    }
}
