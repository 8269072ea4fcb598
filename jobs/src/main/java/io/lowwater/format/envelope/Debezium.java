package io.lowwater.format.envelope;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.config.TableName;
import io.lowwater.format.Decoder;
import io.lowwater.format.JsonSelection;
import io.lowwater.format.JsonValue;
import io.lowwater.format.Message;
import io.lowwater.format.Refusal;
import io.lowwater.format.Refusal.Reason;
import io.lowwater.format.envelope.Envelope.Operation;
import io.lowwater.format.envelope.Envelope.SourceLog;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Debezium's messages, with or without their schema, and whole or flattened by its {@code ExtractNewRecordState}. */
public final class Debezium {
    /** Most of a message is the schema, of which only the columns' logical types matter. */
    static final JsonSelection PARTS = JsonSelection.narrowedTo(Stream.of("schema.fields.", "schema.fields.fields.")
            .flatMap(level -> Stream.of("field", "name", "parameters", "items").map(part -> level + part))
            .toList());

    private static final String PLACEHOLDER = "__debezium_unavailable_value";
    private static final byte[] PLACEHOLDER_BYTES = PLACEHOLDER.getBytes(UTF_8);

    /** The placeholder in a column of text, of bytes in each of three encodings, and of {@code hstore}. */
    private static final Set<String> PLACEHOLDERS = Set.of(
            PLACEHOLDER,
            Base64.getEncoder().encodeToString(PLACEHOLDER_BYTES),
            HexFormat.of().formatHex(PLACEHOLDER_BYTES),
            "{\"" + PLACEHOLDER + "\":\"" + PLACEHOLDER + "\"}");

    /** The placeholder in an array of text, of UUIDs and of integers. */
    private static final Set<List<String>> ARRAY_PLACEHOLDERS = Set.of(
            List.of(PLACEHOLDER),
            List.of(Base64.getEncoder().encodeToString(PLACEHOLDER_BYTES)),
            List.of(UUID.nameUUIDFromBytes(PLACEHOLDER_BYTES).toString()),
            PLACEHOLDER.chars().mapToObj(Integer::toString).toList());

    private static final Pattern BINLOG_FILE = Pattern.compile(".*\\.(\\d{1,7})");

    private Debezium() {}

    /** Whether the value stands for a long one that an update did not change, and that PostgreSQL therefore did not log. */
    public static boolean isPlaceholder(JsonValue column) {
        if (column.isArray()) {
            return column.members().size() <= PLACEHOLDER.length()
                    && ARRAY_PLACEHOLDERS.contains(Envelope.texts(column));
        }
        return column.isString()
                ? PLACEHOLDERS.contains(column.text())
                : !column.get(PLACEHOLDER).isAbsent();
    }

    /**
     * The delete that a tombstone with this key stands for. Its table is the one that the table router has put in the key, or else the one
     * after which the key's schema is named. Both start with the topic prefix, which is left out.
     */
    public static Envelope tombstone(byte[] kafkaKey) {
        JsonValue message = Envelope.keyAsJson(kafkaKey);
        JsonValue key = payloadOf(message);
        String routed = key.get("__dbz__physicalTableIdentifier").text();
        String[] parts = (routed.isEmpty() ? message.find("schema.name").text().replaceFirst("\\.Key$", "") : routed)
                .split("\\.", -1);
        String schema = parts.length > 2 ? parts[parts.length - 2] : "";
        JsonValue row = JsonValue.ofObject(
                "",
                key.members().stream()
                        .filter(column -> !column.name().startsWith("__dbz__"))
                        .toList());
        return new Envelope(
                schema.isEmpty() ? TableName.NONE : new TableName(schema, schema, parts[parts.length - 1]),
                Operation.DELETE,
                List.of(new Envelope.Row(row, JsonValue.ABSENT)),
                row.members().stream().map(JsonValue::name).toList(),
                SourceLog.NONE,
                key.equals(message) ? null : new DebeziumTypes(message.find("schema.fields")));
    }

    static Function<Decoder.Element, Envelope> reader() {
        RepeatedSchemas schemas = new RepeatedSchemas(PARTS);
        RepeatedSchemas keySchemas = new RepeatedSchemas(PARTS);
        return element -> read(schemas.read(element), keyColumns(keySchemas, element.message()));
    }

    /** A Kafka key that is no JSON object names no columns. */
    private static List<String> keyColumns(RepeatedSchemas schemas, Message message) {
        byte[] key = message.key();
        List<String> names = new ArrayList<>(2);
        try {
            JsonValue json = key == null || key.length == 0 || key[0] != '{'
                    ? JsonValue.ABSENT
                    : schemas.read(new Decoder.Element(message, key, 0, key.length, 0, false));
            payloadOf(json).members().forEach(column -> names.add(column.name()));
        } catch (Refusal notJson) {
            return List.of();
        }
        // Debezium's table router adds such a field to the key.
        names.removeIf(name -> name.startsWith("__dbz__"));
        return names;
    }

