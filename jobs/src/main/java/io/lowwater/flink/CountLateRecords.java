package io.lowwater.flink;

import io.lowwater.core.Position;
import io.lowwater.postgres.Store;
import io.lowwater.progress.JobStart;
import io.lowwater.progress.LateCounts;
import java.io.Serializable;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.jspecify.annotations.Nullable;

/**
 * Counts the records on their way to a late topic, for {@code status}. Like the progress, the counts go to PostgreSQL once a
 * checkpoint completes, so records that a restart brings again count once. Only a crash between those two writes makes them differ.
 */
public final class CountLateRecords<T> extends ChainedOperator<T, T> {
    private static final long serialVersionUID = 1;

    private final TaskDatabase database;
    private final Positions<T> positions;

    private transient Map<Long, Long> countedOffsets;
    private transient SortedMap<Long, Long> counts;

    /** What was counted before each checkpoint that has not completed, by its id. */
    private transient NavigableMap<Long, SortedMap<Long, Long>> unconfirmed;

    private transient @Nullable BackgroundWriter<SortedMap<Long, Long>> writer;

    /** Tells where a late element's record is in its source topic. */
    public interface Positions<T> extends Serializable {
        /** Returns null for an element that does not count, such as a further copy of a record. */
        @Nullable
        Position of(T late);
    }

    private CountLateRecords(TypeInformation<T> type, TaskDatabase database, Positions<T> positions) {
        super(type);
        this.database = database;
        this.positions = positions;
    }

    /** Returns the same elements. */
    public static <T> DataStream<T> in(DataStream<T> late, String uid, JobStart start, Positions<T> positions) {
        return through(late, uid, new CountLateRecords<>(late.getType(), TaskDatabase.of(start), positions));
    }

    @Override
    public void open() throws Exception {
        super.open();
        counts = new TreeMap<>();
        unconfirmed = new TreeMap<>();
        countedOffsets = database.ask(LateCounts::countedOffsets);
        writer = BackgroundWriter.start(database, database.shared(getMetricGroup()), new CountStore());
    }

    @Override
    protected void process(T late) {
        Position position = positions.of(late);
        if (position != null && position.offset() >= countedOffsets.getOrDefault(position.partitionId(), 0L)) {
            counts.merge(position.partitionId(), 1L, Long::sum);
        }
        emit(late);
    }

    @Override
    public void snapshotState(StateSnapshotContext context) throws Exception {
        super.snapshotState(context);
        if (!counts.isEmpty()) {
            unconfirmed.put(context.getCheckpointId(), counts);
            counts = new TreeMap<>();
        }
    }

    @Override
    public void notifyCheckpointComplete(long checkpointId) throws Exception {
        super.notifyCheckpointComplete(checkpointId);
        while (writer != null && !unconfirmed.isEmpty() && unconfirmed.firstKey() <= checkpointId) {
            writer.add(unconfirmed.pollFirstEntry().getValue());
        }
    }

    @Override
    public void close() throws Exception {
        if (writer != null) {
            writer.closeSoon();
        }
        super.close();
    }

    private record CountStore() implements Store<SortedMap<Long, Long>> {
        @Override
        public void write(Connection connection, List<SortedMap<Long, Long>> checkpoints) throws SQLException {
            SortedMap<Long, Long> sums = new TreeMap<>();
            checkpoints.forEach(
                    counts -> counts.forEach((partition, count) -> sums.merge(partition, count, Long::sum)));
            LateCounts.add(connection, sums);
        }
    }
}
