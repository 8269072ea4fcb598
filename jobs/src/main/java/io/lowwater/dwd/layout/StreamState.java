package io.lowwater.dwd.layout;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a writer must know of a stream's table before it changes a row. It holds for as long as the transaction has the table's lock.
 *
 * @param keyColumns the primary key by which source rows are stored; null until a change has named one
 * @param earlierKeys the primary keys that the stream had before, each as its columns between commas
 * @param mayHaveHashedKeys whether {@code keep} or {@code drop} has ever applied
 * @param fillCursor null unless the rows are being filled again
 * @param isRekeying whether that fill changes their keys, so that no change can be applied until it has ended
 * @param formerColumns the typed columns whose values have yet to go back among the other fields, each with its field
 * @param now the database's time, in epoch milliseconds
 */
public record StreamState(
        String definition,
        @Nullable List<String> keyColumns,
        List<String> earlierKeys,
        boolean mayHaveHashedKeys,
        @Nullable List<String> fillCursor,
        boolean isRekeying,
        Map<String, String> formerColumns,
        long now) {
    /** The state of a stream that no job has run with, and of rows that exist only in memory. */
    public static StreamState initial(long now) {
        return new StreamState("", null, List.of(), false, null, false, Map.of(), now);
    }
}
