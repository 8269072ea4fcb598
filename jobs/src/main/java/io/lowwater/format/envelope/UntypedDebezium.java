package io.lowwater.format.envelope;

import io.lowwater.config.ColumnType;
import io.lowwater.config.EpochUnit;
import io.lowwater.config.OrderSettings;
import io.lowwater.config.StreamColumn;
import io.lowwater.config.StreamSettings;
import io.lowwater.core.Limits;
import io.lowwater.core.Times;
import io.lowwater.format.Field;
import io.lowwater.format.JsonValue;
import io.lowwater.format.Refusal;
import io.lowwater.format.Refusal.Reason;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Reads Debezium's columns without a schema. What neither their form nor the settings tell is refused, and not guessed. */
public final class UntypedDebezium implements ColumnTypes {
    /** A smaller time is a DATE, which Debezium sends as days since 1970. As seconds it would lie in January 1970. */
    private static final long FEWEST_SECONDS = 1_000_000;

    /** Longer text in base64 is 16 bytes or more, and so a binary UUID rather than a number. */
    private static final int LONGEST_DECIMAL_ID = 20;

    private static final String OR_SCHEMAS = ", or have Debezium send schemas";

    private final OrderSettings orders;
    private final StreamSettings stream;
    private final Times times;
    private final List<String> amount;

    /** The type of each field that a column reads. */
    private final Map<String, ColumnType> types = new HashMap<>();

    public UntypedDebezium(OrderSettings orders, StreamSettings stream) {
        this.orders = orders;
        this.stream = stream;
        times = orders.epochUnit().times(ZoneOffset.UTC);
        amount = stream.fields().getOrDefault(stream.declaration().amountField(), List.of());
        for (StreamColumn column : stream.columns()) {
            column.fields().stream()
                    .filter(field -> column.type() != ColumnType.TEXT)
                    .forEach(field -> types.putIfAbsent(field, column.type()));
        }
    }

    @Override
    public JsonValue decode(JsonValue column, boolean isId) {
        String name = column.name();
        Integer scale = stream.decimalScales().get(name);
        if (EncodedDecimals.isStruct(column)) {
            return EncodedDecimals.ofStruct(column, isId);
        }
        ColumnType type = types.get(name);
        if (type == ColumnType.TIMESTAMPTZ && column.isNumber()) {
            return DebeziumTypes.isInfinite(column) ? DebeziumTypes.infinity(column) : wallClock(column);
        }
        if (type == ColumnType.DATE
                && column.isLong()
                && Math.abs(Long.parseLong(column.text())) <= Integer.MAX_VALUE) {
            return DebeziumTypes.date(column);
        }
        if (!column.isString() || !EncodedDecimals.isBase64(column.text())) {
            return column;
        }
        if (scale != null) {
            return EncodedDecimals.ofBase64(column, scale, isId);
        }
        if (orders.decimals() == OrderSettings.Decimals.PLAIN) {
            return column;
        }
        if (type == ColumnType.NUMERIC) {
            return number(column);
        }
        if (isId && column.text().endsWith("=") && column.text().length() <= LONGEST_DECIMAL_ID) {
            throw Reason.UNKNOWN_SCALE.because(is(column) + ", which looks like a decimal in base64; if it is one, "
                    + giveScale(name) + ". If it is text, set orders.cdc.decimals=plain");
        }
        return column;
    }

    /** One scale for all amounts says nothing of any other number's. */
    private JsonValue number(JsonValue column) {
        if (orders.decimals() == OrderSettings.Decimals.AUTO && Limits.isNumber(column.text())) {
            throw Reason.UNKNOWN_SCALE.because(is(column)
                    + ", which may be a number or base64; set orders.cdc.decimals=plain if the connector has "
                    + "decimal.handling.mode=string, and otherwise orders.cdc.decimals=base64");
        }
        if (orders.decimalScale() == null || !amount.contains(column.name())) {
            throw Reason.UNKNOWN_SCALE.because(
                    is(column) + ", a decimal in base64 of unknown scale; " + giveScale(column.name()));
        }
        return EncodedDecimals.ofBase64(column, orders.decimalScale(), false);
    }

    /** Debezium encodes a DATETIME as if it were in UTC. */
    private JsonValue wallClock(JsonValue column) {
        if (orders.epochUnit() == EpochUnit.AUTO
                && column.isLong()
                && Math.abs(Long.parseLong(column.text())) < FEWEST_SECONDS) {
            throw Reason.BAD_TIME.because(
                    is(column) + ", which looks like a DATE, in days since 1970; have Debezium send schemas or, "
                            + "if it is an epoch number, set orders.epoch-unit");
        }
        return JsonValue.ofString(
                column.name(),
                Times.iso(new Field(column.name(), "").time(times, column)).replace("Z", ""));
    }

    private String giveScale(String column) {
        return "add " + column + "=SCALE to " + stream.prefix()
                + ".decimal-scales, with the column's digits after the point" + OR_SCHEMAS;
    }

    private static String is(JsonValue column) {
        return column.name() + " is " + Refusal.quote(column.text());
    }
}
