package io.lowwater.dwd.join;

import io.lowwater.config.Settings;
import io.lowwater.postgres.PinnedSettings;
import io.lowwater.postgres.Store;
import io.lowwater.progress.TaskWatermark;
import io.lowwater.progress.Watermarks;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Publishes what one {@link JoinOperator} emits. */
final class JoinStore implements Store<JoinOperator.Update> {
    private static final long serialVersionUID = 1;
    private static final int BYTES_PER_WEIGHT = 512;

    private final Settings settings;
    private final Join join;
    private transient @Nullable JoinWriter writer;

    JoinStore(Settings settings, Join join) {
        this.settings = settings;
        this.join = join;
    }

    @Override
    public int weight(JoinOperator.Update update) {
        long bytes = (long) IntervalJoin.ENTRY_BYTES * update.unsettled().length;
        for (KeyChange change : update.changes()) {
            bytes += (long) Long.BYTES * change.pairs().length;
            for (Entry entry : change.added()) {
                bytes += IntervalJoin.ENTRY_BYTES + entry.members().length;
            }
        }
        return (int) (1 + bytes / BYTES_PER_WEIGHT);
    }

    @Override
    public void write(Connection connection, List<JoinOperator.Update> batch) throws SQLException {
        if (writer == null) {
            writer = new JoinWriter(settings, join);
        }
        List<Entry> unsettled = new ArrayList<>();
        Map<String, KeyChange> byKey = new HashMap<>();
        for (JoinOperator.Update update : batch) {
            Collections.addAll(unsettled, update.unsettled());
            for (KeyChange change : update.changes()) {
                KeyChange earlier = byKey.putIfAbsent(change.key(), change);
                if (earlier != null && earlier.revision() == change.previous()) {
                    byKey.put(change.key(), earlier.followedBy(change));
                } else if (earlier != null) {
                    // The join has forgotten the key in between.
                    Collections.addAll(unsettled, change.added());
                }
            }
        }
        unsettled.addAll(writer.publish(connection, byKey.values()));
        writer.settle(connection, unsettled, JoinWriter.Purpose.CHANGE);
        TaskWatermark task = batch.get(batch.size() - 1).watermark();
        Watermarks.advance(connection, join.name(), task);
        writer.settleDeparted(connection, task.task(), task.tasks());
        writer.settleDue(connection, task.task(), task.tasks());
    }

    @Override
    public Map<String, String> pinned() {
        return PinnedSettings.layout(settings);
    }

    @Override
    public void close() {
        if (writer != null) {
            writer.close();
        }
    }
}
