package io.lowwater.dwd.join;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.config.ColumnType;
import io.lowwater.config.StreamColumn;
import io.lowwater.config.StreamDeclaration;
import io.lowwater.dwd.rows.Row;
import io.lowwater.format.Decoder;
import io.lowwater.format.JsonObject;
import io.lowwater.format.JsonSelection;
import io.lowwater.format.JsonValue;
import io.lowwater.format.LateDecoder;
import io.lowwater.format.Refusal;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A message of the late topic, as the reconciler needs it. The row itself is in PostgreSQL already, so this only names it.
 *
 * @param join the join's name
 * @param unstored the whole message, if an earlier release wrote it. Those left it to the reconciler to store the record.
 */
public record LateRecord(String join, Entry entry, @Nullable String unstored) {
    private static final String STORED = "stored";

    /** Decodes this pipeline's messages, whichever joins it has now. */
    public static Decoder<LateRecord> decoder(String pipelineId) {
        return new LateDecoder<>(pipelineId, LateRecord::read);
    }

    /** The message for a late row. It has the row's columns for other readers of the topic. A release fixes this form. */
    static byte[] message(Join join, Arriving late, String pipelineId) {
        Entry entry = late.entry();
        Side side = join.side(entry.isLeft());
        StreamDeclaration stream = side.stream().declaration();
        JsonObject json = new JsonObject()
                .text("stream", stream.name())
                .text("kind", side.stream().hasEvents() ? "event" : "row");
        if (join.settings().isBuiltIn()) {
            json.text("order_id", entry.key());
        } else {
            json.text("side", entry.isLeft() ? "left" : "right").text("join_key", entry.key());
        }
        String number = entry.token().split(":", 2)[0];
        json.number("key", number.equals("row") ? Row.ROW_KEY : Long.parseLong(number))
                .number("ts", entry.time());
        addColumns(json, side, columns(entry));
        return LateDecoder.withPosition(json, side.stream().topic(), late.position())
                .number("timestamp", late.timestamp())
                .text("join", join.name())
                .text("pipeline", pipelineId)
                .raw(STORED, "true")
                .bytes();
    }

    private static void addColumns(JsonObject json, Side side, JsonValue row) {
        JsonObject typed = new JsonObject();
        for (Side.Shown shown : side.shown()) {
            StreamColumn column = shown.column();
            JsonValue value = row.get(shown.name());
            String text = value.isNull() ? null : new String(value.toJson(), UTF_8);
            boolean isOwnId = column.name().equals(side.stream().declaration().idField());
            boolean isFiniteTime =
                    column.type() == ColumnType.TIMESTAMPTZ && value.text().endsWith("Z");
            switch (column.role()) {
                case ID ->
                    (isOwnId ? json : typed)
                            .raw(!isOwnId ? "order id" : side.join().isBuiltIn() ? column.name() : "id", text);
                case STANDARD -> json.raw(column.name(), text);
                case EXTRA -> json.text("extra", text);
                case TYPED ->
                    typed.raw(
                            column.name(),
                            isFiniteTime
                                    ? Long.toString(Instant.parse(value.text()).toEpochMilli())
                                    : text);
                default -> {}
            }
        }
        if (typed.members().length > 0) {
            json.text("columns", typed.toString());
        }
    }

    private static JsonValue columns(Entry entry) {
        try {
            return JsonSelection.EVERYTHING.read(
                    new JsonObject().addMembers(entry.members()).bytes());
        } catch (Refusal nestedTooDeep) {
            return JsonValue.ABSENT;
        }
    }

    private static LateRecord read(LateDecoder.Fields fields) {
        String stream = fields.id("stream");
        boolean hasSide = fields.text("side") != null;
        boolean isLeft = hasSide ? fields.id("side").equals("left") : stream.equals(StreamDeclaration.ORDERS.name());
        long number = fields.text("key") != null
                ? fields.whole("key")
                : fields.id("kind").equals("event") ? fields.time() : Row.ROW_KEY;
        String ownId = isLeft
                ? ""
                : fields.id(hasSide ? "id" : stream.equals(StreamDeclaration.LINES.name()) ? "line_id" : "payment_id");
        if (fields.text(STORED) == null) {
            // What the reconciler will need of the record is checked here, where a fault makes a dead letter.
            fields.position();
            fields.whole("timestamp");
            fields.id("kind");
        }
        return new LateRecord(
                fields.id("join"),
                Entry.naming(isLeft, fields.id(hasSide ? "join_key" : "order_id"), Side.token(isLeft, number, ownId)),
                fields.text(STORED) == null ? new String(fields.message().toJson(), UTF_8) : null);
    }
}
