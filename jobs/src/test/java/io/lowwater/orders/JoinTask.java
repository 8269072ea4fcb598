package io.lowwater.orders;

import io.lowwater.config.OrderSettings;
import io.lowwater.config.OrderStream;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamId;
import io.lowwater.core.Position;
import io.lowwater.flink.ShardBundle;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Queue;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.util.KeyedOneInputStreamOperatorTestHarness;
import org.apache.flink.streaming.util.OneInputStreamOperatorTestHarness;

/**
 * One task of the join of orders and lines in Flink's harness, which takes plain values and tells its output as text. A
 * line pairs with an order up to 5 s either side of it. All times are in milliseconds.
 */
final class JoinTask implements AutoCloseable {
    static final Join LINES_JOIN = Join.all(Settings.of(Map.of())).get(0);

    static final int KEY_GROUPS = 128;

    private final OneInputStreamOperatorTestHarness<List<OrderRecord>, ShardBundle<OrderRecord>> bundler;
    private final KeyedOneInputStreamOperatorTestHarness<Integer, ShardBundle<OrderRecord>, JoinOperator.Update>
            harness;
    private final Map<String, Long> revisions = new HashMap<>();
    private int updatesRead;

    JoinTask() throws Exception {
        this(Map.of(), 0, 1);
    }

    JoinTask(Map<String, String> settings, int task, int tasks) throws Exception {
        OrderSettings orders = Settings.of(settings).orders();
        bundler = new OneInputStreamOperatorTestHarness<>(new BundleOrderRecords(JoinTask.LINES_JOIN));
        harness = new KeyedOneInputStreamOperatorTestHarness<>(
                new JoinOperator(Join.of(Settings.of(Map.of()), orders.join(OrderStream.LINES)), orders.maxHeld()),
                bundle -> ShardBundle.key(bundle.shard()),
                Types.INT,
                KEY_GROUPS,
                tasks,
                task);
        harness.setup(TypeInformation.of(JoinOperator.Update.class)
                .createSerializer(harness.getExecutionConfig().getSerializerConfig()));
    }

    /** The stream and the kind are the words of the late topic's messages. */
    static OrderRecord record(String stream, String kind, String orderId, String id, long time) {
        return new OrderRecord(
                new StreamId(stream),
                OrderRecord.Kind.valueOf(kind.toUpperCase(Locale.ROOT)),
                orderId,
                id,
                kind.equals("event") ? time : OrderRecord.ROW_KEY,
                time,
                null,
                null,
                null,
                null,
                0,
                new Position(1, 0, 0, 0),
                null,
                null);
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
        return send("orders", "event", orderId, "", time);
    }

    JoinTask line(String orderId, String id, long time) throws Exception {
        return send("lines", "event", orderId, id, time);
    }

    JoinTask send(String stream, String kind, String orderId, String id, long time) throws Exception {
        bundler.processElement(List.of(record(stream, kind, orderId, id, time)), 0);
        bundler.prepareSnapshotPreBarrier(0);
        for (ShardBundle<OrderRecord> bundle : bundler.extractOutputValues()) {
            harness.processElement(bundle, 0);
        }
        bundler.getOutput().clear();
        return this;
    }

    JoinTask watermark(long time) throws Exception {
        harness.processWatermark(time);
        return this;
    }

    /** Moves the harness's clock by the 100 ms for which the operator gathers an order's rows. */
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
     * The changes since the last call, each as its order, its basis, and the rows that it adds and removes. The basis is
     * {@code first} for an order that the task has not seen, {@code next} for the revision of the order's last change,
     * and {@code rejoin} for any other revision, which makes PostgreSQL join the records again.
     */
    List<String> changes() {
        List<JoinOperator.Update> updates = harness.extractOutputValues();
        List<String> changes = new ArrayList<>();
        for (; updatesRead < updates.size(); updatesRead++) {
            for (OrderChange change : updates.get(updatesRead).changes()) {
                Long last = revisions.put(change.orderId(), change.revision());
                String basis = change.isFirst()
                        ? "first"
                        : Long.valueOf(change.previous()).equals(last) ? "next" : "rejoin";
                changes.add(change.orderId() + " " + basis + ":" + rows(" +", change.added())
                        + rows(" -", change.removed()));
            }
        }
        return changes;
    }

    /** The watermark of each update so far, as {@code WATERMARK from TASK/TASKS}. */
    List<String> announced() {
        return harness.extractOutputValues().stream()
                .map(JoinOperator.Update::watermark)
                .map(mark -> mark.watermark() + " from " + mark.task() + "/" + mark.tasks())
                .toList();
    }

    /** All records so far that were left to the reconciler, each after the name of its join. */
    List<String> late() {
        Queue<StreamRecord<LateOrder>> late = harness.getSideOutput(JoinOperator.LATE);
        return late == null
                ? List.of()
                : late.stream()
                        .map(StreamRecord::getValue)
                        .map(one -> one.join() + ": " + one.record().orderId() + " " + text(one.record()))
                        .toList();
    }

    @Override
    public void close() throws Exception {
        bundler.close();
        harness.close();
    }

    private static String rows(String sign, JoinRow[] rows) {
        return Stream.of(rows)
                .map(row -> sign + row.records().map(JoinTask::text).collect(Collectors.joining("&")))
                .collect(Collectors.joining());
    }

    private static String text(OrderRecord record) {
        return (record.isLeft() ? "order" : record.id()) + "@" + (record.isWithdrawal() ? "withdrawn" : record.ts());
    }
}
