package io.lowwater.dwd.store;

import io.lowwater.dwd.decode.Change;
import io.lowwater.dwd.decode.Change.Effect;
import io.lowwater.dwd.layout.StreamState;
import io.lowwater.dwd.rows.Row;
import io.lowwater.dwd.rows.StoredRow;
import io.lowwater.postgres.CopyFirst;
import io.lowwater.postgres.DeadLetterStore;
import io.lowwater.postgres.PipelineSecret;
import io.lowwater.progress.SettledOffsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Applies batches of changes to one stream's table, within the caller's transaction. */
final class StreamStore {
    private final RowWriter writer;
    private final ChangeRules rules;
    private final CopyFirst copyFirst = new CopyFirst();

    StreamStore(RowWriter writer, PipelineSecret secret) {
        this.writer = writer;
        rules = new ChangeRules(writer.reader(), secret);
    }

    RowWriter writer() {
        return writer;
    }

    /**
     * Returns what the joins must be given. The caller has the shared lock.
     *
     * @param isBounded whether to throw {@link RowWriter.TooLarge} if the changes' stored rows are too large to be in memory together
     */
    List<StoredRow> apply(
            Connection connection,
            StreamState state,
            List<Change> changes,
            List<Floor> floors,
            long horizon,
            boolean isBounded)
            throws SQLException {
        List<ChangeRules.Target> targets = new ArrayList<>(changes.size());
        List<Row> events = new ArrayList<>();
        Set<String> sourceKeys = new HashSet<>();
        for (Change change : changes) {
            ChangeRules.Target target = rules.locate(change, Objects.requireNonNull(change.row()), state);
            targets.add(target);
            if (target.row().effect() == Effect.EVENT) {
                events.add(rules.event(target));
            } else {
                sourceKeys.addAll(target.forms());
                sourceKeys.addAll(target.formerForms());
            }
        }
        ChangeRules.Context context = new ChangeRules.Context(floors, horizon);
        List<StoredRow> results = new ArrayList<>();
        // Plain records are nearly always new, and then need no look at the table.
        boolean mayAllBeNew =
                sourceKeys.isEmpty() && events.stream().noneMatch(event -> rules.isPruned(event, context));
        if (mayAllBeNew
                && copyFirst.attempt(
                        connection, events.size(), () -> results.addAll(writer.insertNew(connection, state, events)))) {
            return results;
        }
        RowSet rows = writer.take(connection, state, sourceKeys, events, isBounded);
        sourceKeys.removeIf(key -> !rows.withKey(key).isEmpty());
        targets.forEach(target -> rules.apply(target, rows, context));
        // A row that another task had taken at that moment was not found, and a change that needed it must not be
        // refused for that.
        if (!(context.letters().isEmpty() && context.behindHorizon().isEmpty())
                && writer.table().hasAny(connection, sourceKeys)) {
            throw collision(null);
        }
        new DeadLetterStore().write(connection, context.letters());
        new DeadLetterStore().write(connection, SettledOffsets.withoutReplays(connection, context.behindHorizon()));
        try {
            return writer.save(connection, state, rows);
        } catch (SQLException e) {
            throw CopyFirst.UNIQUE_VIOLATION.equals(e.getSQLState()) ? collision(e) : e;
        }
    }

    private static SQLException collision(@Nullable SQLException cause) {
        return new SQLTransientException("another task has stored the same row", "40001", cause);
    }
}
