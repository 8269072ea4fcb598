package io.lowwater.format;

import io.lowwater.core.Times;
import org.jspecify.annotations.Nullable;

/** What an envelope of change data knows of its row's columns, beyond their JSON types. */
public interface ColumnTypes {
    /** Values are what they look like. */
    ColumnTypes PLAIN = new ColumnTypes() {};

    /** The column's number, if the envelope types it as one although the JSON does not. */
    default @Nullable String declaredNumber(JsonValue column) {
        return null;
    }

    /** The text of a column that must be a number, and is not a JSON number. */
    default String number(Field field, JsonValue column) {
        return column.text();
    }

    default long time(Field field, Times times, JsonValue column) {
        return field.time(times, column);
    }
}
