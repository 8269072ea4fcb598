package io.lowwater.orders.changedata;

import io.lowwater.config.StreamId;
import io.lowwater.config.TableName;
import org.jspecify.annotations.Nullable;

/**
 * What one record of change data says, before anything stored is looked at. The types are public because Flink serializes them.
 *
 * @param stream null unless a stream reads the table
 * @param time the row's event time, or {@link Times#NONE}
 * @param row null for a truncate, and for a record that changes no row
 */
public record SourceChange(
        Outcome outcome,
        TableName table,
        @Nullable StreamId stream,
        LogPlace place,
        long time,
        @Nullable RowChange row) {

    /** How the record is counted. Each but the first two is a cause for skipping it. */
    public enum Outcome {
        READ,
        REFUSED,
        FILTER,
        OTHER_TABLE,
        /** DDL, a heartbeat or a transaction's boundary. */
        NOTICE,
        /** A tombstone or an empty array. */
        TOMBSTONE
    }

    /** What a change needs of the stored row. */
    public enum Effect {
        /** It is a new row, or a snapshot's. */
        INSERT,
        /** It replaces every column, and needs nothing. */
        REPLACE,
        /** It keeps the stored columns that it lacks, but is a record without them too. */
        MERGE,
        /** It is no record without the stored columns. */
        COMPLETE,
        /** It replaces the row with these ids. If there is none, the row may have had other ids, which nothing tells. */
        REPLACE_KNOWN,
        DELETE
    }

    /**
     * A change of one row.
     *
     * @param keyColumns the columns of the primary key, in order
     * @param hashesKey whether its keys are stored as their hashes
     * @param oldKey the row's key before the change, if that was another
     * @param undecodedKey the key as release 0.1.0 would have read it, if that is another
     * @param recordKey the {@link OrderRecord#key} of the row's records
     * @param identity null if the message lacks valid ids
     * @param image a {@link RowImage}; null for a delete, and if the columns cannot be decoded
     * @param payload the message, kept if the change may yet be refused for lack of a stored row
     */
    public record RowChange(
            Effect effect,
            String[] keyColumns,
            String key,
            boolean hashesKey,
            @Nullable String oldKey,
            @Nullable String undecodedKey,
            long recordKey,
            @Nullable RecordIdentity identity,
            byte @Nullable [] image,
            byte @Nullable [] payload) {}

    public boolean truncates() {
        return row == null && outcome == Outcome.READ;
    }

    /** About the memory that it takes. */
    public int bytes() {
        return 300 + (row == null ? 0 : length(row.image()) + length(row.payload()));
    }

    /** Whether a field that is only carried along was too large, and is left out. */
    public boolean leavesOut() {
        return row != null && row.image() != null && RowImage.leavesOut(row.image());
    }

    private static int length(byte @Nullable [] bytes) {
        return bytes == null ? 0 : bytes.length;
    }
}
