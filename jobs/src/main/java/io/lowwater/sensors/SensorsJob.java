package io.lowwater.sensors;

import static io.lowwater.flink.ChainedOperator.through;

import io.lowwater.config.SensorSettings;
import io.lowwater.config.Settings;
import io.lowwater.flink.CountLateRecords;
import io.lowwater.flink.KafkaInput;
import io.lowwater.flink.ShardBundle;
import io.lowwater.flink.Sinks;
import io.lowwater.postgres.Store;
import io.lowwater.progress.JobStart;
import io.lowwater.sensors.decode.LateReading;
import io.lowwater.sensors.decode.PackedReadings;
import io.lowwater.sensors.decode.ReadingDecoder;
import io.lowwater.sensors.reading.Reading;
import io.lowwater.sensors.store.LateReadingStore;
import io.lowwater.sensors.store.WindowStore;
import io.lowwater.sensors.window.BundleReadings;
import io.lowwater.sensors.window.WindowOperator;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * Keeps each sensor's windows.
 *
 * <pre>
 * sensor-readings ─► KafkaInput ─► BundleReadings ══ by shard ══► WindowOperator ─► WindowStore ─► sensor_windows
 *                                                                      └─ too late ─► sensor-readings-late
 * </pre>
 */
public final class SensorsJob {
    private SensorsJob() {}

    public static void define(StreamExecutionEnvironment env, JobStart start) {
        Settings settings = start.settings();
        SensorSettings sensors = settings.sensors();
        String pipelineId = start.pipelineId();

        KafkaInput<PackedReadings> input = new KafkaInput<>(
                "readings",
                sensors.topic(),
                TypeInformation.of(PackedReadings.class),
                () -> new PackedReadings.Packer(new ReadingDecoder(settings)),
                KafkaInput.Pacing.FREE);
        DataStream<PackedReadings> readings;
        if (sensors.time() == SensorSettings.Time.PROCESSING) {
            readings = input.readInProcessingTime(env, start);
        } else if (sensors.isPunctuated()) {
            readings = input.readWithoutWatermarks(env, start);
        } else {
            readings = input.readInEventTime(env, start, sensors.watermarkDelay());
        }
        DataStream<ShardBundle<Reading>> bundles = through(readings, "readings-bundles", new BundleReadings(sensors));
        SingleOutputStreamOperator<WindowOperator.Update> windows = through(
                        ShardBundle.shuffle(bundles),
                        "windows",
                        new WindowOperator(
                                sensors,
                                start.horizon(),
                                start.of(sensors.topic()).newestTime()))
                .setMaxParallelism(ShardBundle.SHARDS);

        windows.sinkTo(Sinks.postgres(start, new WindowStore(sensors)))
                .name("sensor_windows")
                .uid("windows-sink");
        CountLateRecords.in(
                        windows.getSideOutput(WindowOperator.LATE), "late-readings-count", start, late -> late.reading()
                                .position())
                .sinkTo(Sinks.<LateReading>lateTopic(
                        settings.kafka(),
                        sensors.lateTopic(),
                        late -> late.reading().sensorId(),
                        late -> late.toMessage(sensors.topic(), pipelineId)))
                .name(sensors.lateTopic())
                .uid("late-readings-sink");
    }

    /** The store by which the reconciler adds late readings to their windows. */
    public static Store<LateReading> lateStore(Settings settings) {
        return new LateReadingStore(settings.sensors());
    }
}
