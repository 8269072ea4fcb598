package io.lowwater.sensors.decode;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.lowwater.config.Settings;
import io.lowwater.core.Position;
import io.lowwater.core.Times;
import io.lowwater.flink.DecodedBatch;
import io.lowwater.format.DeadLetter;
import io.lowwater.sensors.reading.Reading;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.Test;

class PackerTest {
    private static final String READING = "{\"sensor_id\":\"a\",\"ts\":%d,\"temperature\":1.5}";

    private final PackedReadings.Packer packer =
            new PackedReadings.Packer(new ReadingDecoder(Settings.of(Map.of("sensors.epoch-unit", "s"))));
    private long offset = 10;

    @Test
    void aBatchHasEveryOutcomeInOrderAndTheNextStartsEmpty() {
        DecodedBatch<PackedReadings> decoded = mixed();

        assertThat(Packing.unpack(decoded.records()))
                .containsExactly(reading(5, 10, 0), reading(9, 11, 0), reading(6, 13, 0), reading(7, 13, 1));
        assertThat(decoded.letters()).extracting(DeadLetter::position).containsExactly(new Position(1, 2, 12, 0));
        assertThat(List.of(decoded))
                .extracting(
                        DecodedBatch::accepted,
                        DecodedBatch::skipped,
                        DecodedBatch::partition,
                        DecodedBatch::nextOffset,
                        DecodedBatch::newestTime)
                .containsExactly(tuple(4, 1, 2, 15L, 9000L));

        add(null);
        DecodedBatch<PackedReadings> next = packer.take();
        assertThat(Packing.unpack(next.records())).isEmpty();
        assertThat(next).isEqualTo(new DecodedBatch<>(next.records(), List.of(), 0, 1, 0, 2, 16, Times.NONE));
    }

    /** A cluster may turn operator chaining off. */
    @Test
    void aBatchCanCrossTheNetwork() throws Exception {
        DecodedBatch<PackedReadings> decoded = mixed();
        TypeSerializer<DecodedBatch<PackedReadings>> serializer = DecodedBatch.type(
                        TypeInformation.of(PackedReadings.class))
                .createSerializer(new SerializerConfigImpl());
        DataOutputSerializer out = new DataOutputSerializer(64);
        serializer.serialize(decoded, out);

        assertThat(serializer.deserialize(new DataInputDeserializer(out.getCopyOfBuffer())))
                .usingRecursiveComparison()
                .isEqualTo(decoded);
    }

    private DecodedBatch<PackedReadings> mixed() {
        add(READING.formatted(5));
        add(READING.formatted(9));
        add("{");
        add("[" + READING.formatted(6) + "," + READING.formatted(7) + "]");
        add(null);
        return packer.take();
    }

    private void add(String message) {
        packer.add(new ConsumerRecord<>("t", 2, offset++, null, message == null ? null : message.getBytes(UTF_8)), 1);
    }

    private static Reading reading(long second, long offset, int index) {
        return new Reading("a", second * 1000, 1.5, new Position(1, 2, offset, index));
    }
}
