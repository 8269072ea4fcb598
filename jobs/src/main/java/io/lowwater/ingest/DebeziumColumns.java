package io.lowwater.ingest;

import io.lowwater.config.EpochUnit;
import io.lowwater.ingest.Refusal.Reason;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Base64;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Debezium's encodings of DECIMAL and DATETIME, read with the message's schema where it has one. */
final class DebeziumColumns implements Columns {
    private static final Pattern BASE64 = Pattern.compile("[A-Za-z0-9+/]{2,100}+={0,2}");
    private static final String DECIMAL = "org.apache.kafka.connect.data.Decimal";

    private final int columns;
    private final @Nullable Integer givenScale;

    DebeziumColumns(Json json, int schema, @Nullable Integer givenScale) {
        columns = json.get(entry(json, json.get(schema, "fields"), "after"), "fields");
        this.givenScale = givenScale;
    }

    @Override
    public @Nullable String declaredNumber(Json json, int node) {
        String name = json.name(node);
        int column = entry(json, columns, name);
        if (json.type(node) == Json.Type.STRING && logicalType(json, column).equals(DECIMAL)) {
            return decimal(name, json.text(node), json.text(json.find(column, "parameters.scale")));
        }
        if (logicalType(json, column).equals("io.debezium.data.VariableScaleDecimal")) {
            return variableScale(json, node);
        }
        return null;
    }

    @Override
    public String number(Field field, Json json, int node) {
        if (json.isObject(node)) {
            return variableScale(json, node);
        }
        String declared = declaredNumber(json, node);
        if (declared != null) {
            return declared;
        }
        String text = json.text(node);
        // Without a schema, even "1234" may be base64.
        if (columns != Json.ABSENT || json.type(node) != Json.Type.STRING || !isBase64(text)) {
            return text;
        }
        return decimal(field.path(), text, givenScale == null ? "" : givenScale.toString());
    }

    /** A DATETIME is wall-clock time, encoded as if in UTC. Only a schema can tell a plain integer from it. */
    @Override
    public long time(Field field, Times times, Json json, int node) {
        int column = entry(json, columns, json.name(node));
        String type = logicalType(json, column);
        if (json.type(node) != Json.Type.NUMBER || (column != Json.ABSENT && type.isEmpty())) {
            return field.time(times, json, node);
        }
        Times encoded =
                switch (type) {
                    case "" -> times;
                    case "io.debezium.time.Timestamp", "org.apache.kafka.connect.data.Timestamp" ->
                        new Times(ZoneOffset.UTC, EpochUnit.MS);
                    case "io.debezium.time.MicroTimestamp" -> new Times(ZoneOffset.UTC, EpochUnit.US);
                    case "io.debezium.time.NanoTimestamp" -> new Times(ZoneOffset.UTC, EpochUnit.NS);
                    default ->
                        throw Reason.BAD_TIME.because(
                                field.path() + " is of type " + Refusal.quote(type) + "; expected a date with a time");
                };
        Instant asIfUtc = Instant.ofEpochMilli(field.time(encoded, json, node));
        long time = times.inZone(LocalDateTime.ofInstant(asIfUtc, ZoneOffset.UTC));
        if (!Limits.holdsTime(time)) {
            throw Reason.BAD_TIME.because(field.path() + " is outside the years 1000 to 9999");
        }
        return time;
    }

    private static String variableScale(Json json, int node) {
        return decimal(json.name(node), json.text(json.get(node, "value")), json.text(json.get(node, "scale")));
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

    private static String logicalType(Json json, int column) {
        return json.text(json.get(column, "name"));
    }

    /** The entry for a field in a schema's list of fields. */
    private static int entry(Json json, int fields, String name) {
        int entry = json.first(fields);
        while (entry != Json.ABSENT && !json.text(json.get(entry, "field")).equals(name)) {
            entry = json.next(fields, entry);
        }
        return entry;
    }
}
