package io.lowwater.cli.export;

import io.lowwater.cli.support.Range;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The relations that users read, each with its key order, and the times at which a row begins and ends. */
public enum Relation {
    SENSOR_WINDOWS("sensor_id, window_start", "window_start"),
    MEASURE_WINDOWS("sensor_id, measure, window_start", "window_start"),
    SENSOR_READINGS("sensor_id, measure, ts, value", "ts"),
    SENSOR_ROLLUPS("sensor_id, measure, period, period_start", "period_start"),
    SENSOR_ALERTS("rule, sensor_id, started_at", "started_at", "coalesce(ended_at, 'infinity')"),
    WITHDRAWALS("id", "from_time", "to_time"),
    LATE_READINGS("sensor_id, ts, generation, kafka_partition, kafka_offset, record_index", "ts"),
    DWD_ORDER_DETAIL("order_id, order_time, line_id, line_time", "order_time"),
    DWD_PAYMENT("order_id, order_time, payment_id, payment_time", "order_time"),
    DWD_ORDER_DETAIL_OUTER("order_id, order_time, line_id, line_time", "coalesce(order_time, line_time)"),
    DWD_PAYMENT_OUTER("order_id, order_time, payment_id, payment_time", "coalesce(order_time, payment_time)"),
    DEAD_LETTERS("topic collate \"C\", generation, kafka_partition, kafka_offset, record_index", "refused_at");

    private final String order;
    private final String begins;
    private final @Nullable String ends;

    /** A relation whose rows are selected by one time. */
    Relation(String order, String time) {
        this(order, time, null);
    }

    /** A relation whose rows are selected if they overlap a range. */
    Relation(String order, String begins, @Nullable String ends) {
        this.order = order;
        this.begins = begins;
        this.ends = ends;
    }

    /** The query for the rows in the range. */
    String query(Range range) {
        String from = "from_millis(" + range.from() + ")";
        String within = " where " + (ends == null ? begins + " >= " : ends + " > ") + from + " and " + begins
                + " < from_millis(" + range.to() + ")";
        return "select * from " + this + (range.equals(Range.ALL) ? "" : within) + " order by " + order;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
