package io.lowwater.orders;

import io.lowwater.LowwaterException;
import io.lowwater.config.KafkaSettings;
import io.lowwater.format.JsonObject;
import java.sql.SQLException;
import java.sql.SQLTransientException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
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
    private final Join join;
    private final Producer<byte[], byte[]> producer;
    private final List<DwdKey> unconfirmed = new ArrayList<>();
    private final AtomicReference<@Nullable Exception> failure = new AtomicReference<>();
    private final Callback callback = (sent, e) -> failure.compareAndSet(null, e);

    DwdTopic(KafkaSettings kafka, Join join) {
        this.join = join;
        producer = new KafkaProducer<>(kafka.producer(), new ByteArraySerializer(), new ByteArraySerializer());
    }

    void send(JoinRow row) throws SQLException {
        send(DwdKey.of(row.key()), row);
    }

    void sendTombstone(JoinRow.Key key) throws SQLException {
        send(DwdKey.of(key), null);
    }

    /** The keys that have been sent since {@link #confirm}. */
    List<DwdKey> unconfirmed() {
        return List.copyOf(unconfirmed);
    }

    /** Says that the transaction behind the messages so far has committed. */
    void confirm() {
        unconfirmed.clear();
    }

    /** Sends the row, or for null, a tombstone. */
    @SuppressWarnings("FutureReturnValueIgnored") // The callback takes the outcome.
    void send(DwdKey key, @Nullable JoinRow row) throws SQLException {
        unconfirmed.add(key);
        JsonObject json = key.json();
        byte[] keyBytes = json.bytes();
        byte[] value = row == null ? null : join.addColumns(json, row).bytes();
        producer.send(new ProducerRecord<>(join.settings().topic(), keyBytes, value), callback);
        if (failure.get() != null) {
            flush();
        }
    }

    /** Waits until the broker has every message. If it is away, this throws a transient error, so the transaction is tried again. */
    void flush() throws SQLException {
        producer.flush();
        Exception e = failure.getAndSet(null);
        if (e instanceof RetriableException) {
            throw new SQLTransientException("the transaction waits for Kafka: " + e.getMessage(), "58000", e);
        }
        if (e != null) {
            throw new LowwaterException(
                    "Kafka refused a message for " + join.settings().topic() + ": " + e.getMessage(), e);
        }
    }

    @Override
    public void close() {
        producer.close(Duration.ZERO);
    }
}
