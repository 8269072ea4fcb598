package io.lowwater.cli.export;

import java.util.Locale;

/** The relations that users read, each with its key order. */
public enum Relation {
    SENSOR_WINDOWS("sensor_id, window_start"),
    MEASURE_WINDOWS("sensor_id, measure, window_start"),
    SENSOR_READINGS("sensor_id, measure, ts, value"),
    WITHDRAWALS("id"),
    LATE_READINGS("sensor_id, ts, generation, kafka_partition, kafka_offset, record_index"),
    DWD_ORDER_DETAIL("order_id, order_time, line_id, line_time"),
    DWD_PAYMENT("order_id, order_time, payment_id, payment_time"),
    DWD_ORDER_DETAIL_OUTER("order_id, order_time, line_id, line_time"),
    DWD_PAYMENT_OUTER("order_id, order_time, payment_id, payment_time"),
    DEAD_LETTERS("topic collate \"C\", generation, kafka_partition, kafka_offset, record_index");

    private final String order;

    Relation(String order) {
        this.order = order;
    }

    public String query() {
        return "select * from " + this + " order by " + order;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
