package io.lowwater.dwd.join;

import io.lowwater.postgres.CopyFirst;
import io.lowwater.postgres.CopyRows;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;

/**
 * A table with one row for each key of a join, or for each id of a dimension. The row carries the {@code change_id} for incremental loads.
 * In a join it is also the lock that orders the key's messages between writers. To avoid deadlocks, keys must come sorted.
 *
 * @param relation the view of the join or the dimension
 */
public record KeyTable(String relation) {
    /**
     * What the topic has of a key beside its pairs.
     *
     * @param paddedThrough the unmatched rows that were due before this time are on the topic
     * @param due the earliest time at which another one comes due
     * @param isCrowded whether the key has had more than {@link Limits#PAIRS}, so that its messages are no longer kept up
     */
    record Published(long paddedThrough, long due, boolean isCrowded) {
        static final Published NOTHING = new Published(Join.LEAST_WATERMARK, KeyChange.NOTHING_DUE, false);
    }

    public String name() {
        return relation + "_keys";
    }

    public List<String> creation() {
        return List.of(
                """
                create table %s (revision bigint not null default 0, change_id bigint not null default current_change_id(),
                    changed_at timestamptz not null default now(), padded_through bigint, due bigint, crowded boolean,
                    join_key text collate "C" primary key)""".formatted(name()),
                "create index on " + name() + " (change_id)",
                "create index on " + name() + " (due) where due is not null",
                "create index on " + name() + " (join_key) where crowded");
    }

    /** Gives the keys a new {@code change_id}. */
    public void markChanged(Connection connection, NavigableSet<String> keys) throws SQLException {
        lock(connection, keys, true);
    }

    /** A query for the keys whose messages are no longer kept up. */
    public String crowdedKeysQuery() {
        return "select join_key from " + name() + " where crowded";
    }

    /** Creates the keys that do not exist, at their changes' revisions. Returns the others. */
    Set<String> create(Connection connection, List<KeyChange> changes, CopyFirst copyFirst) throws SQLException {
        CopyRows.Encoder<KeyChange> encoder =
                (change, out) -> (change.due() == KeyChange.NOTHING_DUE ? out.nulls(1) : out.bigint(change.due()))
                        .text(change.key())
                        .bigint(change.revision());
        if (copyFirst.attempt(connection, changes.size(), () -> new CopyRows()
                .copy(connection, name(), "due, join_key, revision", changes, encoder))) {
            return Set.of();
        }
        return notReturned(
                connection,
                changes,
                "insert into %s (join_key, revision, due) select k, next, nullif(d, %s) from %s on conflict do nothing returning join_key");
    }

    /** Locks the keys that are at their changes' previous revisions, and moves them on. Returns the others. */
    Set<String> advance(Connection connection, List<KeyChange> changes) throws SQLException {
        return notReturned(
                connection,
                changes,
                "update %s set revision = next, change_id = default, changed_at = default, due = least(due, nullif(d, %s)) from %s where join_key = k and revision = previous returning join_key");
    }

    /**
     * Locks the keys, and resets their revisions, so that the next change that a join makes from memory is settled instead. Returns the
     * state of each key for which that is not {@link Published#NOTHING}.
     */
    Map<String, Published> lock(Connection connection, Collection<String> keys, boolean marksChange)
            throws SQLException {
        Map<String, Published> states = new HashMap<>();
        Sql.each(
                connection,
                """
                with locked as (insert into %s (join_key) select unnest(?::text[]) on conflict (join_key) do update set revision = 0%s
                                returning join_key, padded_through, due, crowded)
                select * from locked where padded_through is not null or due is not null or crowded""".formatted(name(), marksChange ? ", change_id = default, changed_at = default" : ""),
                row -> states.put(
                        row.getString(1),
                        new Published(
                                Sql.longOr(row, 2, Join.LEAST_WATERMARK),
                                Sql.longOr(row, 3, KeyChange.NOTHING_DUE),
                                row.getBoolean(4))),
                (Object) keys.toArray(String[]::new));
        return states;
    }

    /** Stores the states of keys that are locked. */
    void update(Connection connection, Map<String, Published> states) throws SQLException {
        if (!states.isEmpty()) {
            Sql.update(
                    connection,
                    "update %s set padded_through = nullif(p, %s), due = nullif(d, %s), crowded = nullif(c = 1, false) from unnest(?::text[], ?::bigint[], ?::bigint[], ?::bigint[]) as i (k, p, d, c) where join_key = k"
                            .formatted(name(), Join.LEAST_WATERMARK, KeyChange.NOTHING_DUE),
                    states.keySet().toArray(String[]::new),
                    Sql.longs(states.values(), Published::paddedThrough),
                    Sql.longs(states.values(), Published::due),
                    Sql.longs(states.values(), state -> state.isCrowded ? 1 : 0));
        }
    }

    /** Some of the task's share of the keys with an unmatched row that is due before the watermark. */
    List<String> due(Connection connection, long watermark, int task, int tasks, int limit) throws SQLException {
        return Sql.list(
                connection,
                "select join_key from " + name() + " where due < ? and " + Departures.IS_OF_TASK
                        + " order by due limit ?",
                row -> row.getString(1),
                watermark,
                tasks,
                task,
                limit);
    }

    private Set<String> notReturned(Connection connection, List<KeyChange> changes, String statement)
            throws SQLException {
        Set<String> others = new HashSet<>(2 * changes.size());
        changes.forEach(change -> others.add(change.key()));
        Sql.each(
                connection,
                statement.formatted(
                        name(),
                        KeyChange.NOTHING_DUE,
                        "unnest(?::text[], ?::bigint[], ?::bigint[], ?::bigint[]) as i (k, previous, next, d)"),
                row -> others.remove(row.getString(1)),
                Sql.texts(changes, KeyChange::key),
                Sql.longs(changes, KeyChange::previous),
                Sql.longs(changes, KeyChange::revision),
                Sql.longs(changes, KeyChange::due));
        return others;
    }
}
