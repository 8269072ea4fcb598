package io.lowwater.dwd.rows;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a row holds.
 *
 * @param cells one for each column of its {@link StreamLayout}, in the form of {@link io.lowwater.dwd.fields.Cells}
 * @param misfits a JSON object with the values that did not fit their typed columns, as they were sent
 * @param leftOut a JSON array with the names of the other fields that are too large to store, or that PostgreSQL cannot hold
 * @param lacksSchema whether Debezium sent the row without a schema, so that its other fields are still in Debezium's encodings
 * @param hasDerivedId whether its own id was made from the primary key, for want of a field with the id
 */
public record Values(
        @Nullable String[] cells,
        @Nullable String misfits,
        @Nullable String leftOut,
        boolean lacksSchema,
        boolean hasDerivedId) {
    /** The order's id for a built-in stream, and otherwise the row's own. It is empty if no valid one is known. */
    public String firstId() {
        return Objects.requireNonNullElse(cells[0], "");
    }

    public Values copy() {
        return new Values(cells.clone(), misfits, leftOut, lacksSchema, hasDerivedId);
    }

    public Values with(int cell, @Nullable String text) {
        @Nullable String[] changed = cells.clone();
        changed[cell] = text;
        return new Values(changed, misfits, leftOut, lacksSchema, hasDerivedId);
    }
}
