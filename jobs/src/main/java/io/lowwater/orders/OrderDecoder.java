package io.lowwater.orders;

import io.lowwater.config.OrderSettings;
import io.lowwater.config.Settings;
import io.lowwater.format.ColumnTypes;
import io.lowwater.format.Decoder;
import io.lowwater.format.Envelope;
import io.lowwater.format.Envelope.Operation;
import io.lowwater.format.Envelope.Row;
import io.lowwater.format.JsonSelection;
import io.lowwater.format.JsonValue;
import io.lowwater.format.Message;
import io.lowwater.format.Refusal;
import io.lowwater.format.Refusal.Reason;
import io.lowwater.orders.OrderRecord.Kind;
import java.nio.CharBuffer;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Decodes one of the orders job's topics: plain records, or envelopes of change data. A message always gives the same outcomes. */
public final class OrderDecoder extends Decoder<OrderRecord> {
    private final OrderSettings orders;

    /** One for each stream that the topic carries. */
    private final List<RowReader> readers;

    public OrderDecoder(Settings settings, String topic) {
        orders = settings.orders();
        readers = orders.streams().stream()
                .filter(stream -> stream.topic().equals(topic))
                .map(stream -> new RowReader(settings, stream))
                .toList();
    }

    @Override
    protected int decodeElement(Element element, Outcomes<OrderRecord> outcomes) {
        if (!element.isObject()) {
            throw Reason.MALFORMED.because("expected a JSON object");
        }
        CharBuffer text = element.text();
        return orders.format() == OrderSettings.Format.JSON
                ? plain(JsonSelection.EVERYTHING.read(text), element, outcomes)
                : changes(envelope(text), element, outcomes);
    }

    /** The table, after its database, whose rows the message changes. A message that is not one such envelope has none. */
    public Optional<String> tableOf(Message message) {
        byte[] bytes = message.value();
        if (bytes == null || orders.format() == OrderSettings.Format.JSON) {
            return Optional.empty();
        }
        try {
            Envelope envelope = envelope(new Element(message, bytes, 0, bytes.length, 0, false).text());
            return envelope.rows().isEmpty()
                    ? Optional.empty()
                    : Optional.of((envelope.database().isEmpty() ? "" : envelope.database() + ".") + envelope.table());
        } catch (Refusal noEnvelope) {
            return Optional.empty();
        }
    }

    private Envelope envelope(CharBuffer text) {
        return switch (orders.format()) {
            case MAXWELL -> Envelope.maxwell(JsonSelection.EVERYTHING.read(text));
            case CANAL -> Envelope.canal(JsonSelection.EVERYTHING.read(text));
            case DEBEZIUM -> Envelope.debezium(Envelope.DEBEZIUM_PARTS.read(text), orders.decimalScale());
            case JSON -> throw new IllegalStateException("plain records have no envelope");
        };
    }

    private int plain(JsonValue row, Element element, Outcomes<OrderRecord> outcomes) {
        RowReader reader = readers.get(0);
        if (reader.keeps(row)) {
            outcomes.accept(reader.record(Kind.EVENT, row, ColumnTypes.PLAIN, element.message(), element.index()));
        } else {
            outcomes.skip(element.position());
        }
        return 1;
    }

    private int changes(Envelope envelope, Element element, Outcomes<OrderRecord> outcomes) {
        RowReader reader = readerOf(envelope);
        if (reader == null || envelope.rows().isEmpty()) {
            outcomes.skip(element.position());
            return 1;
        }
        int index = element.index();
        for (Row row : envelope.rows()) {
            try {
                change(reader, envelope, row, element.message(), index, outcomes);
            } catch (Refusal refusal) {
                if (envelope.rows().size() == 1) {
                    throw refusal;
                }
                outcomes.refuse(
                        refusal.letter(element.message(), index, row.values().sourceBytes()));
            }
            index++;
        }
        return envelope.rows().size();
    }

    private static void change(
            RowReader reader, Envelope envelope, Row row, Message message, int index, Outcomes<OrderRecord> outcomes) {
        if (!row.values().isObject()) {
            throw Reason.BAD_ENVELOPE.because("the message holds no row; check orders.format");
        }
        boolean update = envelope.operation() == Operation.UPDATE;
        OrderRecord record;
        if (envelope.operation() == Operation.DELETE) {
            record = reader.withdrawal(JsonValue.ABSENT, row.values(), message, index);
        } else if (reader.keeps(row.values())) {
            record = reader.record(Kind.ROW, row.values(), envelope.columns(), message, index);
        } else {
            // The row may have passed the filter before this update.
            record = update ? tryWithdrawal(reader, JsonValue.ABSENT, row, message, index) : null;
        }
        OrderRecord underOldIds = update ? tryWithdrawal(reader, row.old(), row, message, index) : null;
        if (underOldIds != null && (record == null || !sameIds(underOldIds, record))) {
            outcomes.implied(underOldIds);
        }
        if (record == null) {
            outcomes.skip(message.position(index));
        } else {
            outcomes.accept(record);
        }
    }

    /** Returns null if the ids are invalid, in which case no such row was ever accepted. */
    private static @Nullable OrderRecord tryWithdrawal(
            RowReader reader, JsonValue old, Row row, Message message, int index) {
        try {
            return reader.withdrawal(old, row.values(), message, index);
        } catch (Refusal invalidIds) {
            return null;
        }
    }

    private @Nullable RowReader readerOf(Envelope envelope) {
        for (RowReader reader : readers) {
            if (reader.reads(envelope.database(), envelope.table())) {
                return reader;
            }
        }
        return null;
    }

    private static boolean sameIds(OrderRecord one, OrderRecord other) {
        return one.orderId().equals(other.orderId()) && one.id().equals(other.id());
    }
}
