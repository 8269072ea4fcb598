package io.lowwater.orders;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.config.JoinSettings;
import io.lowwater.config.Settings;
import io.lowwater.config.SideColumns;
import io.lowwater.config.SideColumns.Typed;
import io.lowwater.config.StreamId;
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
import io.lowwater.orders.fields.FieldFilter;
import io.lowwater.orders.fields.OtherFields;
import io.lowwater.orders.fields.TypedValues;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Makes one stream's records from JSON objects, which must have passed its {@link #fieldFilter}. */
public final class RowReader {
    private final StreamSettings stream;
    private final Times times;
    private final long maxFuture;
    private final FieldFilter fieldFilter;
    private final Field firstId;
    private final @Nullable Field ts;
    private final @Nullable Field secondId;
    private final @Nullable Field label;
    private final @Nullable Field quantity;
    private final @Nullable Field amount;
    private final List<Typed> typed;
    private final List<DeclaredSide> sides = new ArrayList<>();

    public RowReader(Settings settings, StreamSettings stream) {
        this.stream = stream;
        times = settings.orders().epochUnit().times(settings.timeZone(stream));
        maxFuture = settings.maxFuture().toMillis();
        fieldFilter = new FieldFilter(settings.dwd(), stream);
        StreamId id = stream.id();
        firstId = field(id.firstIdField());
        ts = id.isDimension() ? null : field("ts");
        secondId = id.hasSecondId() ? field(id.idField()) : null;
        label = optionalField(id.labelField());
        quantity = optionalField(id.quantityField());
        amount = optionalField(id.amountField());
        typed = SideColumns.typed(stream, "");
        for (JoinSettings join : settings.dwd().joins()) {
            if (join.isDeclared() && join.takes(id)) {
                sides.add(new DeclaredSide(join, stream, times));
            }
        }
    }

    /** The input's field for a standard name. */
    public Field field(String name) {
        return new Field(stream.inputField(name), stream.id().fieldSetting(name));
    }

    public FieldFilter fieldFilter() {
        return fieldFilter;
    }

    /** Whether the row passes the stream's filter. */
    public boolean keeps(JsonValue row) {
        RowFilter filter = stream.filter();
        return filter == null || row.find(filter.field()).passes(filter);
    }

    /** The order's id, or the own id of a declared stream or a dimension. It throws a {@link Refusal} if that is invalid. */
    public String firstId(JsonValue row) {
        return stream.id().isDimension() ? firstId.key(firstId.in(row)) : firstId.id(firstId.in(row));
    }

    /** A dimension's rows have no time, and count as of the year 1970. */
    public long time(JsonValue row) {
        return ts == null ? 0 : ts.time(times, ts.in(row));
    }

    /** Reads a plain record, or throws a {@link Refusal}. */
    OrderRecord event(JsonValue row, long timestamp, Position position) {
        return record(Kind.EVENT, 0, row, timestamp, position);
    }

    /** Reads a change-data row, which is to have this {@link OrderRecord#key}, or throws a {@link Refusal}. */
    public OrderRecord row(long key, JsonValue row, long timestamp, Position position) {
        return record(Kind.ROW, key, row, timestamp, position);
    }

    /** The record's copy for each declared join that takes its stream, or a {@link Refusal}. The record is of this row, or withdraws it. */
    public List<OrderRecord> copies(OrderRecord record, JsonValue row) {
        try {
            return sides.isEmpty()
                    ? List.of()
                    : sides.stream().map(side -> side.copy(record, row)).toList();
        } catch (Refusal refusal) {
            throw refusal.of(record.orderId());
        }
    }

    /** Like {@link #copies}, but without the joins that the row cannot have been in. The row is read only if a join needs it. */
    public List<OrderRecord> copiesToWithdraw(OrderRecord withdrawal, Supplier<JsonValue> row) {
        List<OrderRecord> copies = new ArrayList<>(sides.size());
        JsonValue columns = sides.isEmpty() ? JsonValue.ABSENT : row.get();
        for (DeclaredSide side : sides) {
            try {
                copies.add(side.copy(withdrawal, columns));
            } catch (Refusal ignored) {
                // The row was stored before the join was declared, and its key is none that the join takes.
            }
        }
        return copies;
    }

    /** The columns from which {@link #row} gives the record again. */
    public List<JsonValue> columnsOf(OrderRecord record) {
        List<JsonValue> columns = new ArrayList<>();
        List<JsonValue> values = TypedValues.read(typed, record.columns());
        for (int i = 0; i < typed.size(); i++) {
            columns.add(TypedValues.shown(typed.get(i), values.get(i)));
        }
        if (record.extra() != null) {
            columns.addAll(JsonSelection.EVERYTHING
                    .read(record.extra().getBytes(UTF_8))
                    .members());
        }
        columns.add(JsonValue.ofString(firstId.path(), record.orderId()));
        if (ts != null) {
            columns.add(JsonValue.ofString(ts.path(), Times.iso(record.ts())));
        }
        if (secondId != null) {
            columns.add(JsonValue.ofString(secondId.path(), record.id()));
        }
        if (label != null && record.label() != null) {
            columns.add(JsonValue.ofString(label.path(), record.label()));
        }
        if (quantity != null && record.quantity() != null) {
            columns.add(JsonValue.ofNumber(quantity.path(), record.quantity()));
        }
        if (amount != null && record.amount() != null) {
            columns.add(JsonValue.ofNumber(amount.path(), record.amount()));
        }
        return columns;
    }

    private OrderRecord record(Kind kind, long rowKey, JsonValue row, long timestamp, Position position) {
        JsonValue firstIdValue = firstId.in(row);
        JsonValue secondIdValue = valueOf(secondId, row);
        JsonValue tsValue = valueOf(ts, row);
        JsonValue labelValue = valueOf(label, row);
        JsonValue quantityValue = valueOf(quantity, row);
        JsonValue amountValue = valueOf(amount, row);
        String first = firstId(row);
        try {
            String second = secondId == null ? "" : secondId.id(secondIdValue);
            long time = 0;
            if (ts != null) {
                time = ts.time(times, tsValue);
                ts.checkNotFuture(time, timestamp, maxFuture);
            }
            String columns = TypedValues.of(typed, row, times);
            List<JsonValue> used = new ArrayList<>(
                    List.of(firstIdValue, secondIdValue, tsValue, labelValue, quantityValue, amountValue));
            typed.forEach(column -> used.add(row.get(column.field())));
            String extra = stream.id().isDimension() ? null : OtherFields.of(row, used);
            return new OrderRecord(
                    stream.id(),
                    kind,
                    first,
                    second,
                    kind == Kind.EVENT ? time : rowKey,
                    time,
                    label(labelValue),
                    decimal(quantity, quantityValue),
                    decimal(amount, amountValue),
                    extra,
                    timestamp,
                    position,
                    columns,
                    null);
        } catch (Refusal refusal) {
            throw refusal.of(first);
        }
    }

    private @Nullable Field optionalField(@Nullable String name) {
        return name == null ? null : field(name);
    }

    private static JsonValue valueOf(@Nullable Field field, JsonValue row) {
        return field == null ? JsonValue.ABSENT : field.in(row);
    }

    private @Nullable String label(JsonValue value) {
        if (label == null || value.isNull()) {
            return null;
        }
        if (value.isContainer()) {
            throw Reason.BAD_TEXT.because(label.path() + " is " + value.text() + "; expected text or a number");
        }
        return label.label(value.text());
    }

    private static @Nullable BigDecimal decimal(@Nullable Field field, JsonValue value) {
        return field == null || value.text().isBlank() ? null : field.decimal(value);
    }
}
