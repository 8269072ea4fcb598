package io.lowwater.format.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.format.JsonValue;
import io.lowwater.format.registry.WriterSchemas.PayloadReader;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;

/**
 * Reads what an Avro converter of Kafka Connect wrote, and gives what Connect's {@code JsonConverter} would have written: a
 * schema and a payload. Debezium's types are then decoded in one place, whichever converter carried them.
 *
 * <p>The converters keep a column's Connect type in two properties of its Avro type. The schema that is made from those is
 * parsed with every message, so it lists only the columns that have such a type.
 */
final class ConnectJson {
    private static final String NAME = "connect.name";
    private static final String PARAMETERS = "connect.parameters";
    private static final String DECIMAL = "org.apache.kafka.connect.data.Decimal";

    private ConnectJson() {}

    static PayloadReader reader(Schema schema) {
        Schema record = withoutNull(schema);
        if (record.getType() != Schema.Type.RECORD) {
            return AvroToJson.plain(schema);
        }
        JsonValue described = JsonValue.ofObject("", List.of(fields(record, true)));
        byte[] start = ("{\"schema\":" + new String(described.toJson(), UTF_8) + ",\"payload\":").getBytes(UTF_8);
        return (bytes, from) -> {
            byte[] payload = AvroToJson.convert(schema, bytes, from, type -> type.getProp(NAME) != null);
            return ByteBuffer.allocate(start.length + payload.length + 1)
                    .put(start)
                    .put(payload)
                    .put((byte) '}')
                    .array();
        };
    }

    /** The columns are those of an envelope's {@code after}, or the outermost fields of a flattened record. */
    private static JsonValue fields(Schema record, boolean isOutermost) {
        List<JsonValue> fields = new ArrayList<>();
        for (Schema.Field field : record.getFields()) {
            Schema type = withoutNull(field.schema());
            List<JsonValue> entry = describe(type);
            if (isOutermost && field.name().equals("after") && type.getType() == Schema.Type.RECORD) {
                entry.add(fields(type, false));
            }
            if (!entry.isEmpty()) {
                entry.add(JsonValue.ofString("field", field.name()));
                fields.add(JsonValue.ofObject("", entry));
            }
        }
        return JsonValue.ofArray("fields", fields);
    }

    private static List<JsonValue> describe(Schema type) {
        List<JsonValue> entry = new ArrayList<>();
        String name = type.getProp(NAME);
        if (name != null) {
            entry.add(JsonValue.ofString("name", name));
        } else if (LogicalValues.typeOf(type).endsWith("decimal")) {
            // Such a column arrives as a number. With this name it loses the zeros after its point if it is an id.
            entry.add(JsonValue.ofString("name", DECIMAL));
        }
        if (type.getObjectProp(PARAMETERS) instanceof Map<?, ?> parameters) {
            entry.add(JsonValue.ofObject(
                    "parameters",
                    parameters.entrySet().stream()
                            .map(one ->
                                    JsonValue.ofString(String.valueOf(one.getKey()), String.valueOf(one.getValue())))
                            .toList()));
        }
        if (type.getType() == Schema.Type.ARRAY) {
            entry.add(JsonValue.ofObject("items", describe(withoutNull(type.getElementType()))));
        }
        return entry;
    }

    /** An optional value is a union of null and its type, in either order. */
    private static Schema withoutNull(Schema schema) {
        if (!schema.isUnion()) {
            return schema;
        }
        List<Schema> others = schema.getTypes().stream()
                .filter(type -> type.getType() != Schema.Type.NULL)
                .toList();
        return others.size() == 1 ? others.get(0) : schema;
    }
}
