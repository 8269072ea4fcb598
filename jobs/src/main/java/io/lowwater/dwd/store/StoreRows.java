package io.lowwater.dwd.store;

import io.lowwater.core.Times;
import io.lowwater.dwd.decode.Change;
import io.lowwater.dwd.rows.StoredRow;
import io.lowwater.flink.ChainedOperator;
import io.lowwater.flink.TaskDatabase;
import io.lowwater.postgres.Catalog;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.PinnedSettings;
import io.lowwater.postgres.PipelineSecret;
import io.lowwater.postgres.WriteSession;
import io.lowwater.progress.JobStart;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.jspecify.annotations.Nullable;

/**
 * Stores one topic's changes in the order of their partitions, and then hands the stored rows on to the joins. It waits for each commit,
 * and holds the watermark back until the rows before it have gone on, so it saves no state.
 */
public final class StoreRows extends ChainedOperator<List<Change>, List<StoredRow>> {
    private static final long serialVersionUID = 1;
    private static final int BATCH_BYTES = 4 << 20;
    private static final long LINGER_MILLIS = 50;

    /** Messages that were sent longer ago than this are a backlog. A batch of those waits for this long to fill, since each transaction has its cost. */
    private static final long BACKLOG_MILLIS = 1000;

    private final TaskDatabase database;
    private final PipelineSecret secret;
    private final String topic;

    private transient @Nullable WriteSession session;
    private transient RowStore store;
    private transient List<Change> batch;
    private transient long bytes;
    private transient long lastFlush;
    private transient long heldWatermark;

    public StoreRows(JobStart start, String topic) {
        super(Types.LIST(TypeInformation.of(StoredRow.class)));
        this.topic = topic;
        database = TaskDatabase.of(start);
        secret = start.secret();
    }

    /** A change must not be merged into rows from which PostgreSQL has lost earlier changes, so every transaction checks the incarnation. */
    @Override
    public void open() throws Exception {
        super.open();
        batch = new ArrayList<>();
        heldWatermark = Times.NONE;
        WriteSession ofSlot = database.ofSlot(taskIndex(), getMetricGroup());
        session = ofSlot;
        String incarnation = database.ask(Catalog::incarnation);
        Map<String, String> pinned = PinnedSettings.layout(database.settings());
        store = new RowStore(database.settings(), topic, secret, new RowStore.Transactions() {
            @Override
            public <T> T commit(Database.Work<T> work) throws SQLException, InterruptedException {
                return ofSlot.commit(pinned, connection -> {
                    Catalog.requireIncarnation(connection, incarnation, topic);
                    return work.on(connection);
                });
            }
        });
        every(LINGER_MILLIS, this::flushUnlessInBacklog);
    }

    @Override
    protected void process(List<Change> changes) {
        for (Change change : changes) {
            batch.add(change);
            bytes += change.bytes();
        }
        if (bytes >= BATCH_BYTES) {
            flush();
        }
    }

    @Override
    protected boolean onWatermark(long watermark) {
        heldWatermark = batch.isEmpty() ? Times.NONE : watermark;
        return batch.isEmpty();
    }

    @Override
    protected void flush() {
        if (batch.isEmpty()) {
            return;
        }
        try {
            emit(store.apply(batch));
        } catch (SQLException | PinnedSettings.Conflict e) {
            throw database.failure(e);
        } catch (InterruptedException cancelled) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException("the task was cancelled while it waited for PostgreSQL", cancelled);
        }
        batch.clear();
        lastFlush = now();
        bytes = 0;
        if (heldWatermark != Times.NONE) {
            emitWatermark(heldWatermark);
            heldWatermark = Times.NONE;
        }
    }

    @Override
    protected void onIdle() {
        flush();
    }

    @Override
    public void close() throws Exception {
        if (session != null) {
            session.close();
        }
        super.close();
    }

    private void flushUnlessInBacklog() {
        long recently = now() - BACKLOG_MILLIS;
        if (!batch.isEmpty() && (lastFlush < recently || batch.get(0).place().timestamp() > recently)) {
            flush();
        }
    }
}
