package io.lowwater.flink;

import io.lowwater.progress.JobStart;
import java.io.Serializable;
import java.time.Duration;
import java.util.function.Supplier;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.jspecify.annotations.Nullable;

/**
 * One Kafka topic as a stream of batches of records.
 *
 * <pre>
 * BatchingKafkaSource ──► TrackProgress ──► the records
 *                           │      └──────► dead_letters
 *                           └─────────────► source_progress, after each checkpoint
 * </pre>
 *
 * @param uid what its operators' uids start with; saved state depends on it
 * @param decoders makes a decoder for each partition, on the task that reads it
 * @param <B> the records of a batch
 */
public record KafkaInput<B>(String uid, String topic, TypeInformation<B> type, Decoders<B> decoders, Pacing pacing)
        implements Serializable {
    /** Makes a {@link PartitionDecoder}. */
    public interface Decoders<B> extends Supplier<PartitionDecoder<?, B>>, Serializable {}

    /** How the topic's readers take part in keeping a job's topics in step during a backlog. */
    public enum Pacing {
        /** They neither wait nor are waited for. */
        FREE,
        /** They wait for the leaders. */
        FOLLOWER,
        /** They wait for the other leaders, and are waited for. */
        LEADER
    }

    /** Reads with a watermark for each partition, which trails the partition's greatest event time by the delay. */
    public DataStream<B> readInEventTime(StreamExecutionEnvironment env, JobStart start, Duration delay) {
        return read(env, start, EventClock.perPartition(delay, start.settings().idleTimeout()), delay);
    }

    /** Reads with the wall clock as the watermark. */
    public DataStream<B> readInProcessingTime(StreamExecutionEnvironment env, JobStart start) {
        return read(env, start, EventClock.wallClock(), null);
    }

    public DataStream<B> readWithoutWatermarks(StreamExecutionEnvironment env, JobStart start) {
        return read(env, start, WatermarkStrategy.noWatermarks(), null);
    }

    private DataStream<B> read(
            StreamExecutionEnvironment env,
            JobStart start,
            WatermarkStrategy<DecodedBatch<B>> watermarks,
            @Nullable Duration delay) {
        TaskDatabase database = TaskDatabase.of(start);
        DataStream<DecodedBatch<B>> decoded = env.fromSource(
                        new BatchingKafkaSource<>(this, start), watermarks, topic, DecodedBatch.type(type))
                .uid(uid + "-source");
        SingleOutputStreamOperator<B> records = ChainedOperator.through(
                decoded,
                uid + "-intake",
                new TrackProgress<>(type, database, start.pipelineId(), start.of(topic), delay));
        records.getSideOutput(TrackProgress.REFUSED)
                .sinkTo(Sinks.deadLetters(database))
                .name("dead_letters")
                .uid(uid + "-dead-letters");
        return records;
    }
}
