package io.lowwater.dwd.decode;

import io.lowwater.config.TableName;
import io.lowwater.dwd.rows.LogPlace;
import io.lowwater.dwd.rows.Row.State;
import io.lowwater.dwd.rows.Values;
import io.lowwater.format.JsonSelection;
import io.lowwater.format.JsonValue;
import org.jspecify.annotations.Nullable;

/**
 * What one record of a source topic says. The types are public because Flink serializes them.
 *
 * @param stream null unless a stream reads the record
 * @param time what the record adds to its partition's watermark, or {@link Times#NONE}
 * @param committedAt when the source made it, as {@link SourceLog#committedAt}
 * @param isOfSnapshot whether it is a stream's row from a connector's snapshot
 * @param row null for a truncate, and for a record that changes no row
 */
public record Change(
        Outcome outcome,
        TableName table,
        @Nullable String stream,
        LogPlace place,
        long time,
        long committedAt,
        boolean isOfSnapshot,
        @Nullable RowChange row) {
    /** How the record is counted. Each but the first two is a cause for skipping it. */
    public enum Outcome {
        READ,
        REFUSED,
        FILTER,
        OTHER_TABLE,
        /** DDL, a heartbeat or a transaction's boundary. */
        NOTICE,
        /** An empty array, or a tombstone that deletes nothing. */
        TOMBSTONE
    }

    /** What a change needs of the stored row. */
    public enum Effect {
        /** It is a plain record. Of two with one identity, the one with the later Kafka timestamp counts. */
        EVENT,
        /** It is a new row, or a snapshot's. */
        INSERT,
        /** It replaces every column, and needs nothing. */
        REPLACE,
        /** It keeps the stored columns that it lacks, but is a row without them too. */
        MERGE,
        /** It is no row without the stored columns. */
        COMPLETE,
        /** It replaces the row with these ids. If there is none, the row may have had other ids, which nothing tells. */
        REPLACE_KNOWN,
        DELETE
    }

    /**
     * A change of one row.
     *
     * @param values what the change alone makes of the row
     * @param fields the decoded fields as JSON, if the change may need stored ones or is a delete. A decoder for {@code verify} always gives them.
     * @param unchanged the columns for which the change has only a placeholder
     */
    public record RowChange(
            Effect effect, Key key, State state, Values values, byte @Nullable [] fields, String[] unchanged) {
        public JsonValue parsedFields() {
            return fields == null ? JsonValue.ABSENT : JsonSelection.EVERYTHING.read(fields);
        }
    }

    /**
     * Which row a change is of. {@link RowKeys} has the forms.
     *
     * @param columns the columns of the primary key, sorted; none for a plain record
     * @param isNamed whether a setting or the message names those. If not, the ids stand in for them.
     * @param mustHash whether one of them is to be stored nowhere
     * @param formerText the row's key before the change, if that was another
     */
    public record Key(
            String[] columns,
            boolean isNamed,
            boolean mustHash,
            String text,
            @Nullable String formerText,
            long recordKey) {}

    public boolean truncates() {
        return row == null && outcome == Outcome.READ;
    }

    /** About the memory that it takes. */
    public int bytes() {
        int bytes = 400;
        if (row != null) {
            bytes += row.fields == null ? 0 : row.fields.length;
            for (String cell : row.values.cells()) {
                bytes += cell == null ? 0 : 40 + cell.length();
            }
        }
        return bytes;
    }
}
