package io.lowwater.dwd.rows;

/**
 * The last that is known of one plain record, or of one row of a source table.
 *
 * @param key its identity as text: a source row's primary key, or a plain record's ids and time
 * @param table the source table's whole name, which is part of the identity because shards may repeat each other's keys
 * @param recordKey what tells apart rows with equal ids in a {@code pair_id}: a plain record's time, or for a source row a number from
 *     {@link #FIRST_ROW_KEY} on
 * @param place where its last change stands
 * @param updatedAt when it was last changed in PostgreSQL, in epoch milliseconds, or {@link Times#NONE} until it is written
 */
public record Row(
        String key, String table, State state, long recordKey, Values values, LogPlace place, long updatedAt) {
    /** The {@link #table} of a plain record. */
    public static final String EVENT = "#";

    /** Starts the {@link #table} of a source row whose true table is unknown, as that of a row which release 0.1.0 stored. */
    public static final String UNKNOWN_TABLE = "? ";

    /** The {@link #recordKey} of a row that its ids identify. */
    public static final long ROW_KEY = Long.MAX_VALUE;

    /** The other source rows have a hash of their primary key, from here on. No time is as great. */
    public static final long FIRST_ROW_KEY = 1L << 62;

    /** Whether the views show the row, and if not, why. A later partial update may build on the fields of any row that has them. */
    public enum State {
        LIVE,
        /** It fails the filter, or a truncate or a withdrawal has ended it. */
        WITHHELD,
        /** Its last change is a dead letter. */
        REFUSED,
        /** Only its ids remain, so that a replay of earlier changes does not bring it back. */
        DELETED
    }

    public boolean isLive() {
        return state == State.LIVE;
    }

    public boolean isEvent() {
        return table.equals(EVENT);
    }

    public boolean hasUnknownTable() {
        return table.isEmpty() || table.startsWith(UNKNOWN_TABLE);
    }

    public Row withIdentity(String otherKey, String otherTable) {
        return new Row(otherKey, otherTable, state, recordKey, values, place, updatedAt);
    }
}
