package io.lowwater.orders;

import io.lowwater.config.OrderStream;
import io.lowwater.config.Setting;
import io.lowwater.format.DeadLetter;
import io.lowwater.format.Decoder;
import io.lowwater.format.Field;
import io.lowwater.format.JsonObject;
import io.lowwater.format.JsonSelection;
import io.lowwater.format.LateDecoder;
import io.lowwater.format.Refusal;
import io.lowwater.orders.OrderRecord.Kind;
import java.nio.CharBuffer;
import java.util.List;

/**
 * An order, a line or a payment that one of the joins leaves to the reconciler.
 *
 * @param join the join, named by its partners
 * @param isUntracked whether it is a change-data row that release 0.1.0 sent, which kept no source rows
 */
public record LateOrder(OrderStream join, OrderRecord record, boolean isUntracked) {
    private static final List<OrderStream> JOINS = List.of(OrderStream.LINES, OrderStream.PAYMENTS);
    private static final List<Kind> KINDS = List.of(Kind.values());

    public LateOrder(OrderStream join, OrderRecord record) {
        this(join, record, false);
    }

    /** Decodes this pipeline's messages on the late topic. */
    public static Decoder<LateOrder> decoder(String pipelineId) {
        return new LateDecoder<>(pipelineId, LateOrder::read);
    }

    /** The dead letter of a record that a store refuses. */
    static DeadLetter letter(OrderRecord record, String sourceTopic, Refusal why) {
        return why.of(record.orderId())
                .letter(
                        sourceTopic,
                        record.position(),
                        json(record, sourceTopic).bytes());
    }

    /** Its message on the late topic. A release fixes this form. */
    byte[] toMessage(String sourceTopic, String pipelineId) {
        return json(record, sourceTopic)
                .text("join", join.word())
                .text("pipeline", pipelineId)
                .bytes();
    }

    private static JsonObject json(OrderRecord record, String sourceTopic) {
        OrderStream stream = record.stream();
        JsonObject json = new JsonObject()
                .text("stream", stream.word())
                .text("kind", Setting.word(record.kind()))
                .text("order_id", record.orderId());
        if (!record.isOrder()) {
            json.text(stream.idField(), record.id());
        }
        if (record.kind() != Kind.EVENT) {
            json.number("key", record.key());
        }
        if (!record.isWithdrawal()) {
            json.number("ts", record.ts()).text(stream.labelField(), record.label());
            if (stream.hasQuantity()) {
                json.number("quantity", record.quantity());
            }
            json.number(stream.amountField(), record.amount()).text("extra", record.extra());
        }
        return LateDecoder.withPosition(json, sourceTopic, record.position()).number("timestamp", record.timestamp());
    }

    private static LateOrder read(LateDecoder.Fields fields) {
        OrderStream join = fields.choice("join", JOINS);
        OrderStream stream = fields.choice("stream", List.of(OrderStream.ORDERS, join));
        Kind kind = fields.choice("kind", KINDS);
        String orderId = fields.id("order_id");
        String id = stream == OrderStream.ORDERS ? "" : fields.id(stream.idField());
        long timestamp = fields.whole("timestamp");
        boolean hasKey = fields.text("key") != null;
        long rowKey = hasKey ? Math.max(OrderRecord.FIRST_ROW_KEY, fields.whole("key")) : OrderRecord.ROW_KEY;
        if (kind == Kind.WITHDRAWAL) {
            return new LateOrder(
                    join, OrderRecord.withdrawal(stream, orderId, id, rowKey, timestamp, fields.position()));
        }
        String label = fields.text(stream.labelField());
        String extra = fields.text("extra");
        return new LateOrder(
                join,
                new OrderRecord(
                        stream,
                        kind,
                        orderId,
                        id,
                        kind == Kind.ROW ? rowKey : fields.time(),
                        fields.time(),
                        label == null ? null : new Field(stream.labelField(), "").label(label),
                        fields.decimal("quantity"),
                        fields.decimal(stream.amountField()),
                        extra == null
                                ? null
                                : OtherFields.of(
                                        JsonSelection.EVERYTHING.read(CharBuffer.wrap(extra.toCharArray())), List.of()),
                        timestamp,
                        fields.position()),
                kind == Kind.ROW && !hasKey);
    }
}
