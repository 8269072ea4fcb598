package io.lowwater.ingest;

import io.lowwater.config.Settings;
import java.util.List;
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
        Batch.decode(message, parser(), outcomes);
    }

    @Override
    public Batcher<Reading> batcher() {
        ReadingParser shared = parser();
        return new Batcher<>() {
            private PackedReadings readings = new PackedReadings(0, 0);

            @Override
            public void add(Reading reading) {
                readings.add(reading);
            }

            @Override
            public long addIfUsual(byte[] value, long timestamp, int generation, int partition, long offset) {
                ReadingTemplate usual = shared.fit(value, 0, value.length, timestamp);
                if (usual == null) {
                    return UNUSUAL;
                }
                readings.add(value, usual, generation, partition, offset);
                return usual.time;
            }

            @Override
            public List<Reading> take() {
                PackedReadings taken = readings;
                readings = taken.next();
                return taken;
            }
        };
    }

    private ReadingParser parser() {
        if (parser == null) {
            parser = new ReadingParser(settings);
        }
        return parser;
    }
}
