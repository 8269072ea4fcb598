package io.lowwater.ingest;

import io.lowwater.config.Settings;
import org.jspecify.annotations.Nullable;

/** Decodes the topic of readings. But for processing time, a message always gives the same outcomes. */
public final class ReadingDecoder implements Decoder<Reading> {
    private static final long serialVersionUID = 1;

    private final Settings settings;
    private transient @Nullable ReadingParser parser;

    public ReadingDecoder(Settings settings) {
        this.settings = settings;
    }

    @Override
    public void decode(Message message, Outcomes<Reading> outcomes) {
        if (parser == null) {
            parser = new ReadingParser(settings);
        }
        Batch.decode(message, parser, outcomes);
    }
}
