package io.lowwater.config;

import java.util.List;

/** The three inputs of the orders job. */
public enum OrderStream {
    ORDERS("orders", "orders", List.of("order_id", "ts", "user_id", "total_amount")),
    LINES("orders.lines", "order-lines", List.of("order_id", "line_id", "ts", "sku_id", "quantity", "amount")),
    PAYMENTS("orders.payments", "payments", List.of("order_id", "payment_id", "ts", "amount", "method"));

    private final String prefix;
    private final String defaultTopic;

    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
    private final List<String> fields;

    OrderStream(String prefix, String defaultTopic, List<String> fields) {
        this.prefix = prefix;
        this.defaultTopic = defaultTopic;
        this.fields = fields;
    }

    /** What the keys of this stream's settings start with. */
    public String prefix() {
        return prefix;
    }

    String defaultTopic() {
        return defaultTopic;
    }

    /** The fields of a record, by their standard names. */
    public List<String> fields() {
        return fields;
    }

    /** {@code orders}, {@code lines} or {@code payments}. */
    public String word() {
        return Setting.word(this);
    }
}
