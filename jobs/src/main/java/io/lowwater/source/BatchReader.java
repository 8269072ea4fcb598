package io.lowwater.source;

import io.lowwater.result.TaskWatermark;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.connector.kafka.source.split.KafkaPartitionSplit;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.util.ExceptionUtils;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;

/**
 * Decodes what Kafka's reader has fetched, and hands it on in batches of one partition: Flink's cost for each element is
 * more than that of decoding a reading. It never waits for a batch to fill, and holds nothing between calls, so the
 * offsets in a checkpoint are those of what it has handed on.
 */
final class BatchReader<T> implements SourceReader<Decoded<T>, KafkaPartitionSplit> {
    /** Outcomes in one call. They stay in the processor's cache until they are bundled. */
    private static final int BATCH = 1000;

    private static final long PAUSE_MILLIS = 5;

    private final SourceReader<ConsumerRecord<byte[], byte[]>, KafkaPartitionSplit> kafka;
    private final Input<T> input;
    private final int generation;
    private final Pace pace;
    private final Splits splits = new Splits();
    private final List<Split> filled = new ArrayList<>();
    private int outcomes;
    private boolean paused;

    BatchReader(
            SourceReader<ConsumerRecord<byte[], byte[]>, KafkaPartitionSplit> kafka,
            Input<T> input,
            int generation,
            Pace pace) {
        this.kafka = kafka;
        this.input = input;
        this.generation = generation;
        this.pace = pace;
    }

    @Override
    public InputStatus pollNext(ReaderOutput<Decoded<T>> output) throws Exception {
        paused = pace.isAhead(System.nanoTime());
        if (paused) {
            return InputStatus.NOTHING_AVAILABLE;
        }
        InputStatus status = InputStatus.MORE_AVAILABLE;
        outcomes = 0;
        while (outcomes < BATCH && status == InputStatus.MORE_AVAILABLE) {
            status = pollKafka();
        }
        long newest = TaskWatermark.NONE;
        for (Split split : filled) {
            newest = Math.max(newest, split.emit(output));
        }
        filled.clear();
        pace.read(newest, outcomes >= BATCH, System.nanoTime());
        return status;
    }

    /** Ends the job if Kafka lacks the next record, since every restart would ask for the same offset. */
    private InputStatus pollKafka() throws Exception {
        try {
            return kafka.pollNext(splits);
        } catch (RuntimeException e) {
            throw ExceptionUtils.findThrowable(e, OffsetOutOfRangeException.class)
                    .<RuntimeException>map(gone -> new SuppressRestartsException(TopicStart.outOfRange(gone)))
                    .orElse(e);
        }
    }

    @Override
    public CompletableFuture<Void> isAvailable() {
        return paused
                ? CompletableFuture.runAsync(
                        () -> {}, CompletableFuture.delayedExecutor(PAUSE_MILLIS, TimeUnit.MILLISECONDS, Runnable::run))
                : kafka.isAvailable();
    }

    @Override
    public void start() {
        kafka.start();
    }

    @Override
    public List<KafkaPartitionSplit> snapshotState(long checkpointId) {
        return kafka.snapshotState(checkpointId);
    }

    @Override
    public void notifyCheckpointComplete(long checkpointId) throws Exception {
        kafka.notifyCheckpointComplete(checkpointId);
    }

    @Override
    public void notifyCheckpointAborted(long checkpointId) throws Exception {
        kafka.notifyCheckpointAborted(checkpointId);
    }

    @Override
    public void addSplits(List<KafkaPartitionSplit> added) {
        kafka.addSplits(added);
    }

    @Override
    public void notifyNoMoreSplits() {
        kafka.notifyNoMoreSplits();
    }

    @Override
    public void close() throws Exception {
        pace.close();
        kafka.close();
    }

    /** Kafka's reader sends records to their splits' outputs, and nothing else anywhere. */
    private abstract static class Records implements SourceOutput<ConsumerRecord<byte[], byte[]>> {
        @Override
        public void collect(ConsumerRecord<byte[], byte[]> raw, long timestamp) {
            collect(raw);
        }

        @Override
        public void emitWatermark(Watermark watermark) {
            throw new UnsupportedOperationException("a watermark from Kafka's reader");
        }

        @Override
        public void markIdle() {
            throw new UnsupportedOperationException("idleness from Kafka's reader");
        }

        @Override
        public void markActive() {}
    }

    private final class Splits extends Records implements ReaderOutput<ConsumerRecord<byte[], byte[]>> {
        @Override
        public SourceOutput<ConsumerRecord<byte[], byte[]>> createOutputForSplit(String id) {
            return new Split(id);
        }

        @Override
        public void releaseOutputForSplit(String id) {
            throw new UnsupportedOperationException("the end of the unbounded split " + id);
        }

        @Override
        public void collect(ConsumerRecord<byte[], byte[]> raw) {
            throw new UnsupportedOperationException("a record outside a split");
        }
    }

    private final class Split extends Records {
        private final String id;
        private final Gatherer<T> gatherer = new Gatherer<>(input, generation);

        Split(String id) {
            this.id = id;
        }

        @Override
        public void collect(ConsumerRecord<byte[], byte[]> raw) {
            int before = gatherer.size();
            if (before == 0) {
                filled.add(this);
            }
            gatherer.add(raw);
            outcomes += gatherer.size() - before;
        }

        /** Uses the split's own output, which keeps its watermark. Returns the batch's greatest event time. */
        long emit(ReaderOutput<Decoded<T>> output) {
            Decoded<T> decoded = gatherer.take();
            output.createOutputForSplit(id).collect(decoded, gatherer.timestamp());
            return decoded.newestTime();
        }
    }
}
