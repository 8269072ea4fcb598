package io.lowwater.sensors;

import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.config.Settings;
import io.lowwater.ingest.IdCache;
import io.lowwater.ingest.PackedReadings;
import io.lowwater.ingest.Position;
import io.lowwater.ingest.Reading;
import io.lowwater.source.BundlerContract;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.streaming.util.OneInputStreamOperatorTestHarness;
import org.junit.jupiter.api.Test;

class ReadingBundlerTest extends BundlerContract<Reading> {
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
    protected OneInputStreamOperatorTestHarness<List<Reading>, byte[]> newHarness() throws Exception {
        Settings settings = Settings.of(Map.of("sensors.watermark.mode", mode, "sensors.watermark.markers", "b"));
        return new OneInputStreamOperatorTestHarness<>(new ReadingBundler(settings.sensors()));
    }

    @Override
    protected Reading record(String id, long time) {
        return new Reading(id, time, 1.5, new Position(1, 0, time, 0));
    }

    @Override
    protected List<String> unpack(byte[] bundle) {
        List<String> entries = new ArrayList<>();
        PackedReadings.read(bundle, 1, new IdCache(), new PackedReadings.Visitor() {
            @Override
            public void reading(
                    String id, long time, double value, int generation, int partition, long offset, int index) {
                entries.add(id + "@" + time);
            }

            @Override
            public void watermark(long watermark) {
                entries.add("marker@" + watermark);
            }
        });
        return entries;
    }
}
