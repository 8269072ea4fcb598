package io.lowwater.flink;

import io.lowwater.core.Times;
import java.time.Duration;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.common.eventtime.WatermarkGenerator;
import org.apache.flink.api.common.eventtime.WatermarkOutput;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;

/** Makes a watermark from event times: the greatest one seen, capped at the wall clock, less the delay, less 1 ms. */
public final class EventClock {
    private final long delay;
    private long newest = Times.NONE;

    public EventClock(Duration delay) {
        this.delay = delay.toMillis();
    }

    /** One clock for each Kafka partition. A silent partition stops holding back the others. */
    static <T> WatermarkStrategy<DecodedBatch<T>> perPartition(Duration delay, Duration idleTimeout) {
        WatermarkStrategy<DecodedBatch<T>> strategy = context -> new Generator<>(new EventClock(delay));
        return strategy.withIdleness(idleTimeout);
    }

    /** The wall clock, whether or not records come. */
    static <T> WatermarkStrategy<DecodedBatch<T>> wallClock() {
        return context -> {
            EventClock clock = new EventClock(Duration.ZERO);
            clock.observe(Long.MAX_VALUE);
            return new Generator<>(clock);
        };
    }

    public void observe(long time) {
        newest = Math.max(newest, time);
    }

    /** {@link Times#NONE} until a time has been seen. */
    public long watermark() {
        return newest == Times.NONE ? newest : Math.min(newest, System.currentTimeMillis()) - delay - 1;
    }

    private record Generator<T>(EventClock clock) implements WatermarkGenerator<DecodedBatch<T>> {
        @Override
        public void onEvent(DecodedBatch<T> event, long timestamp, WatermarkOutput output) {
            clock.observe(event.newestTime());
        }

        @Override
        public void onPeriodicEmit(WatermarkOutput output) {
            long watermark = clock.watermark();
            if (watermark != Times.NONE) {
                output.emitWatermark(new Watermark(watermark));
            }
        }
    }
}
