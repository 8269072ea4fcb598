package io.lowwater.store;

import io.lowwater.LowwaterException;
import io.lowwater.config.JoinSettings;
import io.lowwater.config.KafkaSettings;
import io.lowwater.ingest.JsonObject;
import io.lowwater.result.DwdMessages;
import io.lowwater.result.JoinRow;
import java.sql.SQLException;
import java.sql.SQLTransientException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/**
 * Publishes one join's rows. The job and the reconciler both do, so each sends while it holds the order's lock and
 * flushes before it commits: the last message for a key is then the newest.
 */
final class DwdTopic implements AutoCloseable {
    private final JoinSettings join;
    private final Producer<byte[], byte[]> producer;
    private final AtomicReference<@Nullable Exception> failure = new AtomicReference<>();
    private final Callback callback = (sent, e) -> failure.compareAndSet(null, e);

    DwdTopic(KafkaSettings kafka, JoinSettings join) {
        this.join = join;
        producer = new KafkaProducer<>(kafka.producer(), new ByteArraySerializer(), new ByteArraySerializer());
    }

    /** Sends the row, or for null, a tombstone. */
    @SuppressWarnings("FutureReturnValueIgnored") // The callback takes the outcome.
    void send(JoinRow.Key key, @Nullable JoinRow row) throws SQLException {
        JsonObject json = DwdMessages.key(key);
        byte[] keyBytes = json.bytes();
        byte[] value = row == null
                ? null
                : DwdMessages.columns(json, join.partners(), row).bytes();
        producer.send(new ProducerRecord<>(join.topic(), keyBytes, value), callback);
        if (failure.get() != null) {
            flush();
        }
    }

    /** Waits for the broker. Its absence fails the transaction in a way that is retried. */
    void flush() throws SQLException {
        producer.flush();
        Exception e = failure.getAndSet(null);
        if (e instanceof RetriableException) {
            throw new SQLTransientException("the transaction waits for Kafka: " + e.getMessage(), "58000", e);
        }
        if (e != null) {
            throw new LowwaterException("Kafka refused a message for " + join.topic() + ": " + e.getMessage(), e);
        }
    }

    @Override
    public void close() {
        producer.close(Duration.ZERO);
    }
}
