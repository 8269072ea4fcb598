package io.lowwater.config;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;

/**
 * What a stream is called, and which standard fields it has. Orders, lines and payments are ready-made declarations, and the
 * settings make the others. A dimension is a stream that has no time and takes part in no join.
 *
 * @param name its name in the database and in late messages; a dimension's starts with {@code dim_}
 * @param prefix what the keys of its settings start with
 * @param noun what one record is called
 * @param ids the standard fields that identify a record. The last is its own id, and lines and payments have their order's before it.
 * @param values its optional standard fields, in the order of a file without a header
 */
public record StreamDeclaration(String name, String prefix, String noun, List<String> ids, List<Value> values)
        implements Serializable {
    /** The standard name of a record's time. */
    public static final String TIME = "ts";

    public static final StreamDeclaration ORDERS = new StreamDeclaration(
            "orders", "orders", "order", List.of("order_id"), List.of(text("user_id"), number("total_amount")));
    public static final StreamDeclaration LINES = new StreamDeclaration(
            "lines",
            "orders.lines",
            "line",
            List.of("order_id", "line_id"),
            List.of(text("sku_id"), number("quantity"), number("amount")));
    public static final StreamDeclaration PAYMENTS = new StreamDeclaration(
            "payments",
            "orders.payments",
            "payment",
            List.of("order_id", "payment_id"),
            List.of(number("amount"), text("method")));
    public static final List<StreamDeclaration> BUILT_IN = List.of(ORDERS, LINES, PAYMENTS);

    static final String STREAMS = "streams.";
    static final String DIMENSIONS = "dimensions.";

    /** An optional standard field. */
    public record Value(String name, ColumnType type) implements Serializable {}

    public static StreamDeclaration ofStream(String name) {
        return new StreamDeclaration(name, STREAMS + name, name, List.of("id"), List.of());
    }

    public static StreamDeclaration ofDimension(String name) {
        return new StreamDeclaration("dim_" + name, DIMENSIONS + name, name, List.of("id"), List.of());
    }

    public boolean isBuiltIn() {
        return prefix.startsWith(ORDERS.prefix);
    }

    public boolean isDimension() {
        return prefix.startsWith(DIMENSIONS);
    }

    /** The standard field with a record's own id. */
    public String idField() {
        return ids.get(ids.size() - 1);
    }

    /** The standard field with its amount of money. Only the built-in streams have one. */
    public String amountField() {
        return equals(ORDERS) ? "total_amount" : "amount";
    }

    /** The names of all its standard fields. */
    public List<String> fields() {
        List<String> fields = new ArrayList<>(ids);
        if (!isDimension()) {
            fields.add(TIME);
        }
        values.forEach(value -> fields.add(value.name()));
        return fields;
    }

    /** The setting that names the input's field for a standard one. */
    public String fieldSetting(String field) {
        return prefix + (isBuiltIn() ? ".fields." : ".") + field.replace('_', '-');
    }

    private static Value text(String name) {
        return new Value(name, ColumnType.TEXT);
    }

    private static Value number(String name) {
        return new Value(name, ColumnType.NUMERIC);
    }
}
