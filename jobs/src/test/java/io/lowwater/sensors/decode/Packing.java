package io.lowwater.sensors.decode;

import io.lowwater.config.ParsedOnce;
import io.lowwater.core.Position;
import io.lowwater.flink.DecodedBatch;
import io.lowwater.format.Decoding;
import io.lowwater.sensors.reading.Reading;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.record.TimestampType;

/** Takes readings through {@link PackedReadings}, as the sensors job does. */
public final class Packing {
    private static final PackedReadings.Unpacker UNPACKER = new PackedReadings.Unpacker(1);

    private Packing() {}

    /** Decodes the messages, each at the position and the time that {@link Decoding} gives a message. */
    static DecodedBatch<PackedReadings> of(ReadingDecoder decoder, byte[]... messages) {
        PackedReadings.Packer packer = new PackedReadings.Packer(decoder);
        for (byte[] message : messages) {
            packer.add(
                    new ConsumerRecord<>(
                            "topic",
                            2,
                            3,
                            Decoding.NOW,
                            TimestampType.CREATE_TIME,
                            0,
                            0,
                            null,
                            message,
                            new RecordHeaders(),
                            Optional.empty()),
                    1);
        }
        return packer.take();
    }

    public static PackedReadings pack(List<Reading> readings) {
        PackedReadings.Packer packer = new PackedReadings.Packer(new ReadingDecoder(ParsedOnce.settings(Map.of())));
        readings.forEach(packer::accept);
        return packer.take().records();
    }

    static List<Object> unpack(PackedReadings packed) {
        return unpack(Arrays.copyOf(packed.bytes(), packed.size() == 0 ? 0 : packed.ends()[packed.size() - 1]));
    }

    /** The entries in order: a {@link Reading}, or a {@link Long} for a watermark. */
    public static List<Object> unpack(byte[] entries) {
        List<Object> read = new ArrayList<>();
        UNPACKER.unpack(
                entries,
                (id, time, values, partitionId, offset, index) ->
                        read.add(new Reading(id, time, values[0], Position.in(partitionId, offset, index))),
                read::add);
        return read;
    }
}
