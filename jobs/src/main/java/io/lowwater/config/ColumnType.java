package io.lowwater.config;

/** The types of a typed column, by their names in PostgreSQL. */
public enum ColumnType {
    TEXT,
    BIGINT,
    NUMERIC,
    BOOLEAN,
    DATE,
    TIMESTAMPTZ,
    JSONB;

    public String word() {
        return Setting.word(this);
    }
}
