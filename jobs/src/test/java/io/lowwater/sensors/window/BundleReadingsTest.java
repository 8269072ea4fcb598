package io.lowwater.sensors.window;

import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.config.Settings;
import io.lowwater.core.Position;
import io.lowwater.flink.BundlingRules;
import io.lowwater.flink.ShardBundle;
import io.lowwater.sensors.decode.PackedReadings;
import io.lowwater.sensors.decode.Packing;
import io.lowwater.sensors.reading.Reading;
import java.util.List;
import java.util.Map;
import org.apache.flink.streaming.util.OneInputStreamOperatorTestHarness;
import org.junit.jupiter.api.Test;

class BundleReadingsTest extends BundlingRules<PackedReadings, Reading> {
    private String mode = "periodic";

    @Test
    void aMarkersWatermarkGoesToEveryShardBehindTheReadings() throws Exception {
        punctuate();
        send("a", 1000);
        send("b", 10_000);
        send("a", 90_000);
        harness.setProcessingTime(50);

        assertThat(output())
                .hasSize(128)
                .doesNotHaveDuplicates()
                .contains("121: a@1000 a@90000 marker@7999", "72: b@10000 marker@7999")
                .allMatch(bundle -> bundle.endsWith(" marker@7999"));
    }

    @Test
    void aMarkerThatDoesNotRaiseTheWatermarkSendsNone() throws Exception {
        punctuate();
        send("b", 10_000);
        harness.setProcessingTime(50);
        assertThat(output()).hasSize(128);

        send("b", 10_000);
        send("b", 9000);
        harness.setProcessingTime(100);
        assertThat(output()).containsExactly("72: b@10000 b@9000");
    }

    @Test
    void aMarkerIsAnOrdinaryReadingUnlessTheWatermarkIsPunctuated() throws Exception {
        send("b", 10_000);
        harness.setProcessingTime(50);

        assertThat(output()).containsExactly("72: b@10000");
    }

    private void punctuate() throws Exception {
        close();
        mode = "punctuated";
        open();
    }

    @Override
    protected OneInputStreamOperatorTestHarness<PackedReadings, ShardBundle<Reading>> newHarness() throws Exception {
        Settings settings = Settings.of(Map.of("sensors.watermark.mode", mode, "sensors.watermark.markers", "b"));
        return new OneInputStreamOperatorTestHarness<>(new BundleReadings(settings.sensors()));
    }

    @Override
    protected Reading record(String id, long time) {
        return new Reading(id, time, 1.5, new Position(1, 0, time, 0));
    }

    @Override
    protected List<String> unpack(ShardBundle<Reading> bundle) {
        return Packing.unpack(bundle.records()).stream()
                .map(entry ->
                        entry instanceof Reading reading ? reading.sensorId() + "@" + reading.ts() : "marker@" + entry)
                .toList();
    }

    @Override
    protected PackedReadings batch(List<Reading> records) {
        return Packing.pack(records);
    }
}
