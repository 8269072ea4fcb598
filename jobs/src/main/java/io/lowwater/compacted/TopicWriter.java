package io.lowwater.compacted;

import io.lowwater.LowwaterException;
import io.lowwater.config.KafkaSettings;
import io.lowwater.kafka.ProducerConfigs;
import io.lowwater.kafka.Topics;
import java.sql.SQLException;
import java.sql.SQLTransientException;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/** Writes to a compacted topic from within a database transaction, which commits only after {@link #flush}. */
public final class TopicWriter implements AutoCloseable {
    private final KafkaSettings kafka;
    private final String topic;
    private final AtomicReference<@Nullable Exception> failure = new AtomicReference<>();
    private final Callback callback = (sent, e) -> failure.compareAndSet(null, e);
    private Producer<byte[], byte[]> producer;
    private int batchSize;
    private boolean closed;

    public TopicWriter(KafkaSettings kafka, String topic) {
        this.kafka = kafka;
        this.topic = topic;
        Properties config = ProducerConfigs.forTopics(kafka, List.of(topic));
        producer = newProducer(config);
        batchSize = ProducerConfigs.batchSize(config);
    }

    /** Sends the value, or for null, a tombstone. */
    @SuppressWarnings("FutureReturnValueIgnored") // The callback takes the outcome.
    public void send(byte[] key, byte @Nullable [] value) throws SQLException {
        producer.send(new ProducerRecord<>(topic, key, value), callback);
        if (failure.get() != null) {
            flush();
        }
    }

    /** Waits until the broker has every message. If it is away, this throws a transient error, so the transaction is tried again. */
    public void flush() throws SQLException {
        producer.flush();
        Exception e = failure.getAndSet(null);
        if (e instanceof RetriableException) {
            followLoweredLimit();
            throw waiting(e);
        }
        if (e != null) {
            throw new LowwaterException("Kafka refused a message for " + topic + ": " + e.getMessage(), e);
        }
    }

    /** Another thread may call this, to end a {@link #flush} that waits. */
    @Override
    public synchronized void close() {
        closed = true;
        producer.close(Duration.ZERO);
    }

    /** Messages also time out if the topic's limit has been lowered below the producer's batch size, and a retry would not help then. */
    private void followLoweredLimit() {
        try (Topics topics = new Topics(kafka)) {
            OptionalInt limit = topics.maxMessageBytes(List.of(topic));
            if (limit.isPresent()) {
                shrinkTo(ProducerConfigs.withLimit(kafka, limit));
            }
        }
    }

    private synchronized void shrinkTo(Properties config) {
        if (!closed && ProducerConfigs.batchSize(config) < batchSize) {
            producer.close(Duration.ZERO);
            producer = newProducer(config);
            batchSize = ProducerConfigs.batchSize(config);
        }
    }

    private static Producer<byte[], byte[]> newProducer(Properties config) {
        return new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer());
    }

    /** A failure of Kafka as a transient one of the database, after which a writer repeats its transaction. */
    public static SQLException waiting(Exception cause) {
        return new SQLTransientException("the transaction waits for Kafka: " + cause.getMessage(), "58000", cause);
    }
}
