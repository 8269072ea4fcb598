package io.lowwater.dwd;

import io.lowwater.config.Settings;
import io.lowwater.dwd.join.Entry;
import io.lowwater.dwd.join.Join;
import io.lowwater.dwd.join.JoinWriter;
import io.lowwater.dwd.join.JoinWriters;
import io.lowwater.dwd.join.LateRecord;
import io.lowwater.dwd.upgrade.UnstoredRecords;
import io.lowwater.postgres.PinnedSettings;
import io.lowwater.postgres.PipelineSecret;
import io.lowwater.postgres.Store;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The reconciler's part of the DWD layer: it settles the join key of each late record against the tables. */
public final class LateRecordStore implements Store<LateRecord> {
    private static final long serialVersionUID = 1;

    private final Settings settings;
    private final PipelineSecret secret;
    private transient @Nullable JoinWriters writers;

    public LateRecordStore(Settings settings, PipelineSecret secret) {
        this.settings = settings;
        this.secret = secret;
    }

    @Override
    public int weight(LateRecord late) {
        return 1 + (late.unstored() == null ? 0 : late.unstored().length() / 512);
    }

    @Override
    public void write(Connection connection, List<LateRecord> batch) throws SQLException {
        writers = writers == null ? new JoinWriters(settings) : writers;
        List<String> unstored = batch.stream()
                .map(LateRecord::unstored)
                .filter(Objects::nonNull)
                .toList();
        if (!unstored.isEmpty()) {
            new UnstoredRecords(settings, secret).store(connection, unstored);
            writers.settleDeparted(connection);
        }
        for (Join join : Join.all(settings.dwd())) {
            List<Entry> named = batch.stream()
                    .filter(late -> late.join().equals(join.name()))
                    .map(LateRecord::entry)
                    .toList();
            if (!named.isEmpty()) {
                writers.of(join).settle(connection, named, JoinWriter.Purpose.CHANGE);
            }
        }
    }

    @Override
    public Map<String, String> pinned() {
        return PinnedSettings.layout(settings);
    }

    @Override
    public void close() {
        if (writers != null) {
            writers.close();
        }
    }
}
