package io.lowwater.ingest;

import io.lowwater.config.Settings;
import org.jspecify.annotations.Nullable;

/** Decodes one of the orders job's topics. A message always gives the same outcomes. */
public final class OrderDecoder implements Decoder<OrderRecord> {
    private static final long serialVersionUID = 1;

    private final Settings settings;
    private final String topic;
    private transient @Nullable OrderParser parser;

    public OrderDecoder(Settings settings, String topic) {
        this.settings = settings;
        this.topic = topic;
    }

    @Override
    public void decode(Message message, Outcomes<OrderRecord> outcomes) {
        if (parser == null) {
            parser = new OrderParser(settings, topic);
        }
        Batch.decode(message, parser, outcomes);
    }
}
