package io.lowwater.orders;

import io.lowwater.config.Settings;
import io.lowwater.format.Decoder;
import io.lowwater.format.JsonSelection;
import io.lowwater.format.JsonValue;
import io.lowwater.format.Refusal;
import io.lowwater.format.Refusal.Reason;
import io.lowwater.format.registry.RegistryFraming;
import io.lowwater.orders.fields.FieldFilter;

/** Decodes a topic of plain orders, lines, payments or records of a declared stream. A message always gives the same outcomes. */
public final class OrderDecoder extends Decoder<OrderRecord> {
    private final RowReader reader;

    public OrderDecoder(Settings settings, String topic) {
        super(RegistryFraming.plain(settings, /* readsKeys= */ false), FieldFilter.keepsAll(settings.dwd(), topic));
        reader = new RowReader(settings, settings.dwd().streamsIn(topic).get(0));
    }

    @Override
    protected int decodeElement(Element element, Outcomes<OrderRecord> outcomes) {
        if (!element.isObject()) {
            throw Reason.MALFORMED.because("expected a JSON object");
        }
        JsonValue row = reader.fieldFilter().apply(JsonSelection.EVERYTHING.read(element.text()));
        if (!reader.keeps(row)) {
            outcomes.skip(element.position());
            return 1;
        }
        try {
            OrderRecord record = reader.event(row, element.message().timestamp(), element.position());
            reader.copies(record, row).forEach(outcomes::implied);
            outcomes.accept(record);
        } catch (Refusal refusal) {
            outcomes.refuse(
                    reader.fieldFilter().letter(refusal, element.message(), element.index(), row, element::payload));
        }
        return 1;
    }
}
