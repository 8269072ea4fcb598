package io.lowwater.progress;

import io.lowwater.config.Fingerprints;
import io.lowwater.config.Settings;
import io.lowwater.kafka.Topics;
import io.lowwater.kafka.Topics.Topic;
import io.lowwater.postgres.Sql;
import java.sql.Array;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Records the settings under which each part of a source topic may have been stored. A repair decodes the topic with today's settings, and
 * needs this to tell a stray value from one that only earlier settings could read.
 */
public final class InputSettings {
    private InputSettings() {}

    /**
     * The part of a topic that was read with some settings.
     *
     * @param subject the measure, stream or dimension that was decoded with them
     * @param isOfOtherTopic whether they read the subject from another topic than today's
     * @param ends by partition, the offset before which they were used; null while a job may still run with them
     */
    public record SettingsRange(
            int generation,
            String subject,
            String fingerprint,
            boolean isOfOtherTopic,
            @Nullable List<Long> ends) {
        /** The offset before which the partition's records may have been stored under these settings. */
        public long end(int partition) {
            if (ends == null) {
                return Long.MAX_VALUE;
            }
            return partition < ends.size() ? ends.get(partition) : 0;
        }
    }

    /**
     * Records that a job reads the topic with these settings from now on, and ends the ranges of other settings at the topic's present end. If a job
     * goes on with those, it {@link #extend extends} them. One of release 0.2.0 cannot, so its range stays open while any job runs.
     */
    static void recordJob(Connection connection, Topics topics, Settings settings, String name) throws SQLException {
        Topic topic = topics.require(name);
        int generation = TopicStart.generation(connection, topic);
        Map<String, String> fingerprints = Fingerprints.of(settings, name);
        Sql.update(
                connection,
                """
                        with current (subject, fingerprint) as (select * from unnest(?::text[], ?::text[])),
                        ended as (update input_settings set end_offsets = ?
                                  where generation = ? and end_offsets is null and (subject, fingerprint) not in (table current)
                            and (fingerprint <> '' or ?))
                        insert into input_settings select ?, subject, fingerprint from current
                        on conflict (generation, subject, fingerprint) do update set end_offsets = null""",
                fingerprints.keySet().toArray(String[]::new),
                fingerprints.values().toArray(String[]::new),
                byPartition(topics.offsets(topic, OffsetSpec.latest())),
                generation,
                !ReaderHealth.isPresenceLockHeld(connection, generation),
                generation);
    }

    /** Moves the ends of these fingerprints' ranges on to a running job's progress, if another submission has ended them. */
    public static void extend(Connection connection, int generation, Map<String, String> fingerprints)
            throws SQLException {
        Sql.update(
                connection,
                """
                update input_settings s
                set end_offsets = array(select greatest(s.end_offsets[n], next_offset, 0)
                                        from generate_series(1, greatest(cardinality(s.end_offsets),
                                                                         (select max(kafka_partition) + 1 from source_progress where generation = s.generation))) as n
                                        left join source_progress p on (p.generation, p.kafka_partition) = (s.generation, n - 1)
                                        order by n)
                where generation = ? and end_offsets is not null and (subject, fingerprint) in (select * from unnest(?::text[], ?::text[]))""",
                generation,
                fingerprints.keySet().toArray(String[]::new),
                fingerprints.values().toArray(String[]::new));
    }

    /** Records that a repair stores the topic's records before these offsets under these settings. */
    public static void recordRepair(
            Connection connection, Settings settings, String topic, int generation, Map<TopicPartition, Long> ends)
            throws SQLException {
        Map<String, String> fingerprints = Fingerprints.of(settings, topic);
        Sql.update(
                connection,
                """
                insert into input_settings as s select ?, *, ?::bigint[] from unnest(?::text[], ?::text[])
                on conflict (generation, subject, fingerprint) do update set end_offsets = excluded.end_offsets
                where s.end_offsets is not null""",
                generation,
                byPartition(ends),
                fingerprints.keySet().toArray(String[]::new),
                fingerprints.values().toArray(String[]::new));
    }

    /** Every range of other settings than these, for the subjects that these read from the topic. Of a release that recorded no
     * settings, that includes each topic that these do not name. */
    public static List<SettingsRange> others(Connection connection, Settings settings, String topic, int generation)
            throws SQLException {
        Map<String, String> fingerprints = Fingerprints.of(settings, topic);
        return Sql.list(
                connection,
                """
                select * from (
                    select distinct on (generation, current.subject, s.fingerprint) generation, current.subject, s.fingerprint, end_offsets
                    from unnest(?::text[], ?::text[]) as current (subject, fingerprint)
                    join input_settings s on s.subject in (current.subject, '') and s.fingerprint <> current.fingerprint
                    join source_topics using (generation)
                    where generation = ? or (topic <> all (?) and (s.subject <> '' or topic <> all (?)))
                    order by generation, current.subject, s.fingerprint, s.subject = '') ranges
                where end_offsets is distinct from '{}'""",
                row -> {
                    Array ends = row.getArray(4);
                    return new SettingsRange(
                            row.getInt(1),
                            row.getString(2),
                            row.getString(3),
                            row.getInt(1) != generation,
                            ends == null ? null : List.of((Long[]) ends.getArray()));
                },
                fingerprints.keySet().toArray(String[]::new),
                fingerprints.values().toArray(String[]::new),
                generation,
                (settings.readingTopics().contains(topic) ? settings.readingTopics() : List.of(topic))
                        .toArray(String[]::new),
                settings.topics().toArray(String[]::new));
    }

    /** Records that a repair has replaced what this range had stored. A range of today's topic stays if it has not ended, or has gone on since it was read. */
    public static void markRepaired(Connection connection, SettingsRange range) throws SQLException {
        List<Long> ends = range.ends();
        if (ends != null || range.isOfOtherTopic()) {
            Sql.update(
                    connection,
                    """
                    insert into input_settings as s values (?, ?, ?, '{}')
                    on conflict (generation, subject, fingerprint) do update set end_offsets = '{}' where s.end_offsets is not distinct from ?::bigint[]""",
                    range.generation(),
                    range.subject(),
                    range.fingerprint(),
                    ends == null ? null : Sql.longs(ends, Long::longValue));
        }
    }

    private static long[] byPartition(Map<TopicPartition, Long> offsets) {
        long[] array = new long[offsets.size()];
        offsets.forEach((partition, offset) -> array[partition.partition()] = offset);
        return array;
    }
}
