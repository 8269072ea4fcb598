package io.lowwater.cli.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.lowwater.config.OrderSettings;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/** Sends the changes of generated rows as Maxwell does, or as Debezium does from PostgreSQL with a full replica identity. */
final class ChangeMessages {
    private static final Map<String, String> DEBEZIUM_OPS = Map.of("insert", "c", "update", "u", "delete", "d");

    private final Pipeline pipeline;
    private final boolean isDebezium;
    private long lsn;

    ChangeMessages(Pipeline pipeline) {
        this.pipeline = pipeline;
        isDebezium = pipeline.settings().orders().format() == OrderSettings.Format.DEBEZIUM;
    }

    /** A table, its topic, and the columns of its primary key. */
    record Table(String name, String topic, List<String> primaryKey) {}

    /** The type is {@code insert}, {@code update} or {@code delete}. Only Maxwell uses the given Kafka key. */
    void send(Table table, String maxwellKey, String type, ObjectNode row) {
        ObjectNode message = JsonNodeFactory.instance.objectNode();
        if (!isDebezium) {
            message.put("table", table.name()).put("type", type).set("data", row);
            pipeline.send(table.topic(), null, maxwellKey, message.toString().getBytes(UTF_8));
            return;
        }
        if (row.has("ts")) {
            row.put("ts", Instant.ofEpochMilli(row.get("ts").asLong()).toString());
        }
        message.put("op", DEBEZIUM_OPS.get(type)).set(type.equals("delete") ? "before" : "after", row);
        message.putObject("source")
                .put("connector", "postgresql")
                .put("db", "shop")
                .put("schema", "public")
                .put("table", table.name())
                .put("lsn", ++lsn);
        String key = row.deepCopy().retain(table.primaryKey()).toString();
        pipeline.send(table.topic(), null, key, message.toString().getBytes(UTF_8));
        if (type.equals("delete")) {
            pipeline.send(table.topic(), null, key, null);
        }
    }
}
