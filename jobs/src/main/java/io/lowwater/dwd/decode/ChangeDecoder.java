package io.lowwater.dwd.decode;

import io.lowwater.config.DwdSettings;
import io.lowwater.config.OrderSettings;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamSettings;
import io.lowwater.config.TableName;
import io.lowwater.core.Times;
import io.lowwater.dwd.decode.Change.Outcome;
import io.lowwater.dwd.fields.FieldFilter;
import io.lowwater.dwd.rows.LogPlace;
import io.lowwater.format.Decoder;
import io.lowwater.format.JsonValue;
import io.lowwater.format.Message;
import io.lowwater.format.Refusal;
import io.lowwater.format.Refusal.Reason;
import io.lowwater.format.envelope.Debezium;
import io.lowwater.format.envelope.Envelope;
import io.lowwater.format.envelope.Envelope.Operation;
import io.lowwater.format.registry.RegistryFraming;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Decodes a topic of change data. Every record that has an envelope gives one {@link Change}, since a refused or filtered change still
 * ends the row's earlier version, and skipped ones are counted.
 */
final class ChangeDecoder extends Decoder<Change> {
    private static final int MOST_TABLES = 10_000;

    private final Function<Element, Envelope> envelopes;
    private final @Nullable Function<JsonValue, StreamSettings> streamOfRow;
    private final DwdSettings dwd;
    private final List<StreamSettings> streams;
    private final Map<String, RowChangeReader> readers = new HashMap<>();

    /** Which stream reads each table that has been seen lately. Matching the patterns costs more than decoding a row. */
    private final Map<TableName, Optional<StreamSettings>> tables = new HashMap<>();

    /** The last message that had an envelope, and whether that was a delete. */
    private @Nullable Message previous;

    private boolean previousDeletes;

    ChangeDecoder(
            Settings settings,
            StreamSettings first,
            boolean withFields,
            @Nullable Function<JsonValue, StreamSettings> streamOfRow) {
        super(
                first.format() == OrderSettings.Format.DEBEZIUM
                        ? RegistryFraming.debezium(settings)
                        : RegistryFraming.plain(settings, /* readsKeys= */ true),
                FieldFilter.keepsAll(settings.dwd(), first.topic()));
        this.streamOfRow = streamOfRow;
        envelopes = Envelope.reader(first.format());
        dwd = settings.dwd();
        streams = dwd.streamsIn(first.topic());
        streams.forEach(stream -> readers.put(stream.name(), new RowChangeReader(settings, stream, withFields)));
    }

    @Override
    protected void skipEmpty(Message message, Outcomes<Change> outcomes) {
        Change delete = message.value() == null && streams.get(0).format() == OrderSettings.Format.DEBEZIUM
                ? deleteBehind(message)
                : null;
        if (delete != null) {
            outcomes.accept(delete);
        } else {
            skip(
                    Outcome.TOMBSTONE,
                    Envelope.notice(),
                    LogPlace.inKafka(message.timestamp(), message.position(0)),
                    outcomes);
        }
    }

    @Override
    protected int decodeElement(Element element, Outcomes<Change> outcomes) {
        if (!element.isObject()) {
            throw Reason.MALFORMED.because("expected a JSON object");
        }
        Message message = element.message();
        previous = null;
        Envelope envelope = envelopes.apply(element);
        previous = message;
        previousDeletes = envelope.operation() == Operation.DELETE;
        LogPlace first = place(envelope, message, element.index());
        if (envelope.rows().isEmpty() && envelope.operation() != Operation.TRUNCATE) {
            skip(Outcome.NOTICE, envelope, first, outcomes);
            return 1;
        }
        StreamSettings stream = streamOf(envelope).orElse(null);
        if (stream == null) {
            skip(Outcome.OTHER_TABLE, envelope, first, outcomes);
            return 1;
        }
        if (envelope.operation() == Operation.TRUNCATE) {
            outcomes.accept(new Change(
                    Outcome.READ,
                    envelope.table(),
                    stream.name(),
                    first,
                    Times.NONE,
                    envelope.log().committedAt(),
                    /* isOfSnapshot= */ false,
                    null));
            return 1;
        }
        RowChangeReader reader = readerOf(stream);
        int index = element.index();
        for (Envelope.Row row : envelope.rows()) {
            RowChangeReader.Result result = reader.read(envelope, row, place(envelope, message, index));
            if (result.change().outcome() == Outcome.READ) {
                outcomes.accept(result.change());
            } else if (result.refusal() != null) {
                outcomes.implied(result.change());
                Supplier<byte[]> payload = envelope.rows().size() == 1 ? element::payload : row.values()::sourceBytes;
                outcomes.refuse(reader.fieldFilter().letter(result.refusal(), message, index, row.values(), payload));
            } else {
                outcomes.implied(result.change());
                outcomes.skip(message.position(index));
            }
            index++;
        }
        return envelope.rows().size();
    }

    /**
     * Debezium sends a tombstone right after each delete, and compaction may then leave only the tombstone. Such a lone one deletes the
     * row that its key names. On a shared topic, a key that does not name its table could be any table's. It then counts only if exactly
     * one stream has such a primary key, and the message before it is known and is not its own delete.
     */
    private @Nullable Change deleteBehind(Message tombstone) {
        Message before = previous != null && previous.partition() == tombstone.partition() ? previous : null;
        byte[] key = keyAsText(tombstone);
        if (key == null || (before != null && previousDeletes && Arrays.equals(before.key(), key))) {
            return null;
        }
        try {
            Envelope delete = Debezium.tombstone(key);
            boolean isCertain = streams.size() == 1 || !delete.table().equals(TableName.NONE);
            List<StreamSettings> candidates = delete.table().equals(TableName.NONE)
                    ? streams
                    : dwd.readerOf(streams, delete.table()).stream().toList();
            List<StreamSettings> keyed = candidates.stream()
                    .filter(stream -> readerOf(stream).isKeyedBy(delete, isCertain))
                    .toList();
            if (keyed.size() != 1 || (!isCertain && before == null)) {
                return null;
            }
            Change change = readerOf(keyed.get(0))
                    .read(delete.withoutTable(), delete.rows().get(0), place(delete, tombstone, 0))
                    .change();
            return change.outcome() == Outcome.READ ? change : null;
        } catch (Refusal noKey) {
            return null;
        }
    }

    private RowChangeReader readerOf(StreamSettings stream) {
        return Objects.requireNonNull(readers.get(stream.name()));
    }

    private Optional<StreamSettings> streamOf(Envelope envelope) {
        if (!envelope.table().equals(TableName.NONE)) {
            if (tables.size() > MOST_TABLES) {
                tables.clear();
            }
            return tables.computeIfAbsent(envelope.table(), name -> dwd.readerOf(streams, name));
        }
        if (streamOfRow != null && !envelope.rows().isEmpty()) {
            return Optional.of(streamOfRow.apply(envelope.rows().get(0).values()));
        }
        if (streams.size() > 1) {
            throw Reason.BAD_ENVELOPE.because(
                    "the message names no table, so it needs a topic of its own; unset orders.cdc.topic, and send each table to its stream's topic");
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

    private static void skip(Outcome cause, Envelope envelope, LogPlace place, Outcomes<Change> outcomes) {
        outcomes.implied(new Change(
                cause,
                envelope.table(),
                null,
                place,
                Times.NONE,
                envelope.log().committedAt(),
                /* isOfSnapshot= */ false,
                null));
        outcomes.skip(place.position());
    }
}
