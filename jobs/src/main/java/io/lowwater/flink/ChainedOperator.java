package io.lowwater.flink;

import io.lowwater.progress.TaskWatermark;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.ChainingStrategy;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.transformations.PhysicalTransformation;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;
import org.apache.flink.util.OutputTag;

/**
 * The base of the pipeline's operators. It keeps Flink's stream records and state backends, which are not public API, out of
 * the subclasses.
 */
public abstract class ChainedOperator<I, O> extends AbstractStreamOperator<O> implements OneInputStreamOperator<I, O> {
    private static final long serialVersionUID = 1;

    private final TypeInformation<O> outputType;

    protected ChainedOperator(TypeInformation<O> outputType) {
        this.outputType = outputType;
    }

    /** Passes the stream through the operator. Flink 1.20 chains an operator to the one before it only when told to. */
    public static <I, O> SingleOutputStreamOperator<O> through(
            DataStream<I> input, String uid, ChainedOperator<I, O> operator) {
        SingleOutputStreamOperator<O> stream =
                input.transform(uid, operator.outputType, operator).uid(uid);
        ((PhysicalTransformation<O>) stream.getTransformation()).setChainingStrategy(ChainingStrategy.ALWAYS);
        return stream;
    }

    protected abstract void process(I element);

    /** Takes a watermark. Returns whether it goes on to the next operator. */
    protected boolean onWatermark(long watermark) {
        return true;
    }

    /** Is told that the input has turned idle, before the next operator is. */
    protected void onIdle() {}

    /** Emits all that is buffered, before a checkpoint's barrier and at the end of the input. */
    protected void flush() {}

    @Override
    public final void processElement(StreamRecord<I> element) {
        process(element.getValue());
    }

    /**
     * The watermark that ends a drained job is dropped. In saved state it would make all later input late for ever, and
     * the job may well be resumed.
     */
    @Override
    public final void processWatermark(Watermark mark) throws Exception {
        if (mark.getTimestamp() != Long.MAX_VALUE && onWatermark(mark.getTimestamp())) {
            super.processWatermark(mark);
        }
    }

    @Override
    public void processWatermarkStatus(WatermarkStatus status) throws Exception {
        if (status.isIdle()) {
            onIdle();
        }
        super.processWatermarkStatus(status);
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpointId) throws Exception {
        flush();
    }

    @Override
    public final void finish() {
        flush();
    }

    protected final void emit(O element) {
        output.collect(new StreamRecord<>(element));
    }

    /** Hands on a watermark that {@link #onWatermark} has held back. */
    protected final void emitWatermark(long watermark) {
        output.emitWatermark(new Watermark(watermark));
    }

    /** The number of this task among the operator's. */
    protected final int taskIndex() {
        return getRuntimeContext().getTaskInfo().getIndexOfThisSubtask();
    }

    protected final <X> void emit(OutputTag<X> sideOutput, X element) {
        output.collect(sideOutput, new StreamRecord<>(element));
    }

    /** Runs the action on the task's thread at this interval. A stalled task does not catch up on missed runs. */
    @SuppressWarnings("FutureReturnValueIgnored") // Flink fails the task if the action throws.
    protected final void every(long millis, Runnable action) {
        getProcessingTimeService().scheduleWithFixedDelay(time -> action.run(), millis, millis);
    }

    /** The processing time, in epoch milliseconds. */
    protected final long now() {
        return getProcessingTimeService().getCurrentProcessingTime();
    }

    /** The group of the pipeline's own metrics. */
    protected final MetricGroup metrics() {
        return getMetricGroup().addGroup("lowwater");
    }

    /** This task's watermark, for the store that records it. */
    protected final TaskWatermark asTaskWatermark(long watermark) {
        TaskInfo task = getRuntimeContext().getTaskInfo();
        return new TaskWatermark(task.getIndexOfThisSubtask(), task.getNumberOfParallelSubtasks(), watermark);
    }

    /** The shards that this task owns after {@link ShardBundle#shuffle}. They are consecutive. */
    protected final List<Integer> ownShards() {
        List<Integer> shards = new ArrayList<>();
        TaskInfo task = getRuntimeContext().getTaskInfo();
        KeyGroupRangeAssignment.computeKeyGroupRangeForOperatorIndex(
                        ShardBundle.SHARDS, task.getNumberOfParallelSubtasks(), task.getIndexOfThisSubtask())
                .forEach(shards::add);
        return shards;
    }

    /** The keyed state of one of this task's shards. It stays valid until another shard's is asked for, or the next element comes. */
    protected final ValueState<byte[]> shardState(String name, int shard) throws IOException {
        return state(shard, new ValueStateDescriptor<>(name, PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO));
    }

    /** Like {@link #shardState}, for a list. */
    protected final ListState<byte[]> shardList(String name, int shard) throws IOException {
        return state(shard, new ListStateDescriptor<>(name, PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO));
    }

    private <S extends State> S state(int shard, StateDescriptor<S, ?> descriptor) throws IOException {
        setCurrentKey(ShardBundle.key(shard));
        try {
            return getPartitionedState(descriptor);
        } catch (Exception e) {
            throw new IOException("cannot open the state " + descriptor.getName(), e);
        }
    }
}
