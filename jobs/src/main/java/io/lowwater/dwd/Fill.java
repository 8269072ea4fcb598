package io.lowwater.dwd;

import io.lowwater.config.Settings;
import io.lowwater.dwd.join.Entry;
import io.lowwater.dwd.join.Join;
import io.lowwater.dwd.join.JoinWriter;
import io.lowwater.dwd.join.JoinWriters;
import io.lowwater.dwd.layout.DwdLayout;
import io.lowwater.dwd.layout.JoinLayouts;
import io.lowwater.dwd.layout.StreamLayouts;
import io.lowwater.dwd.layout.StreamState;
import io.lowwater.dwd.rows.RowTable;
import io.lowwater.dwd.store.Refill;
import io.lowwater.dwd.store.RowWriter;
import io.lowwater.flink.Chore;
import io.lowwater.postgres.PinnedSettings;
import io.lowwater.postgres.PipelineSecret;
import io.lowwater.postgres.Sql;
import io.lowwater.postgres.WriteSession;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Brings the layer into line with the stored rows, after settings have changed or the late topic has lost records. It first reads the streams'
 * rows again, and then publishes the joins' topics again, a page at a time while the jobs go on. The orders job runs it as a chore.
 */
public final class Fill implements Chore {
    private static final long serialVersionUID = 1;
    private static final int KEYS_AT_ONCE = 2000;

    private final Settings settings;
    private final PipelineSecret secret;
    private transient @Nullable JoinWriters writers;

    public Fill(Settings settings, PipelineSecret secret) {
        this.settings = settings;
        this.secret = secret;
    }

    @Override
    public Duration run(WriteSession session) throws SQLException, InterruptedException {
        return session.commit(PinnedSettings.layout(settings), this::nextPage)
                ? Duration.ZERO
                : settings.checkpointInterval();
    }

    /** Does one page of whatever remains for these settings, and returns whether there was one. The caller commits. */
    public boolean nextPage(Connection connection) throws SQLException {
        if (!DwdLayout.isFilling(connection)) {
            close();
            return false;
        }
        for (StreamLayouts stream : StreamLayouts.all(settings)) {
            StreamState state = stream.read(connection);
            if (state.fillCursor() != null) {
                boolean isOwn = state.definition().equals(stream.definition());
                if (isOwn) {
                    new Refill(settings, new RowWriter(settings, stream.layout().stream()), secret)
                            .nextPage(connection);
                }
                return isOwn;
            }
        }
        for (JoinLayouts join : JoinLayouts.all(settings.dwd())) {
            Optional<JoinLayouts.Cursor> cursor = join.cursor(connection);
            if (cursor.isPresent()) {
                republish(connection, join, cursor.get());
                return true;
            }
        }
        return false;
    }

    @Override
    public void close() {
        if (writers != null) {
            writers.close();
            writers = null;
        }
    }

    private void republish(Connection connection, JoinLayouts layouts, JoinLayouts.Cursor cursor) throws SQLException {
        Join join = layouts.join();
        String nextKeys = join.sides().stream()
                .map(side -> "(select distinct %1$s from %2$s where %1$s > ? and %3$s order by 1 limit %4$s)"
                        .formatted(side.keyColumn().quoted(), side.layout().table(), RowTable.IS_LIVE, KEYS_AT_ONCE))
                .collect(Collectors.joining(" union ", "", " order by 1 limit " + KEYS_AT_ONCE));
        List<String> keys = Sql.list(connection, nextKeys, row -> row.getString(1), cursor.after(), cursor.after());
        writers = writers == null ? new JoinWriters(settings) : writers;
        // A crowded key's topic may hold rows that are long gone, which only a repair that has read the topic can
        // withdraw. So it stays crowded.
        List<String> crowded = Sql.list(connection, join.keys().crowdedKeysQuery(), row -> row.getString(1));
        writers.of(join)
                .settle(
                        connection,
                        keys.stream()
                                .filter(crowded::contains)
                                .map(Entry::namingAll)
                                .toList(),
                        JoinWriter.Purpose.CHANGE);
        writers.of(join)
                .settle(
                        connection,
                        keys.stream()
                                .filter(key -> !crowded.contains(key))
                                .map(Entry::namingAll)
                                .toList(),
                        cursor.marksChanges() ? JoinWriter.Purpose.REPAIR : JoinWriter.Purpose.REPUBLISH);
        if (keys.size() < KEYS_AT_ONCE) {
            writers.of(join).settleDeparted(connection, 0, 1);
        }
        layouts.advance(connection, cursor, keys.size() < KEYS_AT_ONCE ? null : keys.get(keys.size() - 1), keys.size());
    }
}
