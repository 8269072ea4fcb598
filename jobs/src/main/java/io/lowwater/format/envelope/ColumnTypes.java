package io.lowwater.format.envelope;

import io.lowwater.format.JsonValue;

/** Turns a tool's encoding of a column into the JSON that a person would write for it. */
public interface ColumnTypes {
    /** Values are what they look like. */
    ColumnTypes PLAIN = (column, isId) -> column;

    /**
     * Decodes a column that is not null, or throws a {@link Refusal}.
     *
     * @param isId whether it is an id or a label, which is compared as text
     */
    JsonValue decode(JsonValue column, boolean isId);
}
