package io.lowwater.orders;

import io.lowwater.config.OrderStream;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamSettings;
import io.lowwater.config.StreamSettings.RowFilter;
import io.lowwater.core.Times;
import io.lowwater.format.ColumnTypes;
import io.lowwater.format.Field;
import io.lowwater.format.JsonValue;
import io.lowwater.format.Message;
import io.lowwater.format.Refusal;
import io.lowwater.format.Refusal.Reason;
import io.lowwater.orders.OrderRecord.Kind;
import java.math.BigDecimal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Makes one stream's records from JSON objects. */
final class RowReader {
    private final StreamSettings stream;
    private final Times times;
    private final long maxFuture;
    private final Field orderId;
    private final Field ts;
    private final @Nullable Field id;
    private final Field label;
    private final @Nullable Field quantity;
    private final Field amount;

    RowReader(Settings settings, StreamSettings stream) {
        this.stream = stream;
        times = settings.orders().epochUnit().times(settings.timeZone());
        maxFuture = settings.maxFuture().toMillis();
        OrderStream kind = stream.stream();
        orderId = field(stream, "order_id");
        ts = field(stream, "ts");
        id = kind == OrderStream.ORDERS ? null : field(stream, kind.idField());
        label = field(stream, kind.labelField());
        quantity = kind.hasQuantity() ? field(stream, "quantity") : null;
        amount = field(stream, kind.amountField());
    }

    /** Whether this stream's rows come from the table. */
    boolean reads(String database, String table) {
        return stream.table().equals(table) || stream.table().equals(database + "." + table);
    }

    /** Whether the row passes the stream's filter. */
    boolean keeps(JsonValue row) {
        RowFilter filter = stream.filter();
        if (filter == null) {
            return true;
        }
        JsonValue value = row.find(filter.field());
        return filter.keeps(value.isNull() ? null : value.text());
    }

    OrderRecord record(Kind kind, JsonValue row, ColumnTypes columns, Message message, int index) {
        JsonValue orderIdValue = orderId.in(row);
        JsonValue idValue = id == null ? JsonValue.ABSENT : id.in(row);
        JsonValue tsValue = ts.in(row);
        JsonValue labelValue = label.in(row);
        JsonValue quantityValue = quantity == null ? JsonValue.ABSENT : quantity.in(row);
        JsonValue amountValue = amount.in(row);

        String order = orderId.id(orderIdValue);
        try {
            String own = id == null ? "" : id.id(idValue);
            long time = columns.time(ts, times, ts.require(tsValue));
            ts.checkNotFuture(time, message, maxFuture);
            String extra = OtherFields.of(
                    row, List.of(orderIdValue, idValue, tsValue, labelValue, quantityValue, amountValue), columns);
            return new OrderRecord(
                    stream.stream(),
                    kind,
                    order,
                    own,
                    time,
                    label(labelValue),
                    decimal(quantity, quantityValue, columns),
                    decimal(amount, amountValue, columns),
                    extra,
                    message.timestamp(),
                    message.position(index));
        } catch (Refusal refusal) {
            throw refusal.of(order);
        }
    }

    /** The withdrawal of a row. Each id is taken from the values that an update replaced or, if it is not there, from the row. */
    OrderRecord withdrawal(JsonValue old, JsonValue row, Message message, int index) {
        return OrderRecord.withdrawal(
                stream.stream(),
                id(orderId, old, row),
                id == null ? "" : id(id, old, row),
                message.timestamp(),
                message.position(index));
    }

    private static String id(Field field, JsonValue old, JsonValue row) {
        return field.id(field.in(field.in(old).isNull() ? row : old));
    }

    private @Nullable String label(JsonValue value) {
        if (value.isContainer()) {
            throw Reason.BAD_TEXT.because(label.path() + " is " + value.text() + "; expected text or a number");
        }
        return value.isNull() ? null : label.label(value.text());
    }

    private static @Nullable BigDecimal decimal(@Nullable Field field, JsonValue value, ColumnTypes columns) {
        if (field == null || value.isNull()) {
            return null;
        }
        if (value.isNumber()) {
            return field.decimal(value);
        }
        String text = columns.number(field, value);
        return text.isBlank() ? null : field.decimal(text);
    }

    private static Field field(StreamSettings stream, String name) {
        return new Field(
                stream.fields().getOrDefault(name, name),
                stream.stream().prefix() + ".fields." + name.replace('_', '-'));
    }
}
