package io.lowwater.dwd.join;

import java.util.Arrays;

/**
 * What a join has made of one key's new and updated rows. It may be published as it is only if the join knew all rows of the key, which holds if
 * nobody else has written to the key since the join's last change. The revisions prove that.
 *
 * @param previous the revision that the change builds on, or {@link #UNKNOWN} for a key that the join has not seen
 * @param pairs their pairs in the order in which they were made, each as its left entry and then its right one
 * @param due the earliest time at which one of the added rows is due on the topic as an unmatched row
 */
public record KeyChange(String key, long previous, long revision, Entry[] added, Entry[] pairs, long due) {
    /** Also the revision of a key that has been settled. */
    static final long UNKNOWN = 0;

    static final long NOTHING_DUE = Long.MAX_VALUE;

    boolean isFirst() {
        return previous == UNKNOWN;
    }

    /** This change and the one that builds on it, as one. */
    KeyChange followedBy(KeyChange next) {
        return new KeyChange(
                key,
                previous,
                next.revision,
                concat(added, next.added),
                concat(pairs, next.pairs),
                Math.min(due, next.due));
    }

    private static Entry[] concat(Entry[] first, Entry[] second) {
        Entry[] both = Arrays.copyOf(first, first.length + second.length);
        System.arraycopy(second, 0, both, first.length, second.length);
        return both;
    }
}
