package io.lowwater.sensors;

import static io.lowwater.flink.ChainedOperator.through;

import io.lowwater.config.ReadingSource;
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
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * Keeps each sensor's windows.
 *
 * <pre>
 * each source     ─► KafkaInput ─► BundleReadings ══ by shard ══► WindowOperator ─► WindowStore ─► sensor_windows
 *                                                                      └─ too late ─► sensor-readings-late
 * </pre>
 */
public final class SensorsJob {
    private SensorsJob() {}

    public static void define(StreamExecutionEnvironment env, JobStart start) {
        Settings settings = start.settings();
        SensorSettings sensors = settings.sensors();
        String pipelineId = start.pipelineId();

        List<DataStream<ShardBundle<Reading>>> inputs = new ArrayList<>();
        Map<String, Long> newestStored = new HashMap<>();
        Map<Integer, String> topicOfGeneration = new HashMap<>();
        for (ReadingSource source : settings.readingSources()) {
            // Saved offsets belong to a topic, whatever its source is called.
            String uid = source.topic().equals(sensors.topic())
                    ? WindowOperator.DEFAULT_INPUT
                    : "readings-" + source.topic();
            inputs.add(through(
                    read(env, start, uid, settings.forSource(source)), uid + "-bundles", new BundleReadings(sensors)));
            newestStored.put(uid, start.of(source.topic()).newestTime());
            topicOfGeneration.put(start.of(source.topic()).generation(), source.topic());
        }
        DataStream<ShardBundle<Reading>> bundles =
                inputs.stream().reduce((some, more) -> some.union(more)).orElseThrow();
        SingleOutputStreamOperator<WindowOperator.Update> windows = through(
                        ShardBundle.shuffle(bundles),
                        "windows",
                        new WindowOperator(sensors, start.horizon(), newestStored))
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
                        late -> late.toMessage(
                                Objects.requireNonNull(topicOfGeneration.get(
                                        late.reading().position().generation())),
                                pipelineId)))
                .name(sensors.lateTopic())
                .uid("late-readings-sink");
    }

    private static DataStream<PackedReadings> read(
            StreamExecutionEnvironment env, JobStart start, String uid, Settings ofSource) {
        SensorSettings sensors = ofSource.sensors();
        KafkaInput<PackedReadings> input = new KafkaInput<>(
                uid,
                sensors.topic(),
                TypeInformation.of(PackedReadings.class),
                () -> new PackedReadings.Packer(new ReadingDecoder(ofSource)),
                KafkaInput.Pacing.FREE);
        if (sensors.time() == SensorSettings.Time.PROCESSING) {
            return input.readInProcessingTime(env, start);
        }
        return sensors.isPunctuated()
                ? input.readWithoutWatermarks(env, start)
                : input.readInEventTime(env, start, sensors.watermarkDelay());
    }

    /** The store by which the reconciler adds late readings to their windows. */
    public static Store<LateReading> lateStore(Settings settings) {
        return new LateReadingStore(settings.sensors());
    }
}
