package io.lowwater.orders;

import io.lowwater.compacted.TopicWriter;
import io.lowwater.config.KafkaSettings;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Publishes one join's rows. The job and the reconciler both do, so each sends while it holds the order's lock and
 * flushes before it commits: the last message for a key is then the newest.
 */
final class DwdTopic implements AutoCloseable {
    private final Join join;
    private final TopicWriter writer;
    private final List<DwdKey> unconfirmed = new ArrayList<>();

    DwdTopic(KafkaSettings kafka, Join join) {
        this.join = join;
        writer = new TopicWriter(kafka, join.settings().topic());
    }

    void send(JoinRow row) throws SQLException {
        send(DwdKey.of(row.key()), row);
    }

    void sendTombstone(JoinRow.Key key) throws SQLException {
        send(DwdKey.of(key), null);
    }

    /** The keys that have been sent since {@link #confirm}. */
    List<DwdKey> unconfirmed() {
        return List.copyOf(unconfirmed);
    }

    /** Says that the transaction behind the messages so far has committed. */
    void confirm() {
        unconfirmed.clear();
    }

    /** Sends the row, or for null, a tombstone. */
    void send(DwdKey key, @Nullable JoinRow row) throws SQLException {
        unconfirmed.add(key);
        writer.send(key.json(join).bytes(), row == null ? null : key.value(join, row));
    }

    void flush() throws SQLException {
        writer.flush();
    }

    @Override
    public void close() {
        writer.close();
    }
}
