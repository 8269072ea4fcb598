package io.lowwater.sensors.derived;

import io.lowwater.config.Setting;
import io.lowwater.core.Times;
import io.lowwater.kafka.TopicReader;
import io.lowwater.postgres.CopyRows;
import io.lowwater.postgres.Sql;
import io.lowwater.sensors.MeasureFigures;
import io.lowwater.sensors.WindowScan;
import io.lowwater.sensors.WindowTables;
import io.lowwater.sensors.alerts.AlertTables;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Sets the last message for each key of a result topic beside the stored row, in a temporary table. It needs a transaction. */
public final class TopicComparison {
    private static final int ROWS_AT_ONCE = 20_000;
    private static final int STORED = -1;
    private static final int LIKELY_WINDOWS = 1000;

    private final Connection connection;
    private final ResultTopic topic;
    private final String staging;
    private final List<Entry> buffer = new ArrayList<>();

    /** A message, or with the partition {@link #STORED}, a row. A tombstone has no digest. */
    private record Entry(ResultTopic.Key key, byte @Nullable [] digest, int partition, long offset, long sentAt) {}

    /** Carries a failure of PostgreSQL out of a visitor. */
    private static final class Failed extends RuntimeException {
        private final SQLException cause;

        Failed(SQLException cause) {
            super(cause);
            this.cause = cause;
        }
    }

    private TopicComparison(Connection connection, ResultTopic topic) {
        this.connection = connection;
        this.topic = topic;
        staging = "pg_temp." + Setting.word(topic) + "_entries";
    }

    /**
     * Compares the topic, from and up to these offsets, with the rows that the transaction sees.
     *
     * @return a temporary table with a row for each key on either side: {@code sensor_id}, {@code name}, {@code time}, and the digests
     *     {@code stored} and {@code sent}, of which either may be null
     */
    public static String compare(
            Connection connection,
            ResultTopic topic,
            TopicReader reader,
            Map<TopicPartition, Long> beginnings,
            Map<TopicPartition, Long> ends)
            throws SQLException {
        TopicComparison comparison = new TopicComparison(connection, topic);
        String table = "pg_temp." + Setting.word(topic) + "_on_topic";
        Sql.update(
                connection,
                "drop table if exists " + table + "; create table " + comparison.staging
                        + " (sensor_id text collate \"C\", name text collate \"C\", time bigint, digest bytea, part int, kafka_offset bigint, sent_at bigint)");
        try {
            ends.forEach((partition, end) ->
                    reader.read(partition, beginnings.getOrDefault(partition, 0L), end, comparison::addSent));
            comparison.addStored();
            comparison.flush();
        } catch (Failed e) {
            throw e.cause;
        }
        // A key moves when partitions are added, and Kafka's timestamp then tells which partition has the newer
        // message.
        Sql.update(connection, """
                create table %1$s as
                select * from (select sensor_id, name, time, (array_agg(digest) filter (where part < 0))[1] as stored,
                                      (array_agg(digest order by sent_at desc) filter (where part >= 0))[1] as sent
                               from (select distinct on (sensor_id, name, time, part) * from %2$s
                                     order by sensor_id, name, time, part, kafka_offset desc) by_partition
                               group by 1, 2, 3) by_key
                where stored is not null or sent is not null;
                drop table %2$s""".formatted(table, comparison.staging));
        return table;
    }

    private void addSent(ConsumerRecord<byte[], byte[]> message) {
        topic.parse(message.key())
                .ifPresent(key -> add(new Entry(
                        key, digest(message.value()), message.partition(), message.offset(), message.timestamp())));
    }

    private void addStored() throws SQLException {
        if (topic == ResultTopic.ALERTS) {
            AlertTables.each(connection, alert -> addStored(ResultTopic.keyOf(alert), ResultTopic.value(alert)));
            return;
        }
        WindowTables.inPagesOfSensors(
                connection,
                page -> WindowScan.forward(
                        connection,
                        page.stream()
                                .map(sensorId -> new WindowScan(sensorId, Times.NONE, LIKELY_WINDOWS, window -> {
                                    for (MeasureFigures figures : window.measures()) {
                                        ResultTopic.Key key =
                                                new ResultTopic.Key(sensorId, figures.measure, window.start());
                                        addStored(key, ResultTopic.value(topic.json(key), window, figures));
                                    }
                                    return true;
                                }))
                                .toList()));
    }

    private void addStored(ResultTopic.Key key, byte[] value) {
        add(new Entry(key, digest(value), STORED, 0, 0));
    }

    private void add(Entry entry) {
        buffer.add(entry);
        if (buffer.size() >= ROWS_AT_ONCE) {
            flush();
        }
    }

    private void flush() {
        try {
            new CopyRows()
                    .copy(
                            connection,
                            staging,
                            "sensor_id, name, time, digest, part, kafka_offset, sent_at",
                            buffer,
                            (entry, out) -> out.text(entry.key().sensorId())
                                    .text(entry.key().name())
                                    .bigint(entry.key().time())
                                    .bytes(entry.digest())
                                    .integer(entry.partition())
                                    .bigint(entry.offset())
                                    .bigint(entry.sentAt()));
        } catch (SQLException e) {
            throw new Failed(e);
        }
        buffer.clear();
    }

    private static byte @Nullable [] digest(byte @Nullable [] value) {
        try {
            return value == null ? null : MessageDigest.getInstance("SHA-256").digest(value);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}
