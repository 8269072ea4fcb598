package io.lowwater.format.envelope;

import io.lowwater.format.JsonSelection;
import io.lowwater.format.JsonValue;
import io.lowwater.format.Refusal;
import io.lowwater.format.Refusal.Reason;
import io.lowwater.format.envelope.Envelope.Operation;
import java.nio.CharBuffer;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Maxwell's messages. Their values need no decoding. */
final class Maxwell {
    private Maxwell() {}

    static Envelope read(CharBuffer text, byte @Nullable [] kafkaKey) {
        JsonValue message = JsonSelection.EVERYTHING.read(text);
        String type = Envelope.required(message, "type", "Maxwell");
        if (type.matches("bootstrap-(start|complete)|(table|database)-.*|heartbeat")) {
            return Envelope.notice();
        }
        Operation operation =
                switch (type) {
                    case "insert" -> Operation.INSERT;
                    case "bootstrap-insert" -> Operation.SNAPSHOT;
                    case "update" -> Operation.SPARSE_UPDATE;
                    case "delete" -> Operation.DELETE;
                    default -> throw Envelope.unknown("Maxwell", "type", type);
                };
        // A delete needs nothing but the key.
        if (message.get("reason").isString() && operation != Operation.DELETE) {
            throw Reason.PARTIAL_ROW.because(
                    "Maxwell sent only the key of a row of "
                            + Refusal.quote(message.get("table").text()) + ", because of "
                            + Refusal.quote(message.get("reason").text())
                            + "; raise its kafka.max.request.size and the topic's max.message.bytes, and run `lowwater verify --source --repair`");
        }
        List<String> named = Envelope.texts(message.get("primary_key_columns"));
        return new Envelope(
                Envelope.tableName(message.get("database"), JsonValue.ABSENT, message.get("table")),
                operation,
                List.of(new Envelope.Row(message.get("data"), message.get("old"))),
                named.isEmpty() ? keyColumns(Envelope.keyAsJson(kafkaKey)) : named,
                Envelope.SourceLog.ofCommit(message.get("ts"), TimeUnit.SECONDS),
                ColumnTypes.PLAIN);
    }

    /** A key is {@code {"database":…,"table":…,"pk.id":1}}, or with {@code kafka_key_format=array}, {@code [DATABASE,TABLE,[{"id":1}]]}. */
    private static List<String> keyColumns(JsonValue key) {
        if (key.isArray()) {
            return key.members().stream()
                    .skip(2)
                    .flatMap(list -> list.members().stream())
                    .flatMap(column -> column.members().stream())
                    .map(JsonValue::name)
                    .toList();
        }
        return key.members().stream()
                .map(JsonValue::name)
                .filter(name -> name.startsWith("pk."))
                .map(name -> name.substring("pk.".length()))
                .toList();
    }
}
