package io.lowwater.sensors;

import io.lowwater.config.SensorSettings;
import io.lowwater.ingest.Reading;
import io.lowwater.result.TaskWatermark;
import io.lowwater.source.Bundler;
import io.lowwater.source.EventClock;
import io.lowwater.source.Shards;
import java.nio.ByteBuffer;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/**
 * Bundles readings. A punctuated watermark travels in the bundles too, to every shard: Flink's own would wait for the
 * partitions that have no marker.
 */
final class ReadingBundler extends Bundler<Reading> {
    private static final long serialVersionUID = 1;

    private final SensorSettings settings;
    private transient EventClock markers;
    private transient long sent;

    ReadingBundler(SensorSettings settings) {
        this.settings = settings;
    }

    /** Gives the bundle's readings and watermarks to the windows, in order. */
    static void unpack(byte[] bundle, SensorWindows windows) {
        for (ByteBuffer in = contents(bundle); in.hasRemaining(); ) {
            String sensorId = getText(in);
            if (sensorId == null) {
                windows.advance(in.getLong());
            } else {
                windows.add(new Reading(sensorId, in.getLong(), in.getDouble(), getPosition(in)));
            }
        }
    }

    @Override
    public void open() throws Exception {
        super.open();
        markers = new EventClock(settings.watermarkDelay());
        sent = TaskWatermark.NONE;
    }

    @Override
    public void processElement(StreamRecord<Reading> element) {
        Reading reading = element.getValue();
        String id = reading.sensorId();
        ByteBuffer out = room(Shards.of(id), size(id) + 2 * Long.BYTES + POSITION_BYTES);
        putText(out, id);
        out.putLong(reading.ts()).putDouble(reading.temperature());
        putPosition(out, reading.position());
        if (settings.isPunctuated() && settings.markers().contains(id)) {
            markers.observe(reading.ts());
        }
    }

    @Override
    protected void flush() {
        long watermark = markers.watermark();
        if (watermark > sent) {
            sent = watermark;
            for (int shard = 0; shard < Shards.COUNT; shard++) {
                ByteBuffer out = room(shard, size(null) + Long.BYTES);
                putText(out, null);
                out.putLong(watermark);
            }
        }
        super.flush();
    }
}
