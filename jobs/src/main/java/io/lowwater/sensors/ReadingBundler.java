package io.lowwater.sensors;

import io.lowwater.config.SensorSettings;
import io.lowwater.ingest.IdCache;
import io.lowwater.ingest.PackedReadings;
import io.lowwater.ingest.Reading;
import io.lowwater.result.TaskWatermark;
import io.lowwater.source.Bundler;
import io.lowwater.source.EventClock;
import io.lowwater.source.Shards;
import java.util.List;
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
    static void unpack(byte[] bundle, IdCache ids, SensorWindows windows) {
        PackedReadings.read(bundle, HEADER_BYTES, ids, new PackedReadings.Visitor() {
            @Override
            public void reading(
                    String sensorId, long time, double value, int generation, int partition, long offset, int index) {
                windows.add(sensorId, time, value, generation, partition, offset, index);
            }

            @Override
            public void watermark(long watermark) {
                windows.advance(watermark);
            }
        });
    }

    @Override
    public void open() throws Exception {
        super.open();
        markers = new EventClock(settings.watermarkDelay());
        sent = TaskWatermark.NONE;
    }

    @Override
    public void processElement(StreamRecord<List<Reading>> element) {
        PackedReadings readings = PackedReadings.of(element.getValue());
        for (int i = 0; i < readings.size(); i++) {
            readings.copy(i, room(Shards.ofHash(readings.idHash(i)), readings.length(i)));
        }
        if (settings.isPunctuated()) {
            for (Reading reading : readings) {
                if (settings.markers().contains(reading.sensorId())) {
                    markers.observe(reading.ts());
                }
            }
        }
    }

    @Override
    protected void flush() {
        long watermark = markers.watermark();
        if (watermark > sent) {
            sent = watermark;
            for (int shard = 0; shard < Shards.COUNT; shard++) {
                PackedReadings.putWatermark(room(shard, PackedReadings.WATERMARK_BYTES), watermark);
            }
        }
        super.flush();
    }
}
