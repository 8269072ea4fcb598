package io.lowwater.dwd.audit;

import io.lowwater.core.Hashes;
import io.lowwater.dwd.rows.Row.State;
import io.lowwater.dwd.rows.RowReader;
import io.lowwater.format.JsonValue;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What one row of the source should be stored as.
 *
 * @param key its {@link Row#key}, or null if it lacks a part of that
 * @param fields its columns as a connector would send them, without those that are stored nowhere
 * @param texts its columns as they were read
 */
record SourceRow(
        @Nullable String key,
        long recordKey,
        RowReader.Result result,
        JsonValue fields,
        @Nullable String[] texts) {
    boolean isLive() {
        return result.state() == State.LIVE;
    }

    /** A number that changes with any of its columns. */
    long digest() {
        return Hashes.of61Bits(Stream.of(texts)
                .map(text -> text == null ? "-" : text.length() + ":" + text)
                .collect(Collectors.joining()));
    }
}
