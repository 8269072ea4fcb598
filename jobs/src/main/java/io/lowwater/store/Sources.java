package io.lowwater.store;

import io.lowwater.result.Progress;
import io.lowwater.result.TaskWatermark;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/**
 * The topics' generations, and how far each is stored. This lives beside the results, since a consumer group's offsets
 * expire, and know nothing of a database that was restored from a backup.
 */
public final class Sources {
    private Sources() {}

    /** One life of a topic. */
    public record Generation(int number, String topicId) {}

    /** The newest generation of the topic. */
    public static Optional<Generation> generation(Connection connection, String topic) throws SQLException {
        return Sql.list(
                        connection,
                        "select generation, topic_id from source_topics where topic = ? order by 1 desc limit 1",
                        row -> new Generation(row.getInt(1), row.getString(2)),
                        topic)
                .stream()
                .findFirst();
    }

    /** Opens a generation, unless the topic id has one. Returns whether it did. */
    public static boolean register(Connection connection, String topic, String topicId) throws SQLException {
        String insert = "insert into source_topics (topic, topic_id) values (?, ?) on conflict do nothing";
        return Sql.update(connection, insert, topic, topicId) > 0;
    }

    /** Whether a job has ever begun to read a topic of this name. */
    public static boolean hasBegun(Connection connection, String topic) throws SQLException {
        return Sql.exists(
                connection, "select from source_progress join source_topics using (generation) where topic = ?", topic);
    }

    /** Fixes where the partition's input begins, unless that is fixed already. */
    public static void begin(Connection connection, int generation, int partition, long offset) throws SQLException {
        Sql.update(connection, """
                insert into source_progress (generation, kafka_partition, first_offset, next_offset)
                values (?, ?, ?, ?) on conflict do nothing""", generation, partition, offset, offset);
    }

    /** Gives up the records before the offset, which Kafka no longer has. */
    public static void skipTo(Connection connection, int generation, int partition, long offset) throws SQLException {
        Sql.update(
                connection,
                "update source_progress set next_offset = ? where generation = ? and kafka_partition = ?",
                offset,
                generation,
                partition);
    }

    public static List<Progress> progress(Connection connection, int generation) throws SQLException {
        return Sql.list(
                connection,
                """
                select kafka_partition, next_offset, to_millis(newest_time), accepted, skipped, refused
                from source_progress where generation = ? order by 1""",
                row -> new Progress(
                        generation,
                        row.getInt(1),
                        row.getLong(2),
                        Sql.longOr(row, 3, TaskWatermark.NONE),
                        row.getLong(4),
                        row.getLong(5),
                        row.getLong(6)),
                generation);
    }

    /** Records a completed checkpoint. Progress never moves back. */
    public static void advance(Connection connection, Collection<Progress> all) throws SQLException {
        Sql.update(
                connection,
                """
                with input (g, part, next, newest, accepted, skipped, refused) as (
                    select * from unnest(?::bigint[], ?::bigint[], ?::bigint[], ?::bigint[], ?::bigint[], ?::bigint[],
                                         ?::bigint[])
                ), times as (
                    select *, from_millis(nullif(newest, ?)) as newest_time from input
                ), marked as (
                    insert into progress_marks
                    select g, part, next, accepted + skipped + refused, newest_time from times
                    where newest_time is not null order by g, part
                    on conflict do nothing
                )
                insert into source_progress as p (generation, kafka_partition, first_offset, next_offset, newest_time,
                                                  accepted, skipped, refused, advanced_at, checkpointed_at)
                select g, part, 0, next, newest_time, accepted, skipped, refused, now(), now() from times
                order by g, part
                on conflict (generation, kafka_partition) do update
                set next_offset = greatest(p.next_offset, excluded.next_offset),
                    newest_time = greatest(p.newest_time, excluded.newest_time),
                    accepted = greatest(p.accepted, excluded.accepted),
                    skipped = greatest(p.skipped, excluded.skipped),
                    refused = greatest(p.refused, excluded.refused),
                    advanced_at = case when excluded.next_offset > p.next_offset then now() else p.advanced_at end,
                    checkpointed_at = now()""",
                Sql.longs(all, Progress::generation),
                Sql.longs(all, Progress::partition),
                Sql.longs(all, Progress::nextOffset),
                Sql.longs(all, Progress::newestTime),
                Sql.longs(all, Progress::accepted),
                Sql.longs(all, Progress::skipped),
                Sql.longs(all, Progress::refused),
                TaskWatermark.NONE);
    }

    /** Shows, for as long as the connection lives, that a job is reading the generation. */
    public static void attend(Connection connection, int generation) throws SQLException {
        Sql.update(connection, "select pg_advisory_lock_shared('source_topics'::regclass::oid::int, ?)", generation);
    }

    /** Whether a job is reading the generation now. */
    public static boolean isAttended(Connection connection, int generation) throws SQLException {
        return Sql.exists(connection, """
                select from pg_locks
                where locktype = 'advisory' and classid = 'source_topics'::regclass and objid = ?::oid and objsubid = 2
                  and database = (select oid from pg_database where datname = current_database())""", generation);
    }
}
