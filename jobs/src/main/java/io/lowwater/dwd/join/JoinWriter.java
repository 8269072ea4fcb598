package io.lowwater.dwd.join;

import io.lowwater.compacted.TopicWriter;
import io.lowwater.config.Settings;
import io.lowwater.core.Limits;
import io.lowwater.postgres.Catalog;
import io.lowwater.postgres.CopyFirst;
import io.lowwater.progress.Watermarks;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Writes one join's DWD topic. The orders job, the reconciler and some commands all do, so each sends while it holds the key's lock, and
 * waits for Kafka before it commits. The last message for a pair is then the newest. Every method commits.
 */
public final class JoinWriter implements AutoCloseable {
    /** Bounds how long keys stay locked. */
    private static final int KEYS_AT_ONCE = 5000;

    /** The rows of several keys are loaded together only up to this number on each side. */
    private static final int ROWS_AT_ONCE = 20_000;

    private final Join join;
    private final KeyTable keys;
    private final Departures departures;
    private final SideRows leftRows;
    private final SideRows rightRows;
    private final TopicWriter topic;
    private final CopyFirst copyFirst = new CopyFirst();

    /** Names the rows of the messages that have been sent since the last commit. */
    private final List<Supplier<Stream<Entry>>> unconfirmed = new ArrayList<>();

    /** Why keys are settled. */
    public enum Purpose {
        /** Rows have changed. */
        CHANGE(true, false),
        /** Unmatched rows have come due, or a failed transaction may have sent messages. Neither matters to an incremental load. */
        MESSAGES_ONLY(false, false),
        /** The topic may be wrong in any way, though the views have not changed. */
        REPUBLISH(false, true),
        /** The topic may be wrong in any way, and the views may have changed too. */
        REPAIR(true, true);

        final boolean marksChange;
        final boolean distrustsTopic;

        Purpose(boolean marksChange, boolean distrustsTopic) {
            this.marksChange = marksChange;
            this.distrustsTopic = distrustsTopic;
        }
    }

    public JoinWriter(Settings settings, Join join) {
        this.join = join;
        keys = join.keys();
        departures = new Departures(join.name());
        leftRows = new SideRows(join.left());
        rightRows = new SideRows(join.right());
        topic = new TopicWriter(settings.kafka(), join.settings().topic());
    }

    /** Publishes the pairs of each change whose key is at the revision that the change builds on. Returns the other changes' rows, which must be settled. */
    List<Entry> publish(Connection connection, Collection<KeyChange> changes) throws SQLException {
        correctFailedAttempt(connection);
        List<Entry> unsettled = new ArrayList<>();
        // New keys and known keys are each locked in order. One transaction over both could deadlock.
        for (boolean first : List.of(true, false)) {
            List<KeyChange> some = changes.stream()
                    .filter(change -> change.isFirst() == first)
                    .sorted(Comparator.comparing(KeyChange::key))
                    .toList();
            if (some.isEmpty()) {
                continue;
            }
            Catalog.holdHorizons(connection);
            Set<String> stale = first ? keys.create(connection, some, copyFirst) : keys.advance(connection, some);
            unconfirmed.add(() -> some.stream().flatMap(change -> Stream.of(change.pairs())));
            for (KeyChange change : some) {
                if (stale.contains(change.key())) {
                    Collections.addAll(unsettled, change.added());
                    continue;
                }
                Entry[] pairs = change.pairs();
                for (int i = 0; i < pairs.length; i += 2) {
                    send(change.key(), Join.pairId(pairs[i].token(), pairs[i + 1].token()), pairs[i], pairs[i + 1]);
                }
            }
            commit(connection);
        }
        return unsettled;
    }

    /** Brings the messages of the named rows into line with the tables, and so those of all that have departed from the same keys. */
    public void settle(Connection connection, Collection<Entry> named, Purpose purpose) throws SQLException {
        correctFailedAttempt(connection);
        settleInPages(connection, named, purpose);
    }

    /** Settles one task's share of the keys that rows have departed from. */
    public void settleDeparted(Connection connection, int task, int tasks) throws SQLException {
        for (List<String> some = departures.someKeys(connection, task, tasks, KEYS_AT_ONCE);
                !some.isEmpty();
                some = departures.someKeys(connection, task, tasks, KEYS_AT_ONCE)) {
            settle(connection, namingNoRow(some), Purpose.CHANGE);
        }
    }

    /** Publishes one task's share of the unmatched rows whose interval has passed. */
    void settleDue(Connection connection, int task, int tasks) throws SQLException {
        for (boolean more = join.pads(true) || join.pads(false); more; ) {
            List<String> some = keys.due(connection, watermark(connection), task, tasks, KEYS_AT_ONCE);
            settle(connection, namingNoRow(some), Purpose.MESSAGES_ONLY);
            more = some.size() == KEYS_AT_ONCE;
        }
    }

    @Override
    public void close() {
        topic.close();
    }

    /**
     * Corrects what a transaction published that did not commit. Its locks may have been freed while its messages still waited for Kafka,
     * so they may have landed after another writer's newer ones.
     */
    private void correctFailedAttempt(Connection connection) throws SQLException {
        if (!unconfirmed.isEmpty()) {
            List<Entry> named = unconfirmed.stream()
                    .flatMap(Supplier::get)
                    .map(row -> Entry.naming(row.isLeft(), row.key(), row.token()))
                    .distinct()
                    .toList();
            try {
                settleInPages(connection, named, Purpose.MESSAGES_ONLY);
                unconfirmed.clear();
            } catch (SQLException e) {
                unconfirmed.add(named::stream);
                throw e;
            }
        }
    }

