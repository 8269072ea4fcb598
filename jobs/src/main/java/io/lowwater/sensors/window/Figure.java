package io.lowwater.sensors.window;

import java.util.List;

/**
 * One number of a share, as the stored forms hold it. In each form, the temperature's figures are such numbers, and the other
 * measures follow in the form that {@link FiguresCodec} gives them.
 */
public enum Figure {
    PARTITION_ID("source", Type.BIGINT),
    MIN("min_temperature", Type.FLOAT),
    MIN_AT("min_at", Type.TIME),
    MAX("max_temperature", Type.FLOAT),
    SUM("sum_temperature", Type.FLOAT),
    LATEST("latest_temperature", Type.FLOAT),
    LATEST_AT("latest_at", Type.TIME),
    READINGS("readings", Type.BIGINT),
    RECONCILED("reconciled_readings", Type.BIGINT),
    LAST_OFFSET("last_offset", Type.BIGINT),
    LAST_INDEX("last_index", Type.INTEGER);

    /** The figures of a row, in the order in which {@code window_rows.parts} holds them. A release fixes that order. */
    public static final List<Figure> STORED = List.of(
            PARTITION_ID, MIN, MIN_AT, MAX, SUM, LATEST, LATEST_AT, READINGS, RECONCILED, LAST_OFFSET, LAST_INDEX);

    /** The figures of a pane, in the order in which saved state holds them. A release fixes that order. */
    static final List<Figure> SAVED =
            List.of(MIN_AT, MIN, MAX, SUM, LATEST, LATEST_AT, READINGS, LAST_OFFSET, LAST_INDEX);

    /** The type of a figure's column. */
    public enum Type {
        BIGINT,
        INTEGER,
        FLOAT,
        TIME
    }

    private final String column;
    private final Type type;

    Figure(String column, Type type) {
        this.column = column;
        this.type = type;
    }

    /** Its column in {@code window_rows}. */
    public String column() {
        return column;
    }

    public Type type() {
        return type;
    }

    /** The figure as a long, which for a {@link Type#FLOAT} holds the bits of the double. */
    long get(Figures share, MeasureFigures measure) {
        return switch (this) {
            case PARTITION_ID -> share.partitionId;
            case MIN -> Double.doubleToRawLongBits(measure.min);
            case MIN_AT -> measure.minAt;
            case MAX -> Double.doubleToRawLongBits(measure.max);
            case SUM -> Double.doubleToRawLongBits(measure.sum);
            case LATEST -> Double.doubleToRawLongBits(measure.latest);
            case LATEST_AT -> measure.latestAt;
            case READINGS -> measure.readings;
            case RECONCILED -> measure.reconciled;
            case LAST_OFFSET -> share.lastOffset;
            case LAST_INDEX -> share.lastIndex;
        };
    }

    void set(Figures share, MeasureFigures measure, long bits) {
        switch (this) {
            case PARTITION_ID -> share.partitionId = bits;
            case MIN -> measure.min = Double.longBitsToDouble(bits);
            case MIN_AT -> measure.minAt = bits;
            case MAX -> measure.max = Double.longBitsToDouble(bits);
            case SUM -> measure.sum = Double.longBitsToDouble(bits);
            case LATEST -> measure.latest = Double.longBitsToDouble(bits);
            case LATEST_AT -> measure.latestAt = bits;
            case READINGS -> measure.readings = bits;
            case RECONCILED -> measure.reconciled = bits;
            case LAST_OFFSET -> share.lastOffset = bits;
            case LAST_INDEX -> share.lastIndex = (int) bits;
        }
    }
}
