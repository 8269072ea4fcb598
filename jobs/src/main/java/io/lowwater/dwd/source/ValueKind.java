package io.lowwater.dwd.source;

import io.lowwater.config.ColumnType;

/** What a source column's values are, whichever database has them, and the typed column that holds them. */
public enum ValueKind {
    TEXT(ColumnType.TEXT),
    INTEGER(ColumnType.BIGINT),
    DECIMAL(ColumnType.NUMERIC),
    FLOAT(ColumnType.NUMERIC),
    DOUBLE(ColumnType.NUMERIC),
    BOOLEAN(ColumnType.BOOLEAN),
    BITS(ColumnType.TEXT),
    /** MySQL's SET. */
    SET(ColumnType.TEXT),
    DATE(ColumnType.DATE),
    TIME(ColumnType.TEXT),
    /** A wall-clock time, which has no zone. */
    TIMESTAMP(ColumnType.TIMESTAMPTZ),
    INSTANT(ColumnType.TIMESTAMPTZ),
    INTERVAL(ColumnType.TEXT),
    JSON(ColumnType.JSONB),
    BINARY(ColumnType.TEXT),
    /** Lowwater does not know how connectors spell it, and so cannot compare it. */
    UNKNOWN(ColumnType.JSONB);

    private final ColumnType columnType;

    ValueKind(ColumnType columnType) {
        this.columnType = columnType;
    }

    public ColumnType columnType() {
        return columnType;
    }
}
