package io.lowwater.source;

import io.lowwater.config.KafkaSettings;
import java.io.IOException;
import org.apache.flink.api.common.typeinfo.TypeHint;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.enumerator.KafkaSourceEnumState;
import org.apache.flink.connector.kafka.source.reader.deserializer.KafkaRecordDeserializationSchema;
import org.apache.flink.connector.kafka.source.split.KafkaPartitionSplit;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.streaming.api.lineage.LineageVertex;
import org.apache.flink.streaming.api.lineage.LineageVertexProvider;
import org.apache.flink.util.Collector;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Flink's Kafka source, with its splits and its saved state, behind a {@link BatchReader}. */
final class BatchSource<T>
        implements Source<Decoded<T>, KafkaPartitionSplit, KafkaSourceEnumState>, LineageVertexProvider {
    private static final long serialVersionUID = 1;

    private final KafkaSource<ConsumerRecord<byte[], byte[]>> kafka;
    private final Input<T> input;
    private final int generation;
    private final String job;

    BatchSource(Input<T> input, Launch launch) {
        TopicStart start = launch.start(input.topic());
        KafkaSettings client = launch.settings().kafka();
        this.input = input;
        generation = start.generation();
        job = launch.pipelineId() + "/" + launch.group();
        kafka = KafkaSource.<ConsumerRecord<byte[], byte[]>>builder()
                .setTopics(input.topic())
                .setGroupId(launch.group())
                .setClientIdPrefix(launch.group() + "-" + input.uid())
                .setProperty("partition.discovery.interval.ms", "10000")
                .setProperty("register.consumer.metrics", "false")
                .setProperties(input.pace() == Pace.Role.FREE ? client.consumer() : client.joinConsumer())
                .setStartingOffsets(start)
                .setDeserializer(new Unchanged())
                .build();
    }

    @Override
    public SourceReader<Decoded<T>, KafkaPartitionSplit> createReader(SourceReaderContext context) throws Exception {
        return new BatchReader<>(kafka.createReader(context), input, generation, new Pace(job, input.pace()));
    }

    @Override
    public Boundedness getBoundedness() {
        return kafka.getBoundedness();
    }

    @Override
    public SplitEnumerator<KafkaPartitionSplit, KafkaSourceEnumState> createEnumerator(
            SplitEnumeratorContext<KafkaPartitionSplit> context) {
        return kafka.createEnumerator(context);
    }

    @Override
    public SplitEnumerator<KafkaPartitionSplit, KafkaSourceEnumState> restoreEnumerator(
            SplitEnumeratorContext<KafkaPartitionSplit> context, KafkaSourceEnumState saved) throws IOException {
        return kafka.restoreEnumerator(context, saved);
    }

    @Override
    public SimpleVersionedSerializer<KafkaPartitionSplit> getSplitSerializer() {
        return kafka.getSplitSerializer();
    }

    @Override
    public SimpleVersionedSerializer<KafkaSourceEnumState> getEnumeratorCheckpointSerializer() {
        return kafka.getEnumeratorCheckpointSerializer();
    }

    @Override
    public LineageVertex getLineageVertex() {
        return kafka.getLineageVertex();
    }

    /** Kafka's records go no further than the reader, so Flink never serializes one. */
    private record Unchanged() implements KafkaRecordDeserializationSchema<ConsumerRecord<byte[], byte[]>> {
        @Override
        public void deserialize(ConsumerRecord<byte[], byte[]> raw, Collector<ConsumerRecord<byte[], byte[]>> out) {
            out.collect(raw);
        }

        @Override
        public TypeInformation<ConsumerRecord<byte[], byte[]>> getProducedType() {
            return TypeInformation.of(new TypeHint<ConsumerRecord<byte[], byte[]>>() {});
        }
    }
}
