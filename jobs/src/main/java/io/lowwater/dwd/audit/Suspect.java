package io.lowwater.dwd.audit;

import io.lowwater.dwd.rows.Row;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A row that has differed from the source each time that it was looked at. A change that is still on its way may explain that.
 *
 * @param tableIndex the index of its source table among the stream's; -1 if the source has no such row
 * @param locator what finds it in that table
 * @param storedTable the {@link Row#table} of the stored row; null if there is none
 * @param digest that of the source's row
 * @param version that of the stored row
 * @param since the time by the source's clock since which neither has changed
 * @param what its ids, and the fields that differ. It has no value, since values may be personal data.
 */
record Suspect(
        Kind kind,
        int tableIndex,
        List<String> locator,
        String key,
        @Nullable String storedTable,
        long digest,
        String version,
        long since,
        String what) {
    /** The {@link #versionOf} of the stored row {@code r}, in SQL. */
    static final String VERSION =
            "concat_ws(' ', (date_part('epoch', r.updated_at) * 1000)::bigint, r.kafka_offset, r.record_index)";

    /** How a row differs. */
    enum Kind {
        MISSING,
        DIFFERENT,
        /** It is stored, and the source lacks it or the settings leave it out. */
        SURPLUS,
        /** The source lacks it and no view shows it, but its fields are still stored, as after a truncate. That is no difference, but a repair erases them. */
        LEFT_OVER
    }

    /** A text that changes whenever the row is written with a change. */
    static String versionOf(@Nullable Row stored) {
        return stored == null
                ? ""
                : stored.updatedAt() + " " + stored.place().position().offset() + " "
                        + stored.place().position().index();
    }

    boolean isInSource() {
        return tableIndex >= 0;
    }

    /** Whether both rows are as they were when the other was noted. */
    boolean repeats(Suspect earlier) {
        return digest == earlier.digest && version.equals(earlier.version);
    }
}
