package io.lowwater.dwd.decode;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.config.Settings;
import io.lowwater.config.StreamSettings;
import io.lowwater.config.TableName;
import io.lowwater.core.Hashes;
import io.lowwater.dwd.decode.Change.Effect;
import io.lowwater.dwd.decode.Change.Outcome;
import io.lowwater.dwd.decode.Change.RowChange;
import io.lowwater.dwd.rows.LogPlace;
import io.lowwater.dwd.rows.Row;
import io.lowwater.dwd.rows.Row.State;
import io.lowwater.dwd.rows.RowReader;
import io.lowwater.format.Decoder;
import io.lowwater.format.JsonSelection;
import io.lowwater.format.JsonValue;
import io.lowwater.format.Message;
import io.lowwater.format.Refusal.Reason;
import io.lowwater.format.envelope.Envelope.SourceLog;
import io.lowwater.format.registry.RegistryFraming;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Reads a dimension's topic of plain JSON as compaction does: a message replaces the one with its Kafka key, and a tombstone deletes it.
 * A row without a Kafka key of its own goes by its id.
 */
final class KeyedDecoder extends Decoder<Change> {
    private final RowReader reader;
    private final List<String> idFields;
    private final boolean withFields;

    KeyedDecoder(Settings settings, StreamSettings dimension, boolean withFields) {
        super(
                RegistryFraming.plain(settings, /* readsKeys= */ true),
                !dimension.shape().leavesFieldsOut());
        this.withFields = withFields;
        reader = new RowReader(settings, dimension);
        idFields = reader.layout().idColumns().get(0).fields();
    }

    @Override
    protected void skipEmpty(Message message, Outcomes<Change> outcomes) {
        byte[] key = message.value() == null ? keyAsText(message) : null;
        if (key == null) {
            outcomes.skip(message.position(0));
        } else {
            outcomes.accept(change(
                    Outcome.READ,
                    message,
                    0,
                    new RowChange(
                            Effect.DELETE,
                            key(key),
                            State.DELETED,
                            reader.idsOnly(JsonValue.ABSENT),
                            null,
                            EventDecoder.NONE)));
        }
    }

    @Override
    protected int decodeElement(Element element, Outcomes<Change> outcomes) {
        if (!element.isObject()) {
            throw Reason.MALFORMED.because("expected a JSON object");
        }
        Message message = element.message();
        byte[] kafkaKey = element.inArray() ? null : message.key();
        List<JsonValue> members =
                new ArrayList<>(JsonSelection.EVERYTHING.read(element.text()).members());
        for (String name : kafkaKey == null ? List.<String>of() : idFields) {
            if (JsonValue.ofObject("", members).find(name).isAbsent()) {
                members.add(idIn(Objects.requireNonNull(kafkaKey), name));
            }
        }
        JsonValue fields = reader.fieldFilter().apply(JsonValue.ofObject("", members));
        RowReader.Result result = reader.read(fields, message.timestamp(), false);
        byte[] key = kafkaKey != null ? kafkaKey : result.values().firstId().getBytes(UTF_8);
        RowChange row = kafkaKey == null && key.length == 0
                ? null
                : new RowChange(
                        Effect.REPLACE,
                        key(key),
                        result.state(),
                        result.values(),
                        withFields ? fields.toJson() : null,
                        EventDecoder.NONE);
        if (result.refusal() != null) {
            outcomes.implied(change(Outcome.REFUSED, message, element.index(), row));
            outcomes.refuse(result.refusal().letter(message.topic(), element.position(), fields.toJson()));
        } else if (result.state() == State.LIVE) {
            outcomes.accept(change(Outcome.READ, message, element.index(), row));
        } else {
            outcomes.implied(change(Outcome.FILTER, message, element.index(), row));
            outcomes.skip(element.position());
        }
        return 1;
    }

    /** The id that a Kafka key holds: as JSON, or else as its whole text. */
    private static JsonValue idIn(byte[] key, String name) {
        if (key.length > 0 && (key[0] == '{' || key[0] == '"')) {
            JsonValue json = JsonSelection.EVERYTHING.read(key);
            return (json.isObject() ? json.find(name) : json).named(name);
        }
        return JsonValue.ofString(name, new String(key, UTF_8));
    }

    /** The Kafka key goes by its hash, since it need not be text. */
    private static Change.Key key(byte[] kafkaKey) {
        String hash = Hashes.hex(new String(kafkaKey, StandardCharsets.ISO_8859_1));
        return new Change.Key(EventDecoder.NONE, false, false, hash, null, Row.ROW_KEY);
    }

    private Change change(Outcome outcome, Message message, int index, @Nullable RowChange row) {
        return new Change(
                outcome,
                TableName.NONE,
                reader.layout().stream().name(),
                LogPlace.inKafka(message.timestamp(), message.position(index)),
                Math.max(0, message.timestamp()),
                SourceLog.UNKNOWN,
                /* isOfSnapshot= */ false,
                row);
    }
}
