package io.lowwater.ingest;

import io.lowwater.config.OrderSettings;
import io.lowwater.config.Settings;
import io.lowwater.ingest.Decoder.Outcomes;
import io.lowwater.ingest.Envelope.Operation;
import io.lowwater.ingest.Envelope.Row;
import io.lowwater.ingest.OrderRecord.Kind;
import io.lowwater.ingest.Refusal.Reason;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads one plain order-side record, or one envelope of change data. */
final class OrderParser implements Batch.Element<OrderRecord> {
    private final OrderSettings orders;
    private final List<RowReader> readers;
    private final Json json = new Json();

    OrderParser(Settings settings, String topic) {
        orders = settings.orders();
        readers = orders.streams().stream()
                .filter(stream -> stream.topic().equals(topic))
                .map(stream -> new RowReader(settings, stream))
                .toList();
    }

    @Override
    public int decode(Message message, byte[] bytes, int from, int to, int index, Outcomes<OrderRecord> outcomes) {
        if (bytes[from] != '{') {
            throw Reason.MALFORMED.because("expected a JSON object");
        }
        json.read(bytes, from, to);
        return switch (orders.format()) {
            case JSON -> plain(message, index, outcomes);
            case MAXWELL -> changes(Envelope.maxwell(json), message, index, outcomes);
            case CANAL -> changes(Envelope.canal(json), message, index, outcomes);
            case DEBEZIUM -> changes(Envelope.debezium(json, orders.decimalScale()), message, index, outcomes);
        };
    }

    private int plain(Message message, int index, Outcomes<OrderRecord> outcomes) {
        RowReader reader = readers.get(0);
        if (reader.keeps(json, Json.ROOT)) {
            outcomes.accept(reader.record(Kind.EVENT, json, Json.ROOT, Columns.PLAIN, message, index));
        } else {
            outcomes.skip(message.position(index));
        }
        return 1;
    }

    private int changes(Envelope envelope, Message message, int first, Outcomes<OrderRecord> outcomes) {
        RowReader reader = reader(envelope);
        if (reader == null || envelope.rows().isEmpty()) {
            outcomes.skip(message.position(first));
            return 1;
        }
        int index = first;
        for (Row row : envelope.rows()) {
            try {
                change(reader, envelope, row, message, index, outcomes);
            } catch (Refusal refusal) {
                if (envelope.rows().size() == 1) {
                    throw refusal;
                }
                outcomes.refuse(refusal.letter(message, index, json.source(row.values())));
            }
            index++;
        }
        return envelope.rows().size();
    }

    private void change(
            RowReader reader, Envelope envelope, Row row, Message message, int index, Outcomes<OrderRecord> outcomes) {
        if (!json.isObject(row.values())) {
            throw Reason.BAD_ENVELOPE.because("the message holds no row; check orders.format");
        }
        OrderRecord record;
        if (envelope.operation() == Operation.DELETE) {
            record = reader.withdrawal(json, Json.ABSENT, row.values(), message, index);
        } else if (reader.keeps(json, row.values())) {
            record = reader.record(Kind.ROW, json, row.values(), envelope.columns(), message, index);
        } else {
            boolean update = envelope.operation() == Operation.UPDATE;
            record = update ? tryWithdrawal(reader, Json.ABSENT, row, message, index) : null;
        }
        if (envelope.operation() == Operation.UPDATE) {
            OrderRecord old = tryWithdrawal(reader, row.old(), row, message, index);
            if (old != null && (record == null || !sameIds(old, record))) {
                outcomes.implied(old);
            }
        }
        if (record == null) {
            outcomes.skip(message.position(index));
        } else {
            outcomes.accept(record);
        }
    }

    /** Null if the ids are invalid, in which case no such row was ever accepted. */
    private @Nullable OrderRecord tryWithdrawal(RowReader reader, int changed, Row row, Message message, int index) {
        try {
            return reader.withdrawal(json, changed, row.values(), message, index);
        } catch (Refusal invalidIds) {
            return null;
        }
    }

    private @Nullable RowReader reader(Envelope envelope) {
        for (RowReader reader : readers) {
            if (reader.reads(envelope.database(), envelope.table())) {
                return reader;
            }
        }
        return null;
    }

    private static boolean sameIds(OrderRecord a, OrderRecord b) {
        return a.orderId().equals(b.orderId()) && a.id().equals(b.id());
    }
}
