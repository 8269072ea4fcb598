package io.lowwater.source;

import io.lowwater.result.TaskWatermark;
import java.time.Duration;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.common.eventtime.WatermarkGenerator;
import org.apache.flink.api.common.eventtime.WatermarkOutput;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;

/** A watermark: the greatest time seen, but never more than the wall clock, less the delay, less 1 ms. */
public final class EventClock {
    private final long delay;
    private long newest = TaskWatermark.NONE;

    public EventClock(Duration delay) {
        this.delay = delay.toMillis();
    }

    /** One clock for each Kafka partition. A silent partition stops holding back the others. */
    static <T> WatermarkStrategy<Decoded<T>> perPartition(Duration delay, Duration idleTimeout) {
        WatermarkStrategy<Decoded<T>> strategy = context -> new Generator<>(new EventClock(delay));
        return strategy.withIdleness(idleTimeout);
    }

    /** The wall clock, whether or not records come. */
    public static <T> WatermarkStrategy<Decoded<T>> wallClock() {
        return context -> {
            EventClock clock = new EventClock(Duration.ZERO);
            clock.observe(Long.MAX_VALUE);
            return new Generator<>(clock);
        };
    }

    public void observe(long time) {
        newest = Math.max(newest, time);
    }

    /** {@link TaskWatermark#NONE} until a time has been seen. */
    public long watermark() {
        return newest == TaskWatermark.NONE ? newest : Math.min(newest, System.currentTimeMillis()) - delay - 1;
    }

    private record Generator<T>(EventClock clock) implements WatermarkGenerator<Decoded<T>> {
        @Override
        public void onEvent(Decoded<T> event, long timestamp, WatermarkOutput output) {
            clock.observe(event.newestTime());
        }

        @Override
        public void onPeriodicEmit(WatermarkOutput output) {
            long watermark = clock.watermark();
            if (watermark != TaskWatermark.NONE) {
                output.emitWatermark(new Watermark(watermark));
            }
        }
    }
}
