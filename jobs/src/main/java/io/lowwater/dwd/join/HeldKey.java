package io.lowwater.dwd.join;

import io.lowwater.core.Limits;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/** The entries that a join holds for one join key, and what it has yet to hand on of them. */
final class HeldKey {
    final String key;
    final List<Held> left = new ArrayList<>(1);
    final List<Held> right = new ArrayList<>(4);

    /** The rows that have come or changed since the last {@link #takeChange}. */
    final List<Held> added = new ArrayList<>(4);

    /** The pairs that those have made, each as its left entry and then its right one. */
    final List<Entry> pairs = new ArrayList<>(6);

    /** False once a row has been settled, or has been dropped for lack of memory. Memory then no longer tells all pairs of a row. */
    boolean isComplete = true;

    /** Whether the key is on the list for the next flush. */
    boolean isQueued;

    private int leftCount;
    private int rightCount;
    private long revision = KeyChange.UNKNOWN;

    HeldKey(String key) {
        this.key = key;
    }

    List<Held> side(boolean isLeft) {
        return isLeft ? left : right;
    }

    /** Counts one more row, and returns whether all that have been held stay within {@link Limits#PAIRS}. */
    boolean countsWithinLimit(boolean isLeft) {
        leftCount += isLeft ? 1 : 0;
        rightCount += isLeft ? 0 : 1;
        return Limits.holdsPairs(leftCount, rightCount);
    }

    /** The revision is random, so that a replay or a second copy of the job never builds on this one's. */
    KeyChange takeChange(Join join) {
        Entry[] entries = new Entry[added.size()];
        long due = KeyChange.NOTHING_DUE;
        for (int i = 0; i < entries.length; i++) {
            Held held = added.get(i);
            entries[i] = held.entry;
            due = !held.isMatched && join.pads(held.entry.isLeft()) ? Math.min(due, join.due(held.entry)) : due;
        }
        long previous = revision;
        revision = ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE);
        KeyChange change = new KeyChange(key, previous, revision, entries, pairs.toArray(new Entry[0]), due);
        added.clear();
        pairs.clear();
        isQueued = false;
        return change;
    }
}
