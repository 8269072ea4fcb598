package io.lowwater.cli.status;

import io.lowwater.Job;
import io.lowwater.cli.kafka.OutputTopics;
import io.lowwater.cli.status.JobState.Partition;
import io.lowwater.config.JoinSettings;
import io.lowwater.config.RegistrySettings;
import io.lowwater.config.Settings;
import io.lowwater.core.Times;
import io.lowwater.dwd.DwdPreconditions;
import io.lowwater.format.registry.RegistryClient;
import io.lowwater.format.registry.RegistryUnavailable;
import io.lowwater.kafka.MessageExceedsHeap;
import io.lowwater.kafka.TopicReader;
import io.lowwater.kafka.Topics;
import io.lowwater.kafka.Topics.Topic;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.PinnedSettings;
import io.lowwater.postgres.Sql;
import io.lowwater.progress.LateCounts;
import io.lowwater.progress.PartitionProgress;
import io.lowwater.progress.ReaderHealth;
import io.lowwater.progress.SourceProgress;
import io.lowwater.progress.TopicStart;
import io.lowwater.progress.Watermarks;
import io.lowwater.retention.topics.CleanupLog;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * The pipeline at one moment. It asks only Kafka, PostgreSQL and any schema registry, so it works wherever the jobs run.
 *
 * @param problems what is wrong with the disk, the input or the output topics, whether or not the jobs run
 */
