package io.lowwater.sensors.window;

import io.lowwater.LowwaterException;
import io.lowwater.flink.FlinkRuntime;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInput;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ValueState;
import org.jspecify.annotations.Nullable;

/**
 * One shard's windows in Flink's keyed state. One value holds them whole, as they were at some checkpoint. Each later checkpoint adds only the sensors that have
 * changed to a list, until that list has grown long enough to save the whole anew.
 */
final class SavedShard {
    /** The versions of saved state. The first has no measure but the temperature, and only the third may have a list of changes. */
    private static final int TEMPERATURE_VERSION = 1;

    private static final int VERSION = 3;

    /** The shard is saved whole once this part of its sensors has changed, or once the list has this part of the whole's bytes. The heap's backend uploads both at every checkpoint. */
    private static final double LARGEST_CHANGED_PART = 0.25;

    /** The shard is also saved whole after this many checkpoints, so that expired windows leave the state of a quiet one. */
    private static final int MOST_INCREMENTS = 100;

    private final SensorWindows windows;
    private final Map<String, String> pinned;

    private int wholeBytes;
    private long changedBytes;

    /** The first checkpoint after a start saves the whole. */
    private int increments = MOST_INCREMENTS;

    /** Takes the settings that the windows cannot be read without. */
    SavedShard(SensorWindows windows, Map<String, String> pinned) {
        this.windows = windows;
        this.pinned = pinned;
    }

    /** {@link SensorWindows#writeAll} must come first, since the saved form does not tell what is still to be written. */
    void save(ValueState<byte[]> whole, ListState<byte[]> changed) throws Exception {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        if (increments < MOST_INCREMENTS
                && windows.changedPart() < LARGEST_CHANGED_PART
                && changedBytes < LARGEST_CHANGED_PART * wholeBytes) {
            windows.saveChanged(out);
            changed.add(bytes.toByteArray());
            changedBytes += bytes.size();
            increments++;
            return;
        }
        out.writeInt(VERSION);
        for (String value : pinned.values()) {
            out.writeUTF(value);
        }
        windows.saveAll(out);
        whole.update(bytes.toByteArray());
        changed.clear();
        wholeBytes = bytes.size();
        changedBytes = 0;
        increments = 0;
    }

    /**
     * Returns false if there is no state, or state that was saved under another window shape but holds no window. A pipeline that has had no
     * reading yet may change its shape, and then starts as if without state.
     */
    boolean restore(ValueState<byte[]> whole, ListState<byte[]> changed) throws Exception {
        byte[] saved = whole.value();
        if (saved == null) {
            return false;
        }
        DataInput start = input(saved);
        int version = start.readInt();
        if (version > VERSION) {
            throw FlinkRuntime.withoutRestart(
                    new LowwaterException("the saved state is from a newer release; run that release"));
        }
        String conflict = conflict(start);
        List<DataInput> parts = new ArrayList<>(List.of(start));
        Objects.requireNonNullElse(changed.get(), List.<byte[]>of()).forEach(bytes -> parts.add(input(bytes)));
        if (conflict == null) {
            windows.restore(parts, version > TEMPERATURE_VERSION);
            return true;
        }
        for (DataInput part : parts) {
            if (SensorWindows.holdsAny(part)) {
                throw FlinkRuntime.withoutRestart(new LowwaterException(conflict));
            }
        }
        return false;
    }

    /** Reads the saved settings, and describes the first that differs from today's. */
    private @Nullable String conflict(DataInput in) throws IOException {
        String conflict = null;
        for (Map.Entry<String, String> setting : pinned.entrySet()) {
            String value = in.readUTF();
            if (conflict == null && !value.equals(setting.getValue())) {
                conflict = setting.getKey() + " is " + setting.getValue() + ", but the saved state was made with "
                        + value + "; set it back, or start a second pipeline with its own name and postgres.schema";
            }
        }
        return conflict;
    }

    private static DataInput input(byte[] bytes) {
        return new DataInputStream(new ByteArrayInputStream(bytes));
    }
}
