package io.lowwater.flink;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;
import org.apache.flink.streaming.util.OneInputStreamOperatorTestHarness;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The rules that every subclass of {@link BundleByShard} keeps. The id {@code a} lies in shard 121, and {@code b} in shard 72. */
public abstract class BundlingRules<B, T> {
    protected OneInputStreamOperatorTestHarness<B, ShardBundle<T>> harness;

    protected abstract OneInputStreamOperatorTestHarness<B, ShardBundle<T>> newHarness() throws Exception;

    /** A record that is sharded by this id. */
    protected abstract T record(String id, long time);

    protected abstract B batch(List<T> records);

    /** A bundle's records, each as {@code ID@TIME}. */
    protected abstract List<String> unpack(ShardBundle<T> bundle);

    @BeforeEach
    protected void open() throws Exception {
        harness = newHarness();
        harness.open();
    }

    @AfterEach
    protected void close() throws Exception {
        harness.close();
    }

    @Test
    protected void recordsLingerForFiftyMillisecondsAndLeaveInOneBundleForEachShard() throws Exception {
        send("a", 3);
        send("b", 2);
        send("a", 1);

        harness.setProcessingTime(49);
        assertThat(output()).isEmpty();
        harness.setProcessingTime(50);
        assertThat(output()).containsExactlyInAnyOrder("121: a@3 a@1", "72: b@2");
        send("a", 4);
        harness.setProcessingTime(100);
        assertThat(output()).containsExactly("121: a@4");
        harness.setProcessingTime(150);
        assertThat(output()).isEmpty();
    }

    @Test
    protected void noWatermarkOvertakesARecord() throws Exception {
        send("a", 1);
        harness.processWatermark(5);

        assertThat(output()).containsExactly("121: a@1", "watermark 5");
    }

    @Test
    protected void noIdlenessOvertakesARecord() throws Exception {
        send("a", 1);
        harness.processWatermarkStatus(WatermarkStatus.IDLE);

        assertThat(output()).containsExactly("121: a@1", "idle");
    }

    @Test
    protected void noCheckpointOvertakesARecordAndSoNoneIsSaved() throws Exception {
        send("a", 1);
        harness.prepareSnapshotPreBarrier(1);

        assertThat(output()).containsExactly("121: a@1");
        assertThat(harness.snapshot(1, 0).hasState()).isFalse();
    }

    @Test
    protected void theEndOfInputSendsWhatStillLingers() throws Exception {
        send("a", 1);
        harness.getOperator().finish();

        assertThat(output()).containsExactly("121: a@1");
    }

    @Test
    protected void aFullBundleLeavesAtOnceAndTheRecordsKeepTheirOrder() throws Exception {
        harness.processElement(
                batch(IntStream.range(0, 2000).mapToObj(i -> record("a", i)).toList()), 0);
        assertThat(harness.extractOutputValues()).hasSizeGreaterThan(1);

        harness.prepareSnapshotPreBarrier(1);
        assertThat(harness.extractOutputValues().stream().flatMap(bundle -> unpack(bundle).stream()))
                .containsExactlyElementsOf(
                        IntStream.range(0, 2000).mapToObj(i -> "a@" + i).toList());
    }

    @Test
    protected void anIdOutsideAsciiGoesToItsReleasedShard() throws Exception {
        send("温度计", 1);
        harness.prepareSnapshotPreBarrier(1);

        assertThat(output()).containsExactly("15: 温度计@1");
    }

    protected final void send(String id, long time) throws Exception {
        harness.processElement(batch(List.of(record(id, time))), 0);
    }

    /** What has left since the last call, in order. A bundle is its shard and its records. */
    protected final List<String> output() {
        List<String> events = new ArrayList<>();
        for (Object event : harness.getOutput()) {
            if (event instanceof StreamRecord<?> record) {
                @SuppressWarnings("unchecked") // The harness keeps its output as objects.
                ShardBundle<T> bundle = (ShardBundle<T>) record.getValue();
                events.add(bundle.shard() + ": " + String.join(" ", unpack(bundle)));
            } else if (event instanceof Watermark mark) {
                events.add("watermark " + mark.getTimestamp());
            } else {
                events.add(((WatermarkStatus) event).isIdle() ? "idle" : "active");
            }
        }
        harness.getOutput().clear();
        return events;
    }
}