record Survey(
        Map<Job, JobState> jobs,
        Map<String, Long> deadLetters,
        List<String> problems,
        Advice advice,
        DwdHealth dwd,
        DerivedHealth derived,
        SourceHealth source) {
    static Survey take(Settings settings) {
        return Database.with(settings.postgres(), connection -> {
            PinnedSettings.refuseAny(DwdPreconditions.problems(connection, settings));
            Map<Job, JobState> jobs = new EnumMap<>(Job.class);
            List<String> problems = new ArrayList<>();
            SourceHealth source;
            DiskProbe.problem(connection).ifPresent(problems::add);
            try (Topics topics = new Topics(settings.kafka());
                    TopicReader reader = new TopicReader(settings.kafka())) {
                for (Job job : Job.enabled(settings)) {
                    JobState state = job(connection, topics, reader, settings, job);
                    jobs.put(job, state);
                    if (state.mayBeStalled(Diagnosis.patience(settings))) {
                        problems.addAll(OversizedMessages.problems(reader, state));
                    }
                }
                problems.addAll(OutputTopics.problems(connection, topics, settings));

                AbandonedTopic.problem(connection, topics, reader, settings).ifPresent(problems::add);
                source = SourceHealth.take(connection, topics, reader, settings);
                problems.addAll(CleanupLog.problems(connection, settings));
                problems.addAll(inputProblems(new InputQuality(connection, topics, reader, settings)));
            }
            Map<String, Long> letters = new LinkedHashMap<>();
            Sql.each(
                    connection,
                    "select reason, count(*) from dead_letters group by 1 order by 2 desc, 1",
                    row -> letters.put(row.getString(1), row.getLong(2)));
            DwdHealth dwd = DwdHealth.take(connection, settings);
            return new Survey(
                    jobs,
                    letters,
                    problems,
                    Advice.take(connection, settings),
                    dwd,
                    DerivedHealth.take(connection, settings),
                    source);
        });
    }

    /** A job that is switched off does not run, and has no input. */
    JobState of(Job job) {
        return jobs.getOrDefault(job, new JobState(job, false, -1, 0, Map.of(), 0, List.of()));
    }

    /** Judging the input may need the registry's schemas, so a registry that is away is the only problem reported of it. */
    private static List<String> inputProblems(InputQuality input) throws SQLException {
        try {
            RegistrySettings registry = input.settings().schemaRegistry();
            if (registry != null) {
                new RegistryClient(registry).check();
            }
            List<String> problems = new ArrayList<>(input.problems());
            problems.addAll(
                    new FieldCheck(input.connection(), input.topics(), input.reader(), input.settings()).problems());
            return problems;
        } catch (RegistryUnavailable unavailable) {
            return List.of("A message with a new schema makes its job wait, since " + unavailable.getMessage() + ".");
        }
    }

    private static JobState job(Connection connection, Topics topics, TopicReader reader, Settings settings, Job job)
            throws SQLException {
        List<Partition> partitions = new ArrayList<>();
        boolean running = false;
        long sinceCheckpoint = -1;
        double heapShare = 0;
        long late = 0;
        for (String name : job.inputs(settings)) {
            Topic topic = topics.require(name);
            int generation = TopicStart.generation(connection, topic);
            running |= ReaderHealth.isPresenceLockHeld(connection, generation);
            sinceCheckpoint = Math.max(sinceCheckpoint, ReaderHealth.sinceCheckpoint(connection, generation));
            heapShare = Math.max(heapShare, ReaderHealth.heapShare(connection, generation));
            partitions.addAll(partitions(connection, topics, reader, topic, generation));
            late += LateCounts.of(connection, generation);
        }
        for (String name : settings.lateTopics()) {
            if (job != Job.RECONCILE && job.outputs(settings).contains(name)) {
                late += LateCounts.of(connection, TopicStart.generation(connection, topics.require(name)));
            }
        }
        List<String> stages =
                switch (job) {
                    case SENSORS -> List.of(Watermarks.SENSORS);
                    case ORDERS ->
                        settings.dwd().joins().stream().map(JoinSettings::name).toList();
                    case RECONCILE -> List.of();
                };
        Map<String, Long> watermarks = new LinkedHashMap<>();
        for (String stage : stages) {
            watermarks.put(stage, Watermarks.of(connection, stage));
        }
        return new JobState(job, running, sinceCheckpoint, heapShare, watermarks, late, partitions);
    }

    static List<Partition> partitions(
            Connection connection, Topics topics, TopicReader reader, Topic topic, int generation) throws SQLException {
        Map<TopicPartition, Long> beginnings = topics.offsets(topic, OffsetSpec.earliest());
        Map<Integer, PartitionProgress> stored = new HashMap<>();
        SourceProgress.progress(connection, generation).forEach(progress -> stored.put(progress.partition(), progress));
        Map<TopicPartition, Long> ends = reader.ends(topic.partitions());
        Map<Integer, Long> sinceStored = ReaderHealth.sinceLastRecord(connection, generation);
        List<Partition> partitions = new ArrayList<>();
        for (TopicPartition partition : topic.partitions()) {
            int number = partition.partition();
            long beginning = beginnings.getOrDefault(partition, 0L);
            PartitionProgress progress = stored.getOrDefault(
                    number, new PartitionProgress(generation, number, beginning, Times.NONE, 0, 0, 0));
            long next = Math.max(beginning, progress.nextOffset());
            long end = ends.getOrDefault(partition, 0L);
            long lag = Math.max(0, end - next);
            long waitingSince = lastTimestamp(reader, partition, next, next + Math.min(lag, 2));
            long stamped = lastTimestamp(reader, partition, Math.max(beginning, end - 1), end);
            Long storedAgo = lag > 0 ? Long.valueOf(0) : sinceStored.get(number);
            partitions.add(new Partition(
                    topic.name(),
                    number,
                    next,
                    lag,
                    waitingSince,
                    next > progress.nextOffset(),
                    arrival(stamped, storedAgo),
                    progress));
        }
        return partitions;
    }

    /** When a message came. Its sender's clock may have made the timestamp, but it cannot have come after it was stored. */
    private static long arrival(long timestamp, @Nullable Long storedAgo) {
        if (storedAgo == null) {
            return Times.NONE;
        }
        long storedAt = System.currentTimeMillis() - storedAgo;
        return timestamp > 0 ? Math.min(timestamp, storedAt) : storedAt;
    }

    /** The Kafka timestamp of the last message in the range that can be read, or {@link Times#NONE}. */
    private static long lastTimestamp(TopicReader reader, TopicPartition partition, long from, long to) {
        long[] timestamp = {Times.NONE};
        try {
            reader.read(partition, from, to, record -> timestamp[0] = record.timestamp());
        } catch (MessageExceedsHeap | OffsetOutOfRangeException unreadable) {
            // OversizedMessages reports the first. The second is usual on a late topic, which is trimmed.
        }
        return timestamp[0];
    }
}
