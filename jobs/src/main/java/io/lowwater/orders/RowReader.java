package io.lowwater.orders;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.config.OrderStream;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamSettings;
import io.lowwater.config.StreamSettings.RowFilter;
import io.lowwater.core.Position;
import io.lowwater.core.Times;
import io.lowwater.format.Field;
import io.lowwater.format.JsonSelection;
import io.lowwater.format.JsonValue;
import io.lowwater.format.Refusal;
import io.lowwater.format.Refusal.Reason;
import io.lowwater.orders.OrderRecord.Kind;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Makes one stream's records from JSON objects. */
public final class RowReader {
    private final StreamSettings stream;
    private final Times times;
    private final long maxFuture;
    private final Field orderId;
    private final Field ts;
    private final @Nullable Field id;
    private final Field label;
    private final @Nullable Field quantity;
    private final Field amount;

    public RowReader(Settings settings, StreamSettings stream) {
        this.stream = stream;
        times = settings.orders().epochUnit().times(settings.timeZone(stream));
        maxFuture = settings.maxFuture().toMillis();
        OrderStream kind = stream.stream();
        orderId = field("order_id");
        ts = field("ts");
        id = kind == OrderStream.ORDERS ? null : field(kind.idField());
        label = field(kind.labelField());
        quantity = kind.hasQuantity() ? field("quantity") : null;
        amount = field(kind.amountField());
    }

    /** The input's field for a standard name. */
    public Field field(String name) {
        return new Field(
                stream.fields().getOrDefault(name, name),
                stream.stream().prefix() + ".fields." + name.replace('_', '-'));
    }

    /** Whether the row passes the stream's filter. */
    public boolean keeps(JsonValue row) {
        RowFilter filter = stream.filter();
        return filter == null || row.find(filter.field()).passes(filter);
    }

    public long time(JsonValue row) {
        return ts.time(times, ts.in(row));
    }

    /** Reads a plain record, or throws a {@link Refusal}. */
    OrderRecord event(JsonValue row, long timestamp, Position position) {
        return record(Kind.EVENT, 0, row, timestamp, position);
    }

    /** Reads a change-data row, which is to have this {@link OrderRecord#key}, or throws a {@link Refusal}. */
    public OrderRecord row(long key, JsonValue row, long timestamp, Position position) {
        return record(Kind.ROW, key, row, timestamp, position);
    }

    /** The columns from which {@link #row} gives the record again. */
    public List<JsonValue> columnsOf(OrderRecord record) {
        List<JsonValue> columns = new ArrayList<>();
        if (record.extra() != null) {
            columns.addAll(JsonSelection.EVERYTHING
                    .read(record.extra().getBytes(UTF_8))
                    .members());
        }
        columns.add(JsonValue.ofString(orderId.path(), record.orderId()));
        columns.add(JsonValue.ofString(ts.path(), Times.iso(record.ts())));
        if (id != null) {
            columns.add(JsonValue.ofString(id.path(), record.id()));
        }
        if (record.label() != null) {
            columns.add(JsonValue.ofString(label.path(), record.label()));
        }
        if (quantity != null && record.quantity() != null) {
            columns.add(JsonValue.ofNumber(quantity.path(), record.quantity()));
        }
        if (record.amount() != null) {
            columns.add(JsonValue.ofNumber(amount.path(), record.amount()));
        }
        return columns;
    }

    private OrderRecord record(Kind kind, long rowKey, JsonValue row, long timestamp, Position position) {
        JsonValue orderIdValue = orderId.in(row);
        JsonValue idValue = id == null ? JsonValue.ABSENT : id.in(row);
        JsonValue tsValue = ts.in(row);
        JsonValue labelValue = label.in(row);
        JsonValue quantityValue = quantity == null ? JsonValue.ABSENT : quantity.in(row);
        JsonValue amountValue = amount.in(row);
        String order = orderId.id(orderIdValue);
        try {
            String own = id == null ? "" : id.id(idValue);
            long time = ts.time(times, tsValue);
            ts.checkNotFuture(time, timestamp, maxFuture);
            String extra = OtherFields.of(
                    row, List.of(orderIdValue, idValue, tsValue, labelValue, quantityValue, amountValue));
            return new OrderRecord(
                    stream.stream(),
                    kind,
                    order,
                    own,
                    kind == Kind.EVENT ? time : rowKey,
                    time,
                    label(labelValue),
                    decimal(quantity, quantityValue),
                    decimal(amount, amountValue),
                    extra,
                    timestamp,
                    position);
        } catch (Refusal refusal) {
            throw refusal.of(order);
        }
    }

    private @Nullable String label(JsonValue value) {
        if (value.isContainer()) {
            throw Reason.BAD_TEXT.because(label.path() + " is " + value.text() + "; expected text or a number");
        }
        return value.isNull() ? null : label.label(value.text());
    }

    private static @Nullable BigDecimal decimal(@Nullable Field field, JsonValue value) {
        return field == null || value.text().isBlank() ? null : field.decimal(value);
    }
}
