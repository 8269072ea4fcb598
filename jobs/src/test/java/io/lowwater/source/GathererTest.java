package io.lowwater.source;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.lowwater.config.Settings;
import io.lowwater.ingest.DeadLetter;
import io.lowwater.ingest.Position;
import io.lowwater.ingest.Reading;
import io.lowwater.ingest.ReadingDecoder;
import io.lowwater.result.TaskWatermark;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.Test;

class GathererTest {
    private static final String READING = "{\"sensor_id\":\"a\",\"ts\":%d,\"temperature\":1.5}";

    private final Gatherer<Reading> gatherer = new Gatherer<>(
            new Input<>(
                    "u", "t", Reading.class, new ReadingDecoder(Settings.of(Map.of())), Reading::ts, Pace.Role.FREE),
            1);
    private long offset = 10;

    @Test
    void aBatchHasEveryOutcomeInOrderAndTheNextStartsEmpty() {
        Decoded<Reading> decoded = mixed();

        assertThat(decoded.records())
                .containsExactly(reading(5, 10, 0), reading(9, 11, 0), reading(6, 13, 0), reading(7, 13, 1));
        assertThat(decoded.letters()).extracting(DeadLetter::position).containsExactly(new Position(1, 2, 12, 0));
        assertThat(List.of(decoded))
                .extracting(
                        Decoded::accepted,
                        Decoded::skipped,
                        Decoded::partition,
                        Decoded::nextOffset,
                        Decoded::newestTime)
                .containsExactly(tuple(4, 1, 2, 15L, 9000L));

        add(null);
        assertThat(gatherer.take()).isEqualTo(new Decoded<>(List.of(), List.of(), 0, 1, 2, 16, TaskWatermark.NONE));
    }

    /** A cluster may turn operator chaining off. */
    @Test
    void aBatchCanCrossTheNetwork() throws Exception {
        Decoded<Reading> decoded = mixed();
        TypeSerializer<Decoded<Reading>> serializer =
                Decoded.type(TypeInformation.of(Reading.class)).createSerializer(new SerializerConfigImpl());
        DataOutputSerializer out = new DataOutputSerializer(64);
        serializer.serialize(decoded, out);

        assertThat(serializer.deserialize(new DataInputDeserializer(out.getCopyOfBuffer())))
                .usingRecursiveComparison()
                .isEqualTo(decoded);
    }

    private Decoded<Reading> mixed() {
        add(READING.formatted(5));
        add(READING.formatted(9));
        add("{");
        add("[" + READING.formatted(6) + "," + READING.formatted(7) + "]");
        add(null);
        return gatherer.take();
    }

    private void add(String message) {
        gatherer.add(new ConsumerRecord<>("t", 2, offset++, null, message == null ? null : message.getBytes(UTF_8)));
    }

    private static Reading reading(long second, long offset, int index) {
        return new Reading("a", second * 1000, 1.5, new Position(1, 2, offset, index));
    }
}
