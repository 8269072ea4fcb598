package io.lowwater.reconcile;

import io.lowwater.config.Settings;
import io.lowwater.ingest.LateDecoder;
import io.lowwater.ingest.LateOrder;
import io.lowwater.ingest.LateReading;
import io.lowwater.result.TaskWatermark;
import io.lowwater.source.Input;
import io.lowwater.source.Launch;
import io.lowwater.store.BackgroundWriter;
import io.lowwater.store.LateOrderStore;
import io.lowwater.store.LedgerStore;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * Corrects stored rows from the two late topics. They are keyed by sensor and by order, and the stores lock what they
 * change, so it needs no shuffle and no state but its offsets.
 */
public final class ReconcileJob {
    private ReconcileJob() {}

    public static void define(StreamExecutionEnvironment env, Launch launch) {
        Settings settings = launch.settings();
        new Input<>(
                        "late-readings",
                        settings.sensors().lateTopic(),
                        LateReading.class,
                        LateDecoder.readings(launch.pipelineId()),
                        late -> TaskWatermark.NONE)
                .read(env, launch, WatermarkStrategy.noWatermarks())
                .sinkTo(BackgroundWriter.sink(settings.postgres(), new LedgerStore(settings.sensors())))
                .name("late_readings")
                .uid("ledger-sink");
        new Input<>(
                        "late-orders",
                        settings.orders().lateTopic(),
                        LateOrder.class,
                        LateDecoder.orders(launch.pipelineId()),
                        late -> TaskWatermark.NONE)
                .read(env, launch, WatermarkStrategy.noWatermarks())
                .sinkTo(BackgroundWriter.sink(settings.postgres(), new LateOrderStore(settings)))
                .name("dwd")
                .uid("merge-sink");
    }
}
