package io.lowwater.orders;

import io.lowwater.config.Settings;
import io.lowwater.format.Decoder;
import io.lowwater.format.JsonSelection;
import io.lowwater.format.JsonValue;
import io.lowwater.format.Refusal.Reason;
import io.lowwater.format.registry.RegistryFraming;

/** Decodes a topic of plain orders, lines or payments. A message always gives the same outcomes. */
public final class OrderDecoder extends Decoder<OrderRecord> {
    private final RowReader reader;

    public OrderDecoder(Settings settings, String topic) {
        super(RegistryFraming.plain(settings, /* readsKeys= */ false));
        reader = new RowReader(settings, settings.orders().streamsIn(topic).get(0));
    }

    @Override
    protected int decodeElement(Element element, Outcomes<OrderRecord> outcomes) {
        if (!element.isObject()) {
            throw Reason.MALFORMED.because("expected a JSON object");
        }
        JsonValue row = JsonSelection.EVERYTHING.read(element.text());
        if (reader.keeps(row)) {
            outcomes.accept(reader.event(row, element.message().timestamp(), element.position()));
        } else {
            outcomes.skip(element.position());
        }
        return 1;
    }
}
