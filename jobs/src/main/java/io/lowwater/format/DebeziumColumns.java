package io.lowwater.format;

import io.lowwater.config.EpochUnit;
import io.lowwater.core.Limits;
import io.lowwater.core.Times;
import io.lowwater.format.Refusal.Reason;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Base64;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Debezium's encodings of DECIMAL and DATETIME, read with the message's schema where it has one. */
final class DebeziumColumns implements ColumnTypes {
    private static final Pattern BASE64 = Pattern.compile("[A-Za-z0-9+/]{2,100}+={0,2}");
    private static final String DECIMAL = "org.apache.kafka.connect.data.Decimal";

    /** The schema's list of the row's columns; absent if the message has no schema. */
    private final JsonValue columns;

    private final @Nullable Integer givenScale;

    DebeziumColumns(JsonValue schema, @Nullable Integer givenScale) {
        columns = entry(schema.get("fields"), "after").get("fields");
        this.givenScale = givenScale;
    }

    @Override
    public @Nullable String declaredNumber(JsonValue value) {
        JsonValue column = entry(columns, value.name());
        if (value.isString() && logicalType(column).equals(DECIMAL)) {
            return decimal(
                    value.name(), value.text(), column.find("parameters.scale").text());
        }
        return logicalType(column).equals("io.debezium.data.VariableScaleDecimal") ? variableScale(value) : null;
    }

    @Override
    public String number(Field field, JsonValue value) {
        if (value.isObject()) {
            return variableScale(value);
        }
        String declared = declaredNumber(value);
        if (declared != null) {
            return declared;
        }
        // Without a schema, even "1234" may be base64.
        if (!columns.isAbsent() || !value.isString() || !isBase64(value.text())) {
            return value.text();
        }
        return decimal(field.path(), value.text(), givenScale == null ? "" : givenScale.toString());
    }

    /** A DATETIME is wall-clock time, encoded as if in UTC. Only a schema can tell a plain integer from it. */
    @Override
    public long time(Field field, Times times, JsonValue value) {
        JsonValue column = entry(columns, value.name());
        String type = logicalType(column);
        if (!value.isNumber() || (!column.isAbsent() && type.isEmpty())) {
            return field.time(times, value);
        }
        Times encoded =
                switch (type) {
                    case "" -> times;
                    case "io.debezium.time.Timestamp", "org.apache.kafka.connect.data.Timestamp" ->
                        EpochUnit.MS.times(ZoneOffset.UTC);
                    case "io.debezium.time.MicroTimestamp" -> EpochUnit.US.times(ZoneOffset.UTC);
                    case "io.debezium.time.NanoTimestamp" -> EpochUnit.NS.times(ZoneOffset.UTC);
                    default ->
                        throw Reason.BAD_TIME.because(
                                field.path() + " is of type " + Refusal.quote(type) + "; expected a date with a time");
                };
        Instant asIfUtc = Instant.ofEpochMilli(field.time(encoded, value));
        long time = times.inZone(LocalDateTime.ofInstant(asIfUtc, ZoneOffset.UTC));
        if (!Limits.holdsTime(time)) {
            throw Reason.BAD_TIME.because(field.path() + " is outside the years 1000 to 9999");
        }
        return time;
    }

    private static String variableScale(JsonValue value) {
        return decimal(
                value.name(), value.get("value").text(), value.get("scale").text());
    }

    private static String decimal(String name, String base64, String scale) {
        if (!isBase64(base64)) {
            throw Reason.BAD_NUMBER.because(name + " is " + Refusal.quote(base64) + "; expected a decimal in base64");
        }
        if (!scale.matches("-?\\d{1,2}")) {
            throw Reason.UNKNOWN_SCALE.because(name + " is " + Refusal.quote(base64) + ", a decimal in base64 of "
                    + "unknown scale; set orders.cdc.decimal-scale, or have Debezium send schemas");
        }
        return new BigDecimal(new BigInteger(Base64.getDecoder().decode(base64)), Integer.parseInt(scale))
                .toPlainString();
    }

    private static boolean isBase64(String text) {
        return text.length() % 4 == 0 && BASE64.matcher(text).matches();
    }

    private static String logicalType(JsonValue column) {
        return column.get("name").text();
    }

    /** The entry for a field in a schema's list of fields. */
    private static JsonValue entry(JsonValue fields, String name) {
        for (JsonValue entry : fields.members()) {
            if (entry.get("field").text().equals(name)) {
                return entry;
            }
        }
        return JsonValue.ABSENT;
    }
}
