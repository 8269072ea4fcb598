package io.lowwater.source;

import io.lowwater.ingest.DeadLetter;
import io.lowwater.ingest.Decoder;
import io.lowwater.ingest.Message;
import io.lowwater.ingest.Position;
import io.lowwater.result.TaskWatermark;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.connector.kafka.source.reader.deserializer.KafkaRecordDeserializationSchema;
import org.apache.flink.util.Collector;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Decodes inside the source, so that each partition has its own watermark. */
record Deserializer<T>(int generation, Decoder<T> decoder, Input.Time<T> time, TypeInformation<T> records)
        implements KafkaRecordDeserializationSchema<Decoded<T>> {

    @Override
    public void deserialize(ConsumerRecord<byte[], byte[]> raw, Collector<Decoded<T>> out) {
        int partition = raw.partition();
        long offset = raw.offset();
        Message message = new Message(raw.topic(), generation, partition, offset, raw.timestamp(), raw.value());
        decoder.decode(message, new Decoder.Outcomes<>() {
            @Override
            public void accept(T record) {
                out.collect(new Decoded<>(record, null, partition, offset, time.applyAsLong(record), false));
            }

            @Override
            public void implied(T record) {
                out.collect(new Decoded<>(record, null, partition, offset, TaskWatermark.NONE, true));
            }

            @Override
            public void refuse(DeadLetter letter) {
                out.collect(new Decoded<>(null, letter, partition, offset, TaskWatermark.NONE, false));
            }

            @Override
            public void skip(Position position) {
                out.collect(new Decoded<>(null, null, partition, offset, TaskWatermark.NONE, false));
            }
        });
    }

    @Override
    public TypeInformation<Decoded<T>> getProducedType() {
        return Decoded.type(records);
    }
}
