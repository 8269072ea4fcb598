package io.lowwater.ingest;

import org.jspecify.annotations.Nullable;

/** What an envelope knows of its row's columns, beyond their JSON types. */
interface Columns {
    /** Values are what they look like. */
    Columns PLAIN = new Columns() {};

    /** The column's number, if the envelope types it as one although the JSON does not. */
    default @Nullable String declaredNumber(Json json, int node) {
        return null;
    }

    /** The text of a column that must be a number. */
    default String number(Field field, Json json, int node) {
        return json.text(node);
    }

    default long time(Field field, Times times, Json json, int node) {
        return field.time(times, json, node);
    }
}