    private void settleInPages(Connection connection, Collection<Entry> named, Purpose purpose) throws SQLException {
        Map<String, List<Entry>> byKey = new HashMap<>();
        named.forEach(entry ->
                byKey.computeIfAbsent(entry.key(), key -> new ArrayList<>(2)).add(entry));
        List<String> sorted = byKey.keySet().stream().sorted().toList();
        for (int from = 0; from < sorted.size(); from += KEYS_AT_ONCE) {
            List<String> page = sorted.subList(from, Math.min(sorted.size(), from + KEYS_AT_ONCE));
            Catalog.holdHorizons(connection);
            Map<String, KeyTable.Published> states = keys.lock(connection, page, purpose.marksChange);
            Map<Boolean, List<String>> isSkipped = page.stream()
                    .collect(Collectors.partitioningBy(key -> !purpose.distrustsTopic
                            && states.getOrDefault(key, KeyTable.Published.NOTHING)
                                    .isCrowded()));
            departures.discard(connection, isSkipped.getOrDefault(true, List.of()));
            settleLocked(connection, isSkipped.getOrDefault(false, List.of()), byKey, states, purpose);
            commit(connection);
        }
    }

    private void settleLocked(
            Connection connection,
            List<String> page,
            Map<String, List<Entry>> named,
            Map<String, KeyTable.Published> states,
            Purpose purpose)
            throws SQLException {
        // The departures are taken before the rows are read, so that the rows are at least as new.
        List<Entry> departed = new ArrayList<>(departures.take(connection, page));
        int limit = page.size() == 1 ? Limits.PAIRS + 1 : ROWS_AT_ONCE;
        List<SideRows.Loaded> left = leftRows.load(connection, page, limit);
        List<SideRows.Loaded> right = left.size() == ROWS_AT_ONCE && page.size() > 1
                ? new ArrayList<>()
                : rightRows.load(connection, page, limit);
        if (!departed.isEmpty() && !purpose.marksChange) {
            keys.markChanged(
                    connection, departed.stream().map(Entry::key).collect(Collectors.toCollection(TreeSet::new)));
        }
        // A row that has departed since then may have been paired with one of those.
        departed.addAll(departures.read(connection, page));
        departed.forEach(entry -> Objects.requireNonNull(named.get(entry.key())).add(entry));
        if (page.size() > 1 && Math.max(left.size(), right.size()) == ROWS_AT_ONCE) {
            // The halves need the memory.
            left.clear();
            right.clear();
            settleLocked(connection, page.subList(0, page.size() / 2), named, states, purpose);
            settleLocked(connection, page.subList(page.size() / 2, page.size()), named, states, purpose);
            return;
        }
        Map<String, KeyRows> byKey = new LinkedHashMap<>(2 * page.size());
        for (String key : page) {
            KeyRows rows = new KeyRows(join, key);
            Objects.requireNonNull(named.get(key)).forEach(rows::touch);
            byKey.put(key, rows);
        }
        Stream.concat(left.stream(), right.stream())
                .forEach(row ->
                        Objects.requireNonNull(byKey.get(row.entry().key())).add(row));
        send(connection, byKey, states, purpose);
    }

    private void send(
            Connection connection, Map<String, KeyRows> byKey, Map<String, KeyTable.Published> states, Purpose purpose)
            throws SQLException {
        long watermark = watermark(connection);
        Map<String, KeyTable.Published> changed = new HashMap<>();
        unconfirmed.add(
                () -> byKey.values().stream().filter(rows -> !rows.isCrowded()).flatMap(KeyRows::named));
        for (Map.Entry<String, KeyRows> one : byKey.entrySet()) {
            String key = one.getKey();
            KeyTable.Published before = states.getOrDefault(key, KeyTable.Published.NOTHING);
            KeyTable.Published after = one.getValue().isCrowded()
                    ? new KeyTable.Published(before.paddedThrough(), KeyChange.NOTHING_DUE, true)
                    : one.getValue().publish(before, watermark, purpose.distrustsTopic, (pairId, left, right) -> {
                        Entry leftRow = left == null
                                ? null
                                : leftRows.whole(connection, left).orElse(null);
                        Entry rightRow = right == null
                                ? null
                                : rightRows.whole(connection, right).orElse(null);
                        boolean isWhole = (left == null) == (leftRow == null) && (right == null) == (rightRow == null);
                        send(key, pairId, isWhole ? leftRow : null, isWhole ? rightRow : null);
                    });
            if (!after.equals(before)) {
                changed.put(key, after);
            }
        }
        keys.update(connection, changed);
    }

    /** Sends the message of the rows or, if both are null, a tombstone. */
    private void send(String key, String pairId, @Nullable Entry left, @Nullable Entry right) throws SQLException {
        topic.send(
                join.messageKey(key, pairId),
                left == null && right == null ? null : join.message(key, pairId, left, right));
    }

    private long watermark(Connection connection) throws SQLException {
        return Math.max(Join.LEAST_WATERMARK, Watermarks.of(connection, join.name()));
    }

    private static List<Entry> namingNoRow(List<String> keys) {
        return keys.stream().map(key -> Entry.naming(true, key, Entry.NO_ROW)).toList();
    }

    private void commit(Connection connection) throws SQLException {
        topic.flush();
        connection.commit();
        unconfirmed.clear();
    }
}
