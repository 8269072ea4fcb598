package io.lowwater.source;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.config.KafkaSettings;
import java.io.Serializable;
import java.util.function.Function;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.kafka.clients.producer.ProducerRecord;

/** The way to the reconciler. A repeat changes nothing there, so it needs no transactions. */
public final class LateTopic {
    private LateTopic() {}

    /** Makes one part of a message. */
    public interface Part<T, R> extends Function<T, R>, Serializable {}

    public static <T> KafkaSink<T> sink(KafkaSettings kafka, String topic, Part<T, String> key, Part<T, byte[]> value) {
        return KafkaSink.<T>builder()
                .setKafkaProducerConfig(kafka.producer())
                .setProperty("register.producer.metrics", "false")
                .setDeliveryGuarantee(DeliveryGuarantee.AT_LEAST_ONCE)
                .setRecordSerializer((late, context, timestamp) ->
                        new ProducerRecord<>(topic, key.apply(late).getBytes(UTF_8), value.apply(late)))
                .build();
    }
}
