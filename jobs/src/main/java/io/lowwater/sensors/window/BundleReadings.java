package io.lowwater.sensors.window;

import io.lowwater.config.SensorSettings;
import io.lowwater.core.Times;
import io.lowwater.flink.BundleByShard;
import io.lowwater.flink.EventClock;
import io.lowwater.flink.ShardBundle;
import io.lowwater.sensors.decode.PackedReadings;
import io.lowwater.sensors.reading.Reading;

/**
 * Bundles readings by the shard of their sensor. A punctuated watermark travels in the bundles too, to every shard, because
 * Flink's own watermark would wait for the partitions that have no marker.
 */
public final class BundleReadings extends BundleByShard<PackedReadings, Reading> {
    private static final long serialVersionUID = 1;

    private final SensorSettings settings;

    private transient EventClock markers;
    private transient long sentWatermark;

    public BundleReadings(SensorSettings settings) {
        this.settings = settings;
    }

    @Override
    public void open() throws Exception {
        super.open();
        markers = new EventClock(settings.watermarkDelay());
        sentWatermark = Times.NONE;
    }

    @Override
    protected void process(PackedReadings readings) {
        for (int i = 0; i < readings.size(); i++) {
            readings.copy(i, buffer(ShardBundle.shardOf(readings.idHashes()[i]), readings.length(i)));
        }
        for (int i = 0; settings.isPunctuated() && i < readings.size(); i++) {
            if (settings.markers().contains(readings.sensorId(i))) {
                markers.observe(readings.time(i));
            }
        }
    }

    @Override
    protected void flush() {
        long watermark = markers.watermark();
        if (watermark > sentWatermark) {
            sentWatermark = watermark;
            for (int shard = 0; shard < ShardBundle.SHARDS; shard++) {
                PackedReadings.putWatermark(buffer(shard, PackedReadings.WATERMARK_BYTES), watermark);
            }
        }
        super.flush();
    }
}
