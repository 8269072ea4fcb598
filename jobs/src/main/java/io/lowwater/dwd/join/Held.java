package io.lowwater.dwd.join;

/** A row that a join holds, in the newest version that it has been given. */
final class Held {
    final HeldKey key;

    /** Once the watermark has passed this time, no row that is on time can pair with it. */
    final long expiry;

    Entry entry;
    boolean isMatched;

    /** The next row that expires in the same millisecond, in the circular list that {@link ExpiryQueue} keeps. */
    Held next = this;

    private final long partition;
    private long offset;

    Held(HeldKey key, Arriving row, long expiry) {
        this.key = key;
        this.expiry = expiry;
        entry = row.entry();
        partition = row.position().partitionId();
        offset = row.position().offset();
    }

    /** Whether the other is a later version of this row. Only a partition's offsets tell, since versions from two partitions may arrive in either order. */
    boolean isFollowedBy(Arriving other) {
        return entry.token().equals(other.entry().token())
                && partition == other.position().partitionId()
                && offset < other.position().offset();
    }

    void replace(Arriving later) {
        entry = later.entry();
        offset = later.position().offset();
    }
}
