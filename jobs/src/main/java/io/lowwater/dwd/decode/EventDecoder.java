package io.lowwater.dwd.decode;

import io.lowwater.config.Settings;
import io.lowwater.config.StreamSettings;
import io.lowwater.config.TableName;
import io.lowwater.dwd.decode.Change.Effect;
import io.lowwater.dwd.decode.Change.Outcome;
import io.lowwater.dwd.decode.Change.RowChange;
import io.lowwater.dwd.rows.LogPlace;
import io.lowwater.dwd.rows.Row;
import io.lowwater.dwd.rows.Row.State;
import io.lowwater.dwd.rows.RowKeys;
import io.lowwater.dwd.rows.RowReader;
import io.lowwater.format.Decoder;
import io.lowwater.format.JsonSelection;
import io.lowwater.format.JsonValue;
import io.lowwater.format.Message;
import io.lowwater.format.Refusal.Reason;
import io.lowwater.format.envelope.Envelope.SourceLog;
import io.lowwater.format.registry.RegistryFraming;

/** Decodes a topic of plain JSON records. A message always gives the same outcomes. */
final class EventDecoder extends Decoder<Change> {
    static final String[] NONE = {};

    private final RowReader reader;
    private final RowKeys keys;
    private final boolean withFields;

    EventDecoder(Settings settings, StreamSettings stream, boolean withFields) {
        super(
                RegistryFraming.plain(settings, /* readsKeys= */ false),
                !stream.shape().leavesFieldsOut());
        this.withFields = withFields;
        reader = new RowReader(settings, stream);
        keys = new RowKeys(reader);
    }

    @Override
    protected int decodeElement(Element element, Outcomes<Change> outcomes) {
        if (!element.isObject()) {
            throw Reason.MALFORMED.because("expected a JSON object");
        }
        Message message = element.message();
        JsonValue fields = reader.fieldFilter().apply(JsonSelection.EVERYTHING.read(element.text()));
        RowReader.Result result = reader.read(fields, message.timestamp(), false);
        if (result.refusal() != null) {
            outcomes.refuse(
                    reader.fieldFilter().letter(result.refusal(), message, element.index(), fields, element::payload));
        } else if (result.state() != State.LIVE) {
            outcomes.skip(element.position());
        } else {
            Row row = keys.event(result.values(), LogPlace.inKafka(message.timestamp(), element.position()));
            Change.Key key = new Change.Key(NONE, false, false, row.key(), null, row.recordKey());
            outcomes.accept(new Change(
                    Outcome.READ,
                    TableName.NONE,
                    reader.layout().stream().name(),
                    row.place(),
                    Decoders.watermarkTime(reader.layout(), row.values(), fields, message.timestamp(), false),
                    SourceLog.UNKNOWN,
                    /* isOfSnapshot= */ false,
                    new RowChange(
                            Effect.EVENT, key, State.LIVE, row.values(), withFields ? fields.toJson() : null, NONE)));
        }
        return 1;
    }
}
