package io.lowwater.progress;

import io.lowwater.core.Limits;
import io.lowwater.core.Times;
import io.lowwater.postgres.Pruner;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/**
 * The topics' generations, and how far each is stored. This lives beside the results, since a consumer group's offsets
 * expire, and know nothing of a database that was restored from a backup.
 */
public final class SourceProgress {
    /** The tables that every job writes its progress to. */
    public static final List<String> TABLES = List.of("source_progress", "progress_marks");

    private SourceProgress() {}

    /** A topic from its creation to its deletion. One that is created again starts its offsets anew, as another generation. */
    public record Generation(int number, String topicId) {}

    /** Past progress: before this offset the job had seen so many records, none with a later event time than this. */
    public record Mark(long offset, long records, long newestTime) {}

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

    /** Starts a generation, unless the topic id has one already. Returns whether it did. */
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

    public static List<PartitionProgress> progress(Connection connection, int generation) throws SQLException {
        return Sql.list(
                connection,
                """
                select kafka_partition, next_offset, to_millis(newest_time), accepted, skipped, refused
                from source_progress where generation = ? order by 1""",
                row -> new PartitionProgress(
                        generation,
                        row.getInt(1),
                        row.getLong(2),
                        Sql.longOr(row, 3, Times.NONE),
                        row.getLong(4),
                        row.getLong(5),
                        row.getLong(6)),
                generation);
    }

    /** Records a completed checkpoint. Progress never moves back. */
    public static void advance(Connection connection, Collection<PartitionProgress> all) throws SQLException {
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
                Sql.longs(all, PartitionProgress::generation),
                Sql.longs(all, PartitionProgress::partition),
                Sql.longs(all, PartitionProgress::nextOffset),
                Sql.longs(all, PartitionProgress::newestTime),
                Sql.longs(all, PartitionProgress::accepted),
                Sql.longs(all, PartitionProgress::skipped),
                Sql.longs(all, PartitionProgress::refused),
                Times.NONE);
    }

    /** Milliseconds since a job that reads the generation last completed a checkpoint, or -1 if none has. */
    public static long sinceCheckpoint(Connection connection, int generation) throws SQLException {
        return Sql.one(connection, """
                select round(1000 * extract(epoch from clock_timestamp() - max(checkpointed_at)))
                from source_progress where generation = ?""", row -> Sql.longOr(row, 1, -1), generation);
    }

    /** The newest event time in the topic's other generations, whose records Kafka no longer has. */
    public static long newestTimeBefore(Connection connection, String topic, int generation) throws SQLException {
        return Sql.one(connection, """
                select to_millis(max(newest_time)) from source_progress join source_topics using (generation)
                where topic = ? and generation <> ?""", row -> Sql.longOr(row, 1, Times.NONE), topic, generation);
    }

    /** The partition's past progress in order, from where its input begins to where it is stored. It is never empty. */
    public static List<Mark> marks(Connection connection, int generation, int partition) throws SQLException {
        List<Mark> marks = Sql.list(
                connection,
                """
                with p as (select * from source_progress where generation = ? and kafka_partition = ?)
                select first_offset, 0, null::bigint from p
                union
                select m.next_offset, records, to_millis(m.newest_time)
                from progress_marks m join p using (generation, kafka_partition) where m.next_offset < p.next_offset
                union
                select next_offset, accepted + skipped + refused, to_millis(newest_time) from p
                order by 1, 2""",
                row -> new Mark(row.getLong(1), row.getLong(2), Sql.longOr(row, 3, Times.NONE)),
                generation,
                partition);
        return marks.isEmpty() ? List.of(new Mark(0, 0, Times.NONE)) : marks;
    }

    /** Deletes the marks behind the time. The last of them stays, as the base from which {@code verify} counts. */
    public static void pruneMarks(Pruner pruner, long time) throws SQLException {
        pruner.delete(null, "progress_marks", """
                exists (select from progress_marks later
                        where (later.generation, later.kafka_partition) = (progress_marks.generation, progress_marks.kafka_partition)
                          and later.next_offset > progress_marks.next_offset and later.newest_time < from_millis(?))""", Math.max(Limits.EARLIEST_TIME, time));
    }

    /** Shows, for as long as the connection lives, that a job is reading the generation. */
    public static void holdPresenceLock(Connection connection, int generation) throws SQLException {
        Sql.update(connection, "select pg_advisory_lock_shared('source_topics'::regclass::oid::int, ?)", generation);
    }

    /** Whether a job is reading the generation now. */
    public static boolean isPresenceLockHeld(Connection connection, int generation) throws SQLException {
        return Sql.exists(connection, """
                select from pg_locks
                where locktype = 'advisory' and classid = 'source_topics'::regclass and objid = ?::oid and objsubid = 2
                  and database = (select oid from pg_database where datname = current_database())""", generation);
    }
}
