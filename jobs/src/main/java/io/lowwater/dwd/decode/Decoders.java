package io.lowwater.dwd.decode;

import io.lowwater.config.Settings;
import io.lowwater.config.StreamSettings;
import io.lowwater.core.Times;
import io.lowwater.dwd.rows.RowReader;
import io.lowwater.dwd.rows.StreamLayout;
import io.lowwater.dwd.rows.Values;
import io.lowwater.format.Decoder;
import io.lowwater.format.JsonValue;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Makes the decoder that a source topic's format needs. */
public final class Decoders {
    private Decoders() {}

    public static Decoder<Change> of(Settings settings, String topic) {
        return of(settings, topic, false, null);
    }

    /** A decoder whose every change has its {@link RowChange#fields}, so that a reader can work out the rows by itself. */
    public static Decoder<Change> withFields(Settings settings, String topic) {
        return of(settings, topic, true, null);
    }

    /** A decoder for a file with the changes of several topics. The function tells the stream of a row whose message names no table. */
    public static Decoder<Change> ofMixedFile(
            Settings settings, String topic, Function<JsonValue, StreamSettings> streamOfRow) {
        return of(settings, topic, false, streamOfRow);
    }

    private static Decoder<Change> of(
            Settings settings,
            String topic,
            boolean withFields,
            @Nullable Function<JsonValue, StreamSettings> streamOfRow) {
        StreamSettings first = settings.dwd().streamsIn(topic).get(0);
        if (first.isChangeData()) {
            return new ChangeDecoder(settings, first, withFields, streamOfRow);
        }
        return first.isDimension()
                ? new KeyedDecoder(settings, first, withFields)
                : new EventDecoder(settings, first, withFields);
    }

    /**
     * What a live row adds to the watermark. Where a stream has no field for the time at all, Kafka's timestamp stands in, so that its
     * topic holds no join back. On a topic that it shares with other joined streams, that would make all their records late.
     */
    static long watermarkTime(
            StreamLayout layout, Values values, JsonValue fields, long timestamp, boolean sharesTopic) {
        long time = layout.time(values);
        boolean lacksField = time == Times.NONE
                && (layout.timeCell() < 0
                        || RowReader.find(
                                        layout.columns().get(layout.timeCell()).fields(), fields)
                                .isAbsent());
        return lacksField && !sharesTopic ? Math.max(0, timestamp) : time;
    }
}
