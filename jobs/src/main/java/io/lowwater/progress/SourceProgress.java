package io.lowwater.progress;

import io.lowwater.core.Limits;
import io.lowwater.core.Position;
import io.lowwater.core.Times;
import io.lowwater.postgres.Pruner;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * How far each generation of a topic is stored. This lives beside the results, since a consumer group's offsets
 * expire, and know nothing of a database that was restored from a backup.
 */
public final class SourceProgress {
    /** The condition that some partition is being read again, because the database may have lost what it had stored of it. */
    public static final String IS_REREADING = "exists (select from source_progress where reread_through > next_offset)";

    private SourceProgress() {}

    /** Past progress: before this offset the job had seen so many records, none with a later event time than this. */
    public record Mark(long offset, long records, long newestTime) {}

    /** Whether a job has ever begun to read a topic of this name. */
    public static boolean hasBegun(Connection connection, String topic) throws SQLException {
        return Sql.exists(
                connection, "select from source_progress join source_topics using (generation) where topic = ?", topic);
    }

    /** Whether a task of any of the pipeline's jobs has ever started. */
    public static boolean hasAnyJobRun(Connection connection) throws SQLException {
        return Sql.exists(
                connection, "select from source_progress where incarnation is not null or checkpointed_at is not null");
    }

    /** Whether a job has stored anything of any generation of one of the topics, be it only that it has skipped a record. */
    public static boolean hasRead(Connection connection, List<String> topics) throws SQLException {
        return Sql.exists(
                connection,
                "select from source_progress join source_topics using (generation) where topic = any (?) and accepted + skipped + refused > 0",
                (Object) topics.toArray(String[]::new));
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
                "update source_progress set next_offset = ?, markers_from = null where generation = ? and kafka_partition = ?",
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

    /**
     * Records a completed checkpoint. Progress never moves back. The counts are taken as a whole from whoever has read furthest,
     * since a replay under other settings may count the same records differently.
     */
    public static void advance(Connection connection, Collection<PartitionProgress> all) throws SQLException {
        // A record's weight among the recent ones halves with every 140 later records.
        String fade = "exp(greatest(-50, -0.005 * greatest(0, excluded.accepted + excluded.skipped + excluded.refused"
                + " - p.accepted - p.skipped - p.refused)))";
        String counts = Stream.of("accepted", "skipped", "refused")
                .map("""
        %1$s = case when excluded.next_offset > p.next_offset then excluded.%1$s else p.%1$s end,
        recent_%1$s = case when excluded.next_offset <= p.next_offset then p.recent_%1$s
            else round((%%1$s * p.recent_%1$s + greatest(0, excluded.%1$s - p.%1$s))::numeric, 3) end,
        """::formatted)
                .collect(Collectors.joining())
                .formatted(fade);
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
            where newest_time is not null order by g, part on conflict do nothing
        )
        insert into source_progress as p (generation, kafka_partition, first_offset, next_offset, newest_time,
                                          accepted, skipped, refused, advanced_at, checkpointed_at)
        select g, part, 0, next, newest_time, accepted, skipped, refused, now(), now() from times order by g, part
        on conflict (generation, kafka_partition) do update set
        """ + counts + """
        next_offset = greatest(p.next_offset, excluded.next_offset),
        markers_from = case when excluded.next_offset <= p.next_offset then p.markers_from end,
        newest_time = greatest(p.newest_time, excluded.newest_time),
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

    /** Moves the progress over offsets that hold no record, if it has reached their start. */
    public static void passMarkers(Connection connection, int generation, int partition, long from, long to)
            throws SQLException {
        Sql.update(connection, """
        update source_progress set markers_from = coalesce(markers_from, next_offset), next_offset = ?
        where generation = ? and kafka_partition = ? and next_offset >= ? and next_offset < ?""", to, generation, partition, from, to);
    }

    /**
     * Where a reader goes on that has come to this offset. That is the stored progress if only transaction markers lie between
     * the two, and also if the reader is ahead: the database may have lost what it was given beyond its progress.
     */
    public static long resumeAt(Connection connection, int generation, int partition, long offset) throws SQLException {
        return Sql.number(connection, """
        select coalesce((select case when ? >= coalesce(markers_from, next_offset) then next_offset else ? end
                         from source_progress where generation = ? and kafka_partition = ?), 0)""", offset, offset, generation, partition);
    }

    /**
     * Records that the generation is read in this incarnation of the database. If it was last read in another, whatever is not
     * stored yet may have been published before, until {@link #noteEndOfReread} says how far that reaches.
     */
    public static void noteIncarnation(Connection connection, int generation, String incarnation) throws SQLException {
        Sql.update(connection, """
        update source_progress set incarnation = ?, reread_through = case when checkpointed_at is not null or incarnation is not null then ? end
        where generation = ? and incarnation is distinct from ?""", incarnation, Long.MAX_VALUE, generation, incarnation);
    }

    /** Takes an end that the partition has had since {@link #noteIncarnation}. No earlier run can have read beyond it. */
    public static void noteEndOfReread(Connection connection, int generation, int partition, long end)
            throws SQLException {
        Sql.update(
                connection,
                "update source_progress set reread_through = ? where generation = ? and kafka_partition = ? and reread_through > ?",
                end,
                generation,
                partition,
                end);
    }

    /** Tells the positions whose results an earlier run may have published, although the database has lost them. */
    public static Predicate<Position> beingReread(Connection connection) throws SQLException {
        Map<Long, Long> ends = new HashMap<>();
        Sql.each(
                connection,
                "select generation, kafka_partition, reread_through from source_progress where reread_through > next_offset",
                row -> ends.put(Position.partitionId(row.getInt(1), row.getInt(2)), row.getLong(3)));
        return position -> !ends.isEmpty() && position.offset() < ends.getOrDefault(position.partitionId(), 0L);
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

    /** Deletes the topics' marks behind the time. The last of them stays, as the base from which {@code verify} counts. */
    public static void pruneMarks(Pruner pruner, List<String> topics, long time) throws SQLException {
        pruner.delete(null, "progress_marks", """
                generation in (select generation from source_topics where topic = any (?)) and
                exists (select from progress_marks later
                        where (later.generation, later.kafka_partition) = (progress_marks.generation, progress_marks.kafka_partition)
                          and later.next_offset > progress_marks.next_offset and later.newest_time < from_millis(?))""", topics.toArray(String[]::new), Math.max(Limits.EARLIEST_TIME, time));
    }
}
