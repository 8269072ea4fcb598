package io.lowwater.reconcile;

import io.lowwater.config.Settings;
import io.lowwater.ingest.Decoder;
import io.lowwater.ingest.LateDecoder;
import io.lowwater.ingest.LateOrder;
import io.lowwater.ingest.LateReading;
import io.lowwater.result.TaskWatermark;
import io.lowwater.source.Input;
import io.lowwater.source.Launch;
import io.lowwater.source.Pace;
import io.lowwater.store.BackgroundWriter;
import io.lowwater.store.LateOrderStore;
import io.lowwater.store.LedgerStore;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * Corrects stored rows from the two late topics. They are keyed by sensor and by order, and the stores lock what they
 * change, so it needs no shuffle and no state but its offsets.
 */
public final class ReconcileJob {
    private ReconcileJob() {}

    public static void define(StreamExecutionEnvironment env, Launch launch) {
        Settings settings = launch.settings();
        String pipelineId = launch.pipelineId();
        read(
                        env,
                        launch,
                        "late-readings",
                        settings.sensors().lateTopic(),
                        LateReading.class,
                        LateDecoder.readings(pipelineId))
                .sinkTo(BackgroundWriter.sink(settings.postgres(), new LedgerStore(settings.sensors())))
                .name("late_readings")
                .uid("ledger-sink");
        read(env, launch, "late-orders", settings.orders().lateTopic(), LateOrder.class, LateDecoder.orders(pipelineId))
                .sinkTo(BackgroundWriter.sink(settings.postgres(), new LateOrderStore(settings)))
                .name("dwd")
                .uid("merge-sink");
    }

    private static <T> DataStream<T> read(
            StreamExecutionEnvironment env,
            Launch launch,
            String uid,
            String topic,
            Class<T> type,
            Decoder<T> decoder) {
        return new Input<>(uid, topic, type, decoder, late -> TaskWatermark.NONE, Pace.Role.FREE)
                .read(env, launch, WatermarkStrategy.noWatermarks())
                .flatMap((batch, out) -> batch.forEach(out::collect), TypeInformation.of(type))
                .name("records")
                .uid(uid + "-records");
    }
}