    private static Envelope read(JsonValue message, List<String> key) {
        JsonValue payload = payloadOf(message);
        JsonValue schema = payload.equals(message)
                ? JsonValue.ABSENT
                : message.get("schema").get("fields");
        if (!payload.get("__deleted").isAbsent()) {
            return flattened(payload, schema, key);
        }
        if (payload.isNull() || isNotice(payload)) {
            return Envelope.notice();
        }
        if (!payload.get("op").isString()) {
            throw Reason.BAD_ENVELOPE.because(
                    "the message has no op, which Debezium always writes; check orders.format or, for a flattened record, "
                            + "set delete.tombstone.handling.mode=rewrite in the connector's transform, so that deletes arrive");
        }
        Operation operation = operation(payload.get("op").text());
        JsonValue source = payload.get("source");
        if (source.get("connector").text().equals("mongodb")) {
            throw Reason.BAD_ENVELOPE.because(
                    "the message is from Debezium's connector for MongoDB, whose documents Lowwater does not read; it takes the rows of tables");
        }
        JsonValue before = payload.get("before");
        return new Envelope(
                Envelope.tableName(source.get("db"), source.get("schema"), source.get("table")),
                operation,
                operation == Operation.TRUNCATE || operation == Operation.NOTICE
                        ? List.of()
                        : List.of(new Envelope.Row(
                                operation == Operation.DELETE ? before : payload.get("after"), before)),
                key,
                log(source),
                schema.isAbsent()
                        ? null
                        : new DebeziumTypes(DebeziumTypes.entry(schema, "after").get("fields")));
    }

    /** A flattened record is the row itself, with the fields of the envelope that the transform has added after two underscores. */
    private static Envelope flattened(JsonValue row, JsonValue schema, List<String> key) {
        JsonValue source = JsonValue.ofObject(
                "",
                row.members().stream()
                        .filter(member -> member.name().startsWith("__"))
                        .map(member -> member.named(member.name().replaceFirst("^__(source_)?", "")))
                        .toList());
        JsonValue columns = JsonValue.ofObject(
                "",
                row.members().stream()
                        .filter(member -> !member.name().startsWith("__"))
                        .toList());
        Operation operation = source.get("deleted").text().equals("true")
                ? Operation.DELETE
                : source.get("op").text().matches("[cr]")
                        ? operation(source.get("op").text())
                        : Operation.UPDATE;
        return new Envelope(
                Envelope.tableName(source.get("db"), source.get("schema"), source.get("table")),
                operation,
                List.of(new Envelope.Row(columns, JsonValue.ABSENT)),
                key,
                new SourceLog(SourceLog.UNKNOWN, SourceLog.UNKNOWN, true, SourceLog.UNKNOWN),
                schema.isAbsent() ? null : new DebeziumTypes(schema));
    }

    /** A flattened row may have a column of that name. */
    private static JsonValue payloadOf(JsonValue message) {
        return message.get("payload").isAbsent() || !message.get("__deleted").isAbsent()
                ? message
                : message.get("payload");
    }

    private static Operation operation(String op) {
        return switch (op) {
            case "c" -> Operation.INSERT;
            case "r" -> Operation.SNAPSHOT;
            case "u" -> Operation.UPDATE;
            case "d" -> Operation.DELETE;
            case "t" -> Operation.TRUNCATE;
            case "m" -> Operation.NOTICE;
            default -> throw Envelope.unknown("Debezium", "op", op);
        };
    }

    /** PostgreSQL's position is its LSN. MySQL's is the number of the binary log's file, and below that the offset in it. */
    private static SourceLog log(JsonValue source) {
        long position = SourceLog.numberIn(source.get("lsn"));
        Matcher file = BINLOG_FILE.matcher(source.get("file").text());
        if (file.matches() && source.get("pos").isLong()) {
            position = (Long.parseLong(file.group(1)) << 38) + SourceLog.numberIn(source.get("pos"));
        }
        // Some connectors give a snapshot's rows the time zero.
        long time =
                SourceLog.ofCommit(source.get("ts_ms"), TimeUnit.MILLISECONDS).committedAt();
        return new SourceLog(time, position, source.get("connector").text().equals("postgresql"), time);
    }

    /** Whether the payload is a schema change, a transaction's boundary, or a heartbeat, which has nothing but a time. */
    private static boolean isNotice(JsonValue payload) {
        return !payload.get("ddl").isAbsent()
                || !payload.get("event_count").isAbsent()
                || (payload.members().size() == 1 && !payload.get("ts_ms").isAbsent());
    }
}
