package io.lowwater.config;

import java.io.Serializable;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The name of one input of the orders job: orders, lines, payments, a declared stream or a dimension.
 *
 * @param word its name in the database and in late messages; a dimension's starts with {@code dim_}
 */
public record StreamId(String word) implements Serializable {
    public static final StreamId ORDERS = of(OrderStream.ORDERS);
    public static final StreamId LINES = of(OrderStream.LINES);
    public static final StreamId PAYMENTS = of(OrderStream.PAYMENTS);

    static final String DIMENSION = "dim_";

    public static StreamId of(OrderStream stream) {
        return new StreamId(stream.word());
    }

    public static StreamId ofDimension(String name) {
        return new StreamId(DIMENSION + name);
    }

    /** Null for a declared stream and for a dimension. */
    public @Nullable OrderStream builtIn() {
        return switch (word) {
            case "orders" -> OrderStream.ORDERS;
            case "lines" -> OrderStream.LINES;
            case "payments" -> OrderStream.PAYMENTS;
            default -> null;
        };
    }

    public boolean isDimension() {
        return word.startsWith(DIMENSION);
    }

    /** Its name in the settings. */
    public String name() {
        return isDimension() ? word.substring(DIMENSION.length()) : word;
    }

    /** What the keys of its settings start with. */
    public String prefix() {
        return either(OrderStream::prefix, (isDimension() ? "dimensions." : "streams.") + name());
    }

    /** The standard names of its fields. */
    public List<String> fields() {
        return either(OrderStream::fields, isDimension() ? List.of("id") : List.of("id", "ts"));
    }

    /** The setting that names the input's field for a standard one. */
    public String fieldSetting(String field) {
        return prefix() + (builtIn() == null ? "." : ".fields.") + field.replace('_', '-');
    }

    /** The field that every record has as its first id: {@code order_id}, or the {@code id} of a stream that knows no orders. */
    public String firstIdField() {
        return builtIn() == null ? "id" : "order_id";
    }

    /** The field with a record's own id. */
    public String idField() {
        return either(OrderStream::idField, "id");
    }

    /** Whether a record has an id of its own within its order, as lines and payments do. */
    public boolean hasSecondId() {
        return equals(LINES) || equals(PAYMENTS);
    }

    /** The one optional field of text, which only the built-in streams have. */
    public @Nullable String labelField() {
        OrderStream stream = builtIn();
        return stream == null ? null : stream.labelField();
    }

    public @Nullable String quantityField() {
        return equals(LINES) ? "quantity" : null;
    }

    public @Nullable String amountField() {
        OrderStream stream = builtIn();
        return stream == null ? null : stream.amountField();
    }

    /** What one record is called. */
    public String noun() {
        return either(OrderStream::noun, name());
    }

    private <T> T either(Function<OrderStream, T> ofBuiltIn, T otherwise) {
        OrderStream stream = builtIn();
        return stream == null ? otherwise : ofBuiltIn.apply(stream);
    }
}
