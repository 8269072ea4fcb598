package io.lowwater.config;

import java.util.List;

/** The three built-in inputs of the orders job. {@link StreamId} names any input. */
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

    /** The field with a record's own id. */
    public String idField() {
        return fields.get(this == ORDERS ? 0 : 1);
    }

    /** The stream's one optional field of text. */
    public String labelField() {
        return switch (this) {
            case ORDERS -> "user_id";
            case LINES -> "sku_id";
            case PAYMENTS -> "method";
        };
    }

    public String amountField() {
        return this == ORDERS ? "total_amount" : "amount";
    }

    /** {@code order}, {@code line} or {@code payment}, with which its columns' names start. */
    public String noun() {
        return word().substring(0, word().length() - 1);
    }

    /** {@code orders}, {@code lines} or {@code payments}. */
    public String word() {
        return Setting.word(this);
    }
}
