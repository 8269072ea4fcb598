package io.lowwater.flink;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.config.KafkaSettings;
import io.lowwater.format.DeadLetter;
import io.lowwater.postgres.DeadLetterStore;
import io.lowwater.postgres.Store;
import io.lowwater.progress.JobStart;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.util.function.SerializableFunction;
import org.apache.kafka.clients.producer.ProducerRecord;

/** The pipeline's sinks. Those for PostgreSQL and Kafka have delivered all that they were given whenever a checkpoint passes them. */
public final class Sinks {
    private Sinks() {}

    /** Writes to PostgreSQL through the store, in batches, on a thread and a connection of its own. */
    @SuppressWarnings("deprecation") // A lambda fits both Flink versions, though 1.20 deprecates its context.
    public static <T> Sink<T> postgres(JobStart start, Store<T> store) {
        TaskDatabase database = TaskDatabase.of(start);
        return context -> BackgroundWriter.start(database, database.own(context.metricGroup()), store);
    }

    @SuppressWarnings("deprecation") // As above.
    static Sink<DeadLetter> deadLetters(TaskDatabase database) {
        return context ->
                BackgroundWriter.start(database, database.shared(context.metricGroup()), new DeadLetterStore());
    }

    /** Runs the chore for as long as the job does, on a thread and a connection of its own. A sink gives it a place in the graph without a slot. */
    public static <T> Sink<T> chore(JobStart start, Chore chore) {
        return chore(TaskDatabase.of(start), chore, /* sharesConnection= */ false);
    }

    /** Like {@link #chore}, for a chore that is idle most of the time, and so takes turns on the connection that the JVM shares. */
    public static <T> Sink<T> lightChore(JobStart start, Chore chore) {
        return chore(TaskDatabase.of(start), chore, /* sharesConnection= */ true);
    }

    @SuppressWarnings("deprecation") // As above.
    private static <T> Sink<T> chore(TaskDatabase database, Chore chore, boolean sharesConnection) {
        return context -> ChoreRunner.start(
                database,
                sharesConnection ? database.shared(context.metricGroup()) : database.own(context.metricGroup()),
                chore,
                context.getTaskInfo().getIndexOfThisSubtask(),
                context.metricGroup());
    }

    /** Writes to a late topic at least once. The reconciler ignores a repeat, so no Kafka transaction is needed. */
    public static <T> Sink<T> lateTopic(
            KafkaSettings kafka,
            String topic,
            SerializableFunction<T, String> key,
            SerializableFunction<T, byte[]> value) {
        return QuietClose.of(FittedKafkaSink.<T>of(kafka, topic, config -> KafkaSink.<T>builder()
                .setKafkaProducerConfig(config)
                .setProperty("register.producer.metrics", "false")
                .setDeliveryGuarantee(DeliveryGuarantee.AT_LEAST_ONCE)
                .setRecordSerializer((late, context, timestamp) ->
                        new ProducerRecord<>(topic, key.apply(late).getBytes(UTF_8), value.apply(late)))
                .build()));
    }
}
