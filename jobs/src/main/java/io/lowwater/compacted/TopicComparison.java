package io.lowwater.compacted;

import io.lowwater.core.Hashes;
import io.lowwater.core.Position;
import io.lowwater.kafka.TopicReader;
import io.lowwater.postgres.CopyRows;
import io.lowwater.postgres.Sql;
import io.lowwater.postgres.Staging;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Sets the last message for each Kafka key of a compacted topic beside the stored row, in a temporary table. It needs a transaction. */
public final class TopicComparison {
    private static final String COLUMNS =
            "id text collate \"C\", name text collate \"C\", time bigint, digest bytea, first_time bigint, last_time bigint, sent_at bigint";
    private static final Position NOWHERE = new Position(0, 0, 0, 0);

    /**
     * A message, or a stored row as the message that it would be. The first three parts are those of its Kafka key.
     *
     * @param value null for a tombstone
     * @param firstTime the least event time in the row
     * @param lastTime the greatest event time in the row
     */
    public record Row(String id, String name, long time, byte @Nullable [] value, long firstTime, long lastTime) {}

    /** What is particular to one topic. */
    public interface Form {
        /** Reads a message. One whose key is not of this form is someone else's, and is left out. */
        Optional<Row> read(byte @Nullable [] key, byte @Nullable [] value);

        /** Gives the visitor each row that the transaction sees. */
        void eachStored(Visitor visitor) throws SQLException;
    }

    /** Takes the stored rows. */
    public interface Visitor {
        /** A row that is not due yet may be published at any moment, so the topic may lack it. */
        void visit(Row row, boolean notDue);
    }

    private record Entry(Row row, long sentAt) {
        int bytes() {
            return row.value == null ? 0 : row.value.length;
        }
    }

    private TopicComparison() {}

    /**
     * Compares the topic, from and up to these offsets, with the stored rows.
     *
     * @return a temporary table, whose name starts with the given one. It has a row for each key on either side, with {@code id}, {@code name},
     *     {@code time}, {@code first_time}, {@code last_time}, {@code not_due}, and the digests {@code stored} and {@code sent}, of which either may be null
     */
    public static String compare(
            Connection connection,
            String name,
            Form form,
            TopicReader reader,
            Map<TopicPartition, Long> beginnings,
            Map<TopicPartition, Long> ends)
            throws SQLException {
        Staging<Entry> sent = new Staging<>(connection, name + "_sent", COLUMNS, TopicComparison::encode);
        Staging<Entry> stored = new Staging<>(connection, name + "_stored", COLUMNS, TopicComparison::encode);
        try {
            ends.forEach((partition, end) ->
                    reader.read(partition, beginnings.getOrDefault(partition, 0L), end, message -> form.read(
                                    message.key(), message.value())
                            .map(row -> new Entry(row, message.timestamp()))
                            .ifPresent(entry -> sent.add(
                                    entry,
                                    new Position(0, message.partition(), message.offset(), 0),
                                    false,
                                    entry.bytes()))));
            form.eachStored((row, notDue) -> {
                Entry entry = new Entry(row, 0);
                stored.add(entry, NOWHERE, notDue, entry.bytes());
            });
        } catch (Staging.Failed e) {
            throw e.cause;
        }
        sent.finish();
        stored.finish();
        // A key moves when partitions are added. Kafka's timestamp then tells which partition has the newer message.
        Sql.update(connection, """
                drop table if exists %1$s_on_topic;
                create table %1$s_on_topic as
                with by_partition as (
                    select distinct on (id, name, time, part) * from %1$s_sent order by id, name, time, part, kafka_offset desc
                ), newest as (
                    select distinct on (id, name, time) * from by_partition order by id, name, time, sent_at desc
                )
                select id, name, time, r.digest as stored, m.digest as sent, r.pending as not_due,
                       coalesce(r.first_time, m.first_time) as first_time, coalesce(r.last_time, m.last_time) as last_time
                from %1$s_stored r full join (select * from newest where digest is not null) m using (id, name, time);
                drop table %1$s_sent, %1$s_stored""".formatted("pg_temp." + name));
        return "pg_temp." + name + "_on_topic";
    }

    private static void encode(Entry entry, CopyRows out) {
        Row row = entry.row();
        byte[] value = row.value();
        out.text(row.id())
                .text(row.name())
                .bigint(row.time())
                .bytes(value == null ? null : Hashes.sha256(value))
                .bigint(row.firstTime())
                .bigint(row.lastTime())
                .bigint(entry.sentAt());
    }
}
