package io.lowwater.dwd.join;

import io.lowwater.config.JoinSettings;
import io.lowwater.core.Times;
import io.lowwater.dwd.rows.StoredRow.Arrival;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;

/**
 * Pairs the rows of two streams that have the same join key, many to many, in either order of arrival.
 *
 * <p>What it holds is only a cache, since every row is in PostgreSQL before it gets here. So it needs no saved state.
 */
public final class IntervalJoin {
    /** About the memory that an entry takes beside its columns, with its share of its key. */
    static final int ENTRY_BYTES = 300;

    /** An update of a key with more rows is settled, which publishes the key once for any number of updates. */
    private static final int MOST_ROWS_FOR_UPDATE = 100;

    /** Why memory cannot tell what a row does to the topic. Only {@code trace} reports it. */
    public enum Cause {
        /** It is a repeat, or an update that {@link IntervalJoin#update} cannot apply. */
        CHANGED,
        ENDED,
        /** Another row of its key has been settled, or has been dropped for lack of memory. */
        INCOMPLETE_KEY,
        TOO_MANY_PAIRS
    }

    /** Where the join's results go. */
    public interface Output {
        void change(KeyChange change);

        /** Takes a new row that is behind the watermark, and so is left to the reconciler. */
        void late(Arriving row);

        /** Takes a row whose key must be settled from PostgreSQL. */
        void settle(Entry entry, Cause cause);

        /** Called once the watermark has passed every partner that the row could have. Only {@code trace} reports that. */
        default void expired(Entry entry, boolean matched) {}
    }

    private final Join join;
    private final Output output;
    private final Map<String, HeldKey> keys = new HashMap<>();
    private final ExpiryQueue byExpiry = new ExpiryQueue();

    /** Whether a side is change data. Expired rows then stay for as long as there is room, since an update publishes their pairs again. */
    private final boolean expectsUpdates;

    private final Queue<Held> expired = new ArrayDeque<>();

    /** The keys that the next {@link #flush} hands on. */
    private final List<HeldKey> queued = new ArrayList<>();

    /** The keys that have gained rows since the last {@link #flushAll}. One without a pair waits, as its partners are usually near. */
    private final List<HeldKey> waiting = new ArrayList<>();

    private final int maxHeld;
    private long maxBytes = Long.MAX_VALUE;
    private long bytes;
    private long watermark = Times.NONE;

    public IntervalJoin(Join join, int maxHeld, Output output) {
        this.join = join;
        this.maxHeld = maxHeld;
        this.output = output;
        expectsUpdates = join.sides().stream().anyMatch(side -> side.stream().isChangeData());
    }

    public long watermark() {
        return watermark;
    }

    /** Sets the most memory that the held rows may take. */
    void limitBytes(long most) {
        maxBytes = most;
    }

    /** The number of rows held. */
    public int held() {
        return byExpiry.size() + expired.size();
    }

    /** The number of keys that wait for {@link #flush}. */
    int unflushed() {
        return queued.size();
    }

    public void add(Arriving row) {
        if (row.arrival() == Arrival.NEW) {
            addNew(row);
        } else if (row.arrival() == Arrival.ENDED || !update(row)) {
            markIncomplete(row.entry().key());
            output.settle(row.entry(), row.arrival() == Arrival.ENDED ? Cause.ENDED : Cause.CHANGED);
        }
        while (held() > maxHeld || bytes > maxBytes) {
            Held oldest = expired.isEmpty() ? byExpiry.remove() : expired.remove();
            oldest.key.isComplete = false;
            release(oldest);
        }
    }

    public void advance(long newWatermark) {
        watermark = Math.max(watermark, newWatermark);
        while (byExpiry.hasBefore(watermark)) {
            Held held = byExpiry.remove();
            output.expired(held.entry, held.isMatched);
            if (expectsUpdates) {
                queue(held.key);
                expired.add(held);
            } else {
                release(held);
            }
        }
    }

    /** Hands on the pairs made so far. */
    public void flush() {
        queued.forEach(key -> output.change(key.takeChange(join)));
        queued.clear();
        if (waiting.size() > 2 * held()) {
            waiting.removeIf(key -> key.added.isEmpty());
        }
    }

    /** Like {@link #flush}, but also hands on the keys whose new rows have no partner yet. A later run must know that those keys have rows. */
    void flushAll() {
        waiting.forEach(this::queue);
        waiting.clear();
        flush();
    }

    private void addNew(Arriving row) {
        Entry entry = row.entry();
        boolean hasTime = entry.time() != Times.NONE;
        if (hasTime && entry.time() < watermark) {
            output.late(row);
            return;
        }
        HeldKey key = keys.computeIfAbsent(entry.key(), HeldKey::new);
        if (!key.isComplete || !key.countsWithinLimit(entry.isLeft())) {
            output.settle(entry, key.isComplete ? Cause.TOO_MANY_PAIRS : Cause.INCOMPLETE_KEY);
            return;
        }
        // A row without a time can pair for ever, so its arrival decides when it is dropped for lack of memory.
        Held held = new Held(
                key,
                row,
                hasTime ? Math.max(join.latestPartner(entry), entry.time()) : row.timestamp() + JoinSettings.UNBOUNDED);
        key.side(entry.isLeft()).add(held);
        byExpiry.add(held);
        bytes += ENTRY_BYTES + entry.members().length;
        pair(held);
    }

    /** Replaces the held version of a row, and makes its pairs again. Returns false unless all its partners are held, and stay its partners. */
    private boolean update(Arriving row) {
        Entry entry = row.entry();
        HeldKey key = expectsUpdates ? keys.get(entry.key()) : null;
        if (key == null || !key.isComplete || key.left.size() + key.right.size() > MOST_ROWS_FOR_UPDATE) {
            return false;
        }
        for (Held held : key.side(entry.isLeft())) {
            if (held.isFollowedBy(row)
                    && (held.entry.time() == entry.time() || !join.settings().hasBound())) {
                bytes += entry.members().length - held.entry.members().length;
                held.replace(row);
                pair(held);
                return true;
            }
        }
        return false;
    }

    private void pair(Held held) {
        HeldKey key = held.key;
        Entry entry = held.entry;
        if (key.added.isEmpty()) {
            waiting.add(key);
        }
        key.added.add(held);
        for (Held other : key.side(!entry.isLeft())) {
            if (join.pairs(entry, other.entry)) {
                held.isMatched = true;
                other.isMatched = true;
                key.pairs.add(entry.isLeft() ? entry : other.entry);
                key.pairs.add(entry.isLeft() ? other.entry : entry);
                queue(key);
            }
        }
    }

    private void markIncomplete(String joinKey) {
        HeldKey key = keys.get(joinKey);
        if (key != null) {
            key.isComplete = false;
        }
    }

    private void release(Held held) {
        HeldKey key = held.key;
        bytes -= ENTRY_BYTES + held.entry.members().length;
        queue(key);
        key.side(held.entry.isLeft()).remove(held);
        if (key.left.isEmpty() && key.right.isEmpty()) {
            keys.remove(key.key);
        }
    }

    private void queue(HeldKey key) {
        if (!key.isQueued && !key.added.isEmpty()) {
            key.isQueued = true;
            queued.add(key);
        }
    }
}
