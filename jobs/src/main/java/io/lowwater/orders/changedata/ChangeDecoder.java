package io.lowwater.orders.changedata;

import io.lowwater.config.DwdSettings;
import io.lowwater.config.OrderSettings;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamId;
import io.lowwater.config.StreamSettings;
import io.lowwater.config.TableName;
import io.lowwater.core.Times;
import io.lowwater.format.Decoder;
import io.lowwater.format.Message;
import io.lowwater.format.Refusal.Reason;
import io.lowwater.format.envelope.Envelope;
import io.lowwater.format.envelope.Envelope.Operation;
import io.lowwater.format.registry.RegistryFraming;
import io.lowwater.orders.changedata.SourceChange.Outcome;
import io.lowwater.orders.fields.FieldFilter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Decodes a topic of change data. Every record that has an envelope gives one {@link SourceChange}, since a refused or filtered
 * change still ends the row's earlier version, and skipped ones are counted. A message always gives the same outcomes.
 */
public final class ChangeDecoder extends Decoder<SourceChange> {
    private static final int MOST_TABLES = 10_000;

    private final Function<Element, Envelope> envelopes;
    private final DwdSettings dwd;
    private final List<StreamSettings> streams;
    private final Map<StreamId, RowChangeReader> readers = new HashMap<>();

    /** Which stream reads each table that has been seen lately. Matching the patterns costs more than decoding a row. */
    private final Map<TableName, Optional<StreamSettings>> tables = new HashMap<>();

    private ChangeDecoder(Settings settings, String topic, OrderSettings.Format format) {
        super(
                format == OrderSettings.Format.DEBEZIUM
                        ? RegistryFraming.debezium(settings)
                        : RegistryFraming.plain(settings, /* readsKeys= */ true),
                FieldFilter.keepsAll(settings.dwd(), topic));
        envelopes = Envelope.reader(format);
        dwd = settings.dwd();
        streams = dwd.streamsIn(topic);
        streams.forEach(stream -> readers.put(stream.id(), new RowChangeReader(settings, stream)));
    }

    /** The decoder of a topic of change data, or of a dimension's plain messages. */
    public static Decoder<SourceChange> of(Settings settings, String topic) {
        StreamSettings first = settings.dwd().streamsIn(topic).get(0);
        return first.isChangeData()
                ? new ChangeDecoder(settings, topic, first.format())
                : new KeyedDecoder(settings, first);
    }

    @Override
    protected void skipEmpty(Message message, Outcomes<SourceChange> outcomes) {
        skip(Outcome.TOMBSTONE, TableName.NONE, LogPlace.inKafka(message.timestamp(), message.position(0)), outcomes);
    }

    @Override
    protected int decodeElement(Element element, Outcomes<SourceChange> outcomes) {
        if (!element.isObject()) {
            throw Reason.MALFORMED.because("expected a JSON object");
        }
        Message message = element.message();
        Envelope envelope = envelopes.apply(element);
        LogPlace first = place(envelope, message, element.index());
        if (envelope.rows().isEmpty() && envelope.operation() != Operation.TRUNCATE) {
            skip(Outcome.NOTICE, envelope.table(), first, outcomes);
            return 1;
        }
        StreamSettings stream = streamOf(envelope.table()).orElse(null);
        if (stream == null) {
            skip(Outcome.OTHER_TABLE, envelope.table(), first, outcomes);
            return 1;
        }
        if (envelope.operation() == Operation.TRUNCATE) {
            outcomes.accept(new SourceChange(Outcome.READ, envelope.table(), stream.id(), first, Times.NONE, null));
            return 1;
        }
        RowChangeReader reader = Objects.requireNonNull(readers.get(stream.id()));
        int index = element.index();
        for (Envelope.Row row : envelope.rows()) {
            Supplier<byte[]> payload = envelope.rows().size() == 1 ? element::payload : row.values()::sourceBytes;
            RowChangeReader.Result result = reader.read(envelope, row, place(envelope, message, index), payload);
            if (result.change().outcome() == Outcome.READ) {
                outcomes.accept(result.change());
            } else {
                outcomes.implied(result.change());
                if (result.refusal() != null) {
                    outcomes.refuse(
                            reader.fieldFilter().letter(result.refusal(), message, index, row.values(), payload));
                } else {
                    outcomes.skip(message.position(index));
                }
            }
            index++;
        }
        return envelope.rows().size();
    }

    private Optional<StreamSettings> streamOf(TableName table) {
        if (!table.equals(TableName.NONE)) {
            if (tables.size() > MOST_TABLES) {
                tables.clear();
            }
            return tables.computeIfAbsent(table, name -> dwd.readerOf(streams, name));
        }
        if (streams.size() > 1) {
            throw Reason.BAD_ENVELOPE.because(
                    "the message names no table, so it needs a topic of its own; unset orders.cdc.topic, "
                            + "and send each table to its stream's topic");
        }
        return Optional.of(streams.get(0));
    }

    private static LogPlace place(Envelope envelope, Message message, int index) {
        return new LogPlace(
                message.timestamp(),
                message.position(index),
                envelope.log().time(),
                envelope.log().position());
    }

    private static void skip(Outcome cause, TableName table, LogPlace place, Outcomes<SourceChange> outcomes) {
        outcomes.implied(new SourceChange(cause, table, null, place, Times.NONE, null));
        outcomes.skip(place.position());
    }
}
