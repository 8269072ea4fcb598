package io.lowwater.orders.changedata;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.config.Settings;
import io.lowwater.config.StreamSettings;
import io.lowwater.config.TableName;
import io.lowwater.core.Hashes;
import io.lowwater.format.Decoder;
import io.lowwater.format.Field;
import io.lowwater.format.JsonSelection;
import io.lowwater.format.JsonValue;
import io.lowwater.format.Message;
import io.lowwater.format.Refusal;
import io.lowwater.format.Refusal.Reason;
import io.lowwater.format.registry.RegistryFraming;
import io.lowwater.orders.OrderRecord;
import io.lowwater.orders.RowReader;
import io.lowwater.orders.changedata.SourceChange.Effect;
import io.lowwater.orders.changedata.SourceChange.Outcome;
import io.lowwater.orders.changedata.SourceChange.RowChange;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/**
 * Reads a dimension's topic of plain JSON as compaction does: a message replaces the one with its Kafka key, and a tombstone
 * deletes it. A row without a Kafka key of its own goes by its id.
 */
final class KeyedDecoder extends Decoder<SourceChange> {
    private final StreamColumns stream;
    private final RowReader reader;
    private final Field id;

    KeyedDecoder(Settings settings, StreamSettings dimension) {
        super(RegistryFraming.plain(settings, /* readsKeys= */ true), /* keepsRefused= */ false);
        stream = new StreamColumns(settings, dimension);
        reader = stream.reader();
        id = reader.field("id");
    }

    @Override
    protected void skipEmpty(Message message, Outcomes<SourceChange> outcomes) {
        byte[] key = message.key();
        if (message.value() == null && key != null) {
            outcomes.accept(change(Outcome.READ, message, 0, rowChange(Effect.DELETE, key, JsonValue.ABSENT, null)));
        } else {
            outcomes.skip(message.position(0));
        }
    }

    @Override
    protected int decodeElement(Element element, Outcomes<SourceChange> outcomes) {
        if (!element.isObject()) {
            throw Reason.MALFORMED.because("expected a JSON object");
        }
        Message message = element.message();
        byte[] key = element.inArray() ? null : message.key();
        RowImage image =
                RowImage.of(JsonSelection.EVERYTHING.read(element.text()).members());
        if (id.in(image.asObject()).isAbsent() && key != null) {
            image.columns().put(id.path(), idIn(key));
        }
        byte[] stored = stream.stored(image);
        JsonValue row = image.asObject();
        RowChange change = null;
        try {
            change = rowChange(
                    Effect.REPLACE, key != null ? key : reader.firstId(row).getBytes(UTF_8), row, stored);
            if (reader.keeps(row)) {
                reader.row(change.recordKey(), row, message.timestamp(), element.position());
                outcomes.accept(change(Outcome.READ, message, element.index(), change));
            } else {
                outcomes.implied(change(Outcome.FILTER, message, element.index(), change));
                outcomes.skip(element.position());
            }
        } catch (Refusal refusal) {
            outcomes.implied(change(Outcome.REFUSED, message, element.index(), change));
            outcomes.refuse(refusal.letter(message.topic(), element.position(), row.toJson()));
        }
        return 1;
    }

    /** The id that a Kafka key holds: as JSON, or else as its whole text. */
    private JsonValue idIn(byte[] key) {
        if (key.length > 0 && (key[0] == '{' || key[0] == '"')) {
            JsonValue json = JsonSelection.EVERYTHING.read(key);
            return (json.isObject() ? id.in(json) : json).named(id.path());
        }
        return JsonValue.ofString(id.path(), new String(key, UTF_8));
    }

    /** The Kafka key is stored as its hash, since it need not be text. */
    private RowChange rowChange(Effect effect, byte[] key, JsonValue row, byte @Nullable [] image) {
        String hash = Hashes.hex(new String(key, StandardCharsets.ISO_8859_1));
        long recordKey = OrderRecord.FIRST_ROW_KEY | Hashes.of61Bits(hash);
        return new RowChange(
                effect,
                new String[] {id.path()},
                hash,
                /* hashesKey= */ false,
                null,
                null,
                recordKey,
                stream.identity(row, recordKey),
                image,
                null);
    }

    private SourceChange change(Outcome outcome, Message message, int index, @Nullable RowChange row) {
        return new SourceChange(
                outcome,
                TableName.NONE,
                stream.settings().id(),
                LogPlace.inKafka(message.timestamp(), message.position(index)),
                Math.max(0, message.timestamp()),
                row);
    }
}
