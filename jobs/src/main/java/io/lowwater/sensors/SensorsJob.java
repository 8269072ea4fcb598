package io.lowwater.sensors;

import io.lowwater.config.SensorSettings;
import io.lowwater.config.Settings;
import io.lowwater.ingest.LateMessages;
import io.lowwater.ingest.LateReading;
import io.lowwater.ingest.Reading;
import io.lowwater.ingest.ReadingDecoder;
import io.lowwater.result.WindowUpdate;
import io.lowwater.source.EventClock;
import io.lowwater.source.Input;
import io.lowwater.source.LateTopic;
import io.lowwater.source.Launch;
import io.lowwater.source.Pace;
import io.lowwater.source.Shards;
import io.lowwater.store.BackgroundWriter;
import io.lowwater.store.WindowStore;
import java.util.List;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Readings in; windows to PostgreSQL, and readings that are too late to their topic. */
public final class SensorsJob {
    private SensorsJob() {}

    public static void define(StreamExecutionEnvironment env, Launch launch) {
        Settings settings = launch.settings();
        SensorSettings sensors = settings.sensors();
        String topic = sensors.topic();
        String pipelineId = launch.pipelineId();
        Floors floors = Floors.of(
                sensors.window(), launch.horizon(), launch.start(topic).newestTime());
        SingleOutputStreamOperator<WindowUpdate> windows = windows(readings(env, launch), sensors, floors);
        windows.sinkTo(BackgroundWriter.sink(settings.postgres(), new WindowStore(sensors.window())))
                .name("sensor_windows")
                .uid("windows-sink");
        windows.getSideOutput(WindowOperator.LATE)
                .sinkTo(LateTopic.<LateReading>sink(
                        settings.kafka(),
                        sensors.lateTopic(),
                        late -> late.reading().sensorId(),
                        late -> LateMessages.of(late, topic, pipelineId)))
                .name(sensors.lateTopic())
                .uid("late-readings-sink");
    }

    /** The windows of the readings, with the late ones as the side output {@link WindowOperator#LATE}. */
    static SingleOutputStreamOperator<WindowUpdate> windows(
            DataStream<List<Reading>> readings, SensorSettings sensors, Floors floors) {
        DataStream<byte[]> bundles = new ReadingBundler(sensors).after(readings, "readings-bundles");
        return new WindowOperator(sensors, floors)
                .after(Shards.shuffle(bundles), "windows", TypeInformation.of(WindowUpdate.class))
                .setMaxParallelism(Shards.COUNT);
    }

    private static DataStream<List<Reading>> readings(StreamExecutionEnvironment env, Launch launch) {
        SensorSettings sensors = launch.settings().sensors();
        Input<Reading> input = new Input<>(
                "readings",
                sensors.topic(),
                Reading.class,
                new ReadingDecoder(launch.settings()),
                Reading::ts,
                Pace.Role.FREE);
        if (sensors.time() == SensorSettings.Time.PROCESSING) {
            return input.read(env, launch, EventClock.wallClock());
        }
        return sensors.isPunctuated()
                ? input.read(env, launch, WatermarkStrategy.noWatermarks())
                : input.read(env, launch, sensors.watermarkDelay());
    }
}
