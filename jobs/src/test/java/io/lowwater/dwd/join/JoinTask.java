package io.lowwater.dwd.join;

import io.lowwater.config.DwdSettings;
import io.lowwater.config.Settings;
import io.lowwater.core.Position;
import io.lowwater.dwd.rows.LogPlace;
import io.lowwater.dwd.rows.Row;
import io.lowwater.dwd.rows.Row.State;
import io.lowwater.dwd.rows.StoredRow;
import io.lowwater.dwd.rows.StoredRow.Arrival;
import io.lowwater.dwd.rows.StreamLayout;
import io.lowwater.dwd.rows.Values;
import io.lowwater.flink.ShardBundle;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.util.KeyedOneInputStreamOperatorTestHarness;
import org.apache.flink.streaming.util.OneInputStreamOperatorTestHarness;

/**
 * One task of the join of orders and lines in Flink's harness, which takes plain values and tells its output as text.
 * A line pairs with an order up to 5 s either side of it. All times are in milliseconds.
 */
final class JoinTask implements AutoCloseable {
    static final DwdSettings DWD = Settings.of(Map.of()).dwd();
    static final Join LINES_JOIN = Join.all(DWD).get(0);
    static final int KEY_GROUPS = 128;

    private final OneInputStreamOperatorTestHarness<List<StoredRow>, ShardBundle<Arriving>> bundler;
    private final KeyedOneInputStreamOperatorTestHarness<Integer, ShardBundle<Arriving>, JoinOperator.Update> harness;
    private final Map<String, Long> revisions = new HashMap<>();
    private int updatesRead;

    JoinTask() throws Exception {
        this(null, 0, 1);
    }

    JoinTask(Integer maxHeld, int task, int tasks) throws Exception {
        bundler = new OneInputStreamOperatorTestHarness<>(new BundleEntries(LINES_JOIN));
        harness = new KeyedOneInputStreamOperatorTestHarness<>(
                new JoinOperator(LINES_JOIN, maxHeld),
                bundle -> ShardBundle.key(bundle.shard()),
                Types.INT,
                KEY_GROUPS,
                tasks,
                task);
        harness.setup(TypeInformation.of(JoinOperator.Update.class)
                .createSerializer(harness.getExecutionConfig().getSerializerConfig()));
    }

    /** A plain record of a built-in stream. An order has no id of its own. */
    static StoredRow row(String stream, Arrival arrival, String orderId, String id, long time) {
        StreamLayout layout = StreamLayout.of(DWD, DWD.stream(stream));
        String[] cells = new String[layout.columns().size()];
        cells[layout.idColumns().size() - 1] = id;
        cells[0] = orderId;
        cells[layout.timeCell()] = Long.toString(time);
        LogPlace place = LogPlace.inKafka(time + 1, new Position(1, 2, time + 3, 4));
        return new StoredRow(
                stream,
                arrival,
                layout.row(
                        orderId + id + time,
                        Row.EVENT,
                        State.LIVE,
                        time,
                        new Values(cells, null, null, false, false),
                        place));
    }

    static List<Arriving> unpack(ShardBundle<Arriving> bundle) {
        List<Arriving> rows = new ArrayList<>();
        for (ByteBuffer in = ByteBuffer.wrap(bundle.records()); in.hasRemaining(); ) {
            rows.add(BundleEntries.next(in));
        }
        return rows;
    }

    /** Starts without saved state. */
    JoinTask start() throws Exception {
        bundler.open();
        harness.open();
        return this;
    }

    JoinTask restore(OperatorSubtaskState state) throws Exception {
        harness.initializeState(state);
        return start();
    }

    JoinTask order(String orderId, long time) throws Exception {
        return send("orders", Arrival.NEW, orderId, "", time);
    }

    JoinTask line(String orderId, String id, long time) throws Exception {
        return send("lines", Arrival.NEW, orderId, id, time);
    }

    JoinTask send(String stream, Arrival arrival, String orderId, String id, long time) throws Exception {
        bundler.processElement(List.of(row(stream, arrival, orderId, id, time)), 0);
        bundler.prepareSnapshotPreBarrier(0);
        for (ShardBundle<Arriving> bundle : bundler.extractOutputValues()) {
            harness.processElement(bundle, 0);
        }
        bundler.getOutput().clear();
        return this;
    }

    JoinTask watermark(long time) throws Exception {
        harness.processWatermark(time);
        return this;
    }

    /** Moves the harness's clock by the 100 ms for which the operator gathers a key's rows. */
    JoinTask tick() throws Exception {
        harness.setProcessingTime(harness.getProcessingTime() + 100);
        return this;
    }

    OperatorSubtaskState checkpoint() throws Exception {
        harness.prepareSnapshotPreBarrier(1);
        return harness.snapshot(1, 0);
    }

    JoinTask endInput() throws Exception {
        harness.processWatermark(Long.MAX_VALUE);
        harness.getOperator().finish();
        return this;
    }

    /**
     * The changes since the last call, each as its key, its basis, its new pairs, and its new rows that are in none of those. The basis is
     * {@code first} for a key that the task has not seen, {@code next} for the revision of the key's last change, and {@code stale} for any other.
     */
    List<String> changes() {
        List<JoinOperator.Update> updates = harness.extractOutputValues();
        List<String> changes = new ArrayList<>();
        for (; updatesRead < updates.size(); updatesRead++) {
            for (KeyChange change : updates.get(updatesRead).changes()) {
                Long last = revisions.put(change.key(), change.revision());
                StringJoiner text = new StringJoiner(" ")
                        .add(change.key())
                        .add(
                                change.isFirst()
                                        ? "first:"
                                        : Long.valueOf(change.previous()).equals(last) ? "next:" : "stale:");
                List<String> paired =
                        Stream.of(change.pairs()).map(JoinTask::text).toList();
                for (int i = 0; i < paired.size(); i += 2) {
                    text.add("+" + paired.get(i) + "&" + paired.get(i + 1));
                }
                Stream.of(change.added())
                        .map(JoinTask::text)
                        .filter(row -> !paired.contains(row))
                        .forEach(row -> text.add("+" + row));
                changes.add(text.toString());
            }
        }
        return changes;
    }

    /** All rows so far whose keys are to be settled from PostgreSQL, each after its key. */
    List<String> unsettled() {
        return harness.extractOutputValues().stream()
                .flatMap(update -> Stream.of(update.unsettled()))
                .map(row -> row.key() + " " + text(row))
                .toList();
    }

    /** The watermark of each update so far, as {@code WATERMARK from TASK/TASKS}. */
    List<String> announced() {
        return harness.extractOutputValues().stream()
                .map(JoinOperator.Update::watermark)
                .map(mark -> mark.watermark() + " from " + mark.task() + "/" + mark.tasks())
                .toList();
    }

    /** All rows so far that were left to the reconciler, each after its key. */
    List<String> late() {
        Queue<StreamRecord<Arriving>> late = harness.getSideOutput(JoinOperator.LATE);
        return late == null
                ? List.of()
                : late.stream()
                        .map(one -> one.getValue().entry())
                        .map(row -> row.key() + " " + text(row))
                        .toList();
    }

    @Override
    public void close() throws Exception {
        bundler.close();
        harness.close();
    }

    /** A plain record's token is its time, and for a line then its id. */
    private static String text(Entry row) {
        String[] token = row.token().split(":");
        return (row.isLeft() ? "order" : token[1]) + "@" + token[0];
    }
}
