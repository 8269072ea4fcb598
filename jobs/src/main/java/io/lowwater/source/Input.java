package io.lowwater.source;

import io.lowwater.config.Settings;
import io.lowwater.ingest.DeadLetter;
import io.lowwater.ingest.Decoder;
import io.lowwater.store.BackgroundWriter;
import io.lowwater.store.DeadLetterStore;
import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import java.util.function.ToLongFunction;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.OutputTag;
import org.jspecify.annotations.Nullable;

/**
 * One topic as a stream of batches of records. Refused records go to {@code dead_letters}, and progress to PostgreSQL.
 *
 * @param uid what its operators' uids start with; it must never change
 */
public record Input<T>(String uid, String topic, Class<T> type, Decoder<T> decoder, Time<T> time, Pace.Role pace)
        implements Serializable {

    static final OutputTag<DeadLetter> REFUSED = new OutputTag<>("refused", TypeInformation.of(DeadLetter.class));

    /** A record's event time, or {@link io.lowwater.result.TaskWatermark#NONE} if it has none. */
    public interface Time<T> extends ToLongFunction<T>, Serializable {}

    /** Reads with a watermark for each partition, which trails its greatest time by the delay. */
    public DataStream<List<T>> read(StreamExecutionEnvironment env, Launch launch, Duration delay) {
        return read(
                env, launch, EventClock.perPartition(delay, launch.settings().idleTimeout()), delay);
    }

    public DataStream<List<T>> read(
            StreamExecutionEnvironment env, Launch launch, WatermarkStrategy<Decoded<T>> watermarks) {
        return read(env, launch, watermarks, null);
    }

    private DataStream<List<T>> read(
            StreamExecutionEnvironment env,
            Launch launch,
            WatermarkStrategy<Decoded<T>> watermarks,
            @Nullable Duration delay) {
        Settings settings = launch.settings();
        TopicStart start = launch.start(topic);
        TypeInformation<T> records = TypeInformation.of(type);
        DataStream<Decoded<T>> decoded = env.fromSource(
                        new BatchSource<>(this, launch), watermarks, topic, Decoded.type(records))
                .uid(uid + "-source");
        SingleOutputStreamOperator<List<T>> accepted = new Intake<T>(settings, launch.pipelineId(), start, delay)
                .after(decoded, uid + "-intake", Types.LIST(records));
        accepted.getSideOutput(REFUSED)
                .sinkTo(BackgroundWriter.sink(settings.postgres(), new DeadLetterStore()))
                .name("dead_letters")
                .uid(uid + "-dead-letters");
        return accepted;
    }
}
