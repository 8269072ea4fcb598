package io.lowwater.bench;

import io.lowwater.config.Settings;
import io.lowwater.core.Pause;
import io.lowwater.kafka.Topics;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.Sql;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.TopicPartition;

/** Sends a workload live for a long time, and notes the size of all that could grow without end. */
final class Soak {
    /** A day of the fleet takes an hour. */
    static final int FLEET_SPEED = 24;

    private static final double ORDERS_SPEED = 1.5;
    private static final int LOOKS = 6;
    private static final double MEGABYTE = 1 << 20;

    /** Each table with its partitions and indexes. */
    private static final String TABLES = """
            select coalesce(pg_partition_root(oid), oid::regclass)::text, sum(pg_total_relation_size(oid))
            from pg_class where relnamespace = current_schema()::regnamespace and relkind = 'r' group by 1""";

    private final Trial trial;
    private final Settings settings;
    private final Map<String, Double> figures = new TreeMap<>();

    Soak(Trial trial) {
        this.trial = trial;
        settings = trial.settings;
    }

    /** The settings with retention on. Results go by whole days, so only that of the topics removes anything within an hour. */
    static Map<String, String> withRetention(Map<String, String> settings) {
        Map<String, String> all = new HashMap<>(settings);
        all.putAll(Map.of("retention.windows", "1d", "retention.orders", "1d", "retention.topics", "2min"));
        return all;
    }

    /** Each figure's name ends in the number of its look. The looks divide the run evenly. Only with the checks are wrong rows counted. */
    Measure measure(Workload workload, Producer<String, String> producer, Duration length, boolean withChecks)
            throws IOException {
        trial.awaitStart();
        long start = System.currentTimeMillis();
        Pace pace = Pace.live(workload.isJoin() ? ORDERS_SPEED : FLEET_SPEED, length);
        CompletableFuture<Long> sending =
                CompletableFuture.supplyAsync(() -> ((PacedData) workload.data()).send(producer, settings, pace));
        for (int look = 1; look <= LOOKS; look++) {
            Pause.of(Duration.ofMillis(
                    Math.max(0, start + length.toMillis() * look / LOOKS - System.currentTimeMillis())));
            look("_" + look);
        }
        long sent = sending.join();
        producer.flush();
        trial.awaitStored();
        long end = System.currentTimeMillis();
        figures.put("catching_up_seconds", (double) (end - start - length.toMillis()) / 1000);
        long wrong = Measure.UNCHECKED;
        if (withChecks) {
            wrong = trial.timeChecks(figures) ? 0 : sent;
        }
        return trial.measure((double) sent / (double) length.toSeconds(), end, sent, wrong, figures);
    }

    private void look(String suffix) throws IOException {
        long now = System.currentTimeMillis();
        long heap = Sample.read(trial.folder).stream()
                .filter(sample -> sample.time() > now - ContenderMain.FULL_COLLECTIONS.toMillis())
                .mapToLong(Sample::heapBytes)
                // The figure is 0 until the first collection.
                .filter(bytes -> bytes > 0)
                .min()
                .orElse(0);
        figures.put("heap_megabytes" + suffix, (double) heap / MEGABYTE);
        Checkpoints.read(trial.folder).forEach((name, value) -> figures.put(name + suffix, value));
        Database.with(settings.postgres(), connection -> {
            Sql.each(
                    connection,
                    TABLES,
                    row -> figures.put(
                            "table_" + row.getString(1) + "_megabytes" + suffix, row.getDouble(2) / MEGABYTE));
            figures.put("stored_messages" + suffix, (double)
                    Sql.number(connection, "select sum(next_offset) from source_progress"));
            return connection;
        });
        try (Topics topics = new Topics(settings.kafka())) {
            for (String name : settings.topics()) {
                Topics.Topic topic = topics.require(name);
                long messages = sum(topics.offsets(topic, OffsetSpec.latest()))
                        - sum(topics.offsets(topic, OffsetSpec.earliest()));
                figures.put(
                        "topic_" + name.substring(settings.name().length()) + "_messages" + suffix, (double) messages);
            }
        }
    }

    private static long sum(Map<TopicPartition, Long> offsets) {
        return offsets.values().stream().mapToLong(Long::longValue).sum();
    }
}
