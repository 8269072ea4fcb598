package io.lowwater.source;

import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.ChainingStrategy;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.transformations.PhysicalTransformation;

/** What the pipeline's operators have in common. */
public abstract class ChainedOperator<I, O> extends AbstractStreamOperator<O> implements OneInputStreamOperator<I, O> {
    private static final long serialVersionUID = 1;

    /** Adds this operator to the stream. Flink 1.20 chains an operator to the one before it only when told to. */
    public final SingleOutputStreamOperator<O> after(DataStream<I> input, String uid, TypeInformation<O> type) {
        SingleOutputStreamOperator<O> stream = input.transform(uid, type, this).uid(uid);
        ((PhysicalTransformation<O>) stream.getTransformation()).setChainingStrategy(ChainingStrategy.ALWAYS);
        return stream;
    }

    /** Runs the action on the task's thread, again and again. A stalled task does not catch up on missed runs. */
    @SuppressWarnings("FutureReturnValueIgnored") // Flink fails the task if the action throws.
    protected final void every(long millis, Runnable action) {
        getProcessingTimeService().scheduleWithFixedDelay(time -> action.run(), millis, millis);
    }

    protected final int task() {
        return getRuntimeContext().getTaskInfo().getIndexOfThisSubtask();
    }

    protected final int tasks() {
        return getRuntimeContext().getTaskInfo().getNumberOfParallelSubtasks();
    }
}
