package io.lowwater.orders;

import io.lowwater.config.ColumnType;
import io.lowwater.config.JoinSettings;
import io.lowwater.config.SideColumns;
import io.lowwater.config.SideColumns.Typed;
import io.lowwater.config.StreamId;
import io.lowwater.config.StreamSettings;
import io.lowwater.core.Hashes;
import io.lowwater.core.Times;
import io.lowwater.format.Field;
import io.lowwater.format.JsonObject;
import io.lowwater.format.JsonValue;
import io.lowwater.format.Refusal;
import io.lowwater.format.Refusal.Reason;
import io.lowwater.orders.OrderRecord.Placement;
import io.lowwater.orders.fields.TypedValues;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Copies one stream's records into one declared join. A copy has the join's key in the place of the order id, so the join
 * treats the records of one key as the built-in joins treat those of one order.
 */
final class DeclaredSide {
    /**
     * Starts the key of a copy whose record has none. Its {@link OrderRecord#key} follows, so it meets no partner, as a null
     * meets none in SQL. A release fixes this form.
     */
    static final String NO_KEY = "\u0001";

    private final StreamId stream;
    private final Placement placement;
    private final Field key;

    /** Null for a column of text too, which would keep the zeros after a number's point. */
    private final @Nullable Typed typedKey;

    private final Times times;

    DeclaredSide(JoinSettings join, StreamSettings stream, Times times) {
        this.stream = stream.id();
        this.times = times;
        boolean isLeft = join.left().stream().equals(stream.id());
        placement = new Placement(join.name(), isLeft);
        key = new Field(
                stream.inputField((isLeft ? join.left() : join.right()).key()),
                join.prefix() + (isLeft ? ".left-key" : ".right-key"));
        typedKey = SideColumns.typed(stream, "").stream()
                .filter(column -> column.field().equals(key.path()) && column.type() != ColumnType.TEXT)
                .findAny()
                .orElse(null);
    }

    /** The copy of a record that was read from the row. It throws a {@link Refusal} if the row's join key is invalid. */
    OrderRecord copy(OrderRecord record, JsonValue row) {
        long identity = identity(record);
        String columns = record.columns();
        if (stream.hasSecondId() && !record.isWithdrawal()) {
            String order = new JsonObject()
                    .text(SideColumns.ORDER_ID, record.orderId())
                    .toString();
            columns = columns == null ? order : order.substring(0, order.length() - 1) + "," + columns.substring(1);
        }
        return new OrderRecord(
                stream,
                record.kind(),
                key(row).orElse(NO_KEY + identity),
                stream.hasSecondId() ? record.id() : record.orderId(),
                identity,
                record.ts(),
                record.label(),
                record.quantity(),
                record.amount(),
                record.extra(),
                record.timestamp(),
                record.position(),
                columns,
                placement);
    }

    /** The row's join key, unless that is missing, null or blank. */
    private Optional<String> key(JsonValue row) {
        JsonValue value = typedKey == null
                ? key.in(row)
                : TypedValues.shown(typedKey, TypedValues.value(typedKey, key.in(row), times));
        if (value.text().isBlank()) {
            return Optional.empty();
        }
        if (value.isContainer() || value.text().startsWith(NO_KEY)) {
            throw Reason.BAD_ID.because(key.path() + " is " + Refusal.quote(value.text())
                    + "; expected text or a number, or another " + key.setting());
        }
        return Optional.of(value.isNumber() ? key.key(value) : key.label(value.text()));
    }

    /**
     * Hashes the record's ids into its key, since the join's rows have no room for them in theirs. The side is part of it, so that
     * two records without a join key never meet. A release fixes the hash.
     */
    private long identity(OrderRecord record) {
        long hash = Hashes.of61Bits(
                (placement.isLeft() ? "L" : "R") + record.orderId() + "\0" + record.id() + "\0" + record.key());
        return record.kind() == OrderRecord.Kind.EVENT ? hash : OrderRecord.FIRST_ROW_KEY | hash;
    }
}
