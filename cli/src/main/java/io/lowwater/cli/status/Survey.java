package io.lowwater.cli.status;

import io.lowwater.Job;
import io.lowwater.cli.pipeline.TopicReader;
import io.lowwater.cli.status.JobState.Partition;
import io.lowwater.config.JoinSettings;
import io.lowwater.config.OrderStream;
import io.lowwater.config.Settings;
import io.lowwater.result.Progress;
import io.lowwater.result.TaskWatermark;
import io.lowwater.source.TopicStart;
import io.lowwater.source.Topics;
import io.lowwater.source.Topics.Topic;
import io.lowwater.store.Database;
import io.lowwater.store.JoinTable;
import io.lowwater.store.Sources;
import io.lowwater.store.Sql;
import io.lowwater.store.Watermarks;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;

/**
 * The pipeline at one moment. It asks only Kafka and PostgreSQL, so it works wherever the jobs run.
 *
 * @param lateness the allowed lateness that 99% of late readings needed, in milliseconds; negative if none came
 * @param outOfBounds for each join, the share of partners that have an order, but not within the bounds
 */
record Survey(
        Map<Job, JobState> jobs, Map<String, Long> deadLetters, long lateness, Map<OrderStream, Double> outOfBounds) {

    private static final int SAMPLED_PAGES = 1000;

    static Survey take(Settings settings) {
        return Database.with(settings.postgres(), connection -> {
            Map<Job, JobState> jobs = new EnumMap<>(Job.class);
            try (Topics topics = new Topics(settings.kafka());
                    TopicReader reader = new TopicReader(settings.kafka())) {
                for (Job job : Job.values()) {
                    jobs.put(job, job(connection, topics, reader, settings, job));
                }
            }
            Map<String, Long> letters = new LinkedHashMap<>();
            Sql.each(
                    connection,
                    "select reason, count(*) from dead_letters group by 1 order by 2 desc, 1",
                    row -> letters.put(row.getString(1), row.getLong(2)));
            long lateness = Sql.one(
                    connection,
                    "select 1000 * extract(epoch from percentile_disc(0.99) within group (order by lateness)) from "
                            + sample("late_readings", "l"),
                    row -> Sql.longOr(row, 1, -1));
            Map<OrderStream, Double> outOfBounds = new EnumMap<>(OrderStream.class);
            for (JoinSettings join : settings.orders().joins()) {
                outOfBounds.put(join.partners(), outOfBounds(connection, JoinTable.of(join.partners())));
            }
            return new Survey(jobs, letters, lateness, outOfBounds);
        });
    }

    JobState of(Job job) {
        return Objects.requireNonNull(jobs.get(job));
    }

    private static JobState job(Connection connection, Topics topics, TopicReader reader, Settings settings, Job job)
            throws SQLException {
        List<Partition> partitions = new ArrayList<>();
        boolean running = false;
        long sinceCheckpoint = -1;
        for (String name : job.inputs(settings)) {
            Topic topic = topics.require(name);
            int generation = TopicStart.generation(connection, topic);
            running |= Sources.isAttended(connection, generation);
            sinceCheckpoint =
                    Math.max(sinceCheckpoint, Sql.one(connection, """
                            select round(1000 * extract(epoch from clock_timestamp() - max(checkpointed_at)))
                            from source_progress where generation = ?""", row -> Sql.longOr(row, 1, -1), generation));
            partitions.addAll(partitions(connection, topics, reader, topic, generation));
        }
        List<String> stages =
                switch (job) {
                    case SENSORS -> List.of(Watermarks.SENSORS);
                    case ORDERS -> List.of(OrderStream.LINES.word(), OrderStream.PAYMENTS.word());
                    case RECONCILE -> List.of();
                };
        Map<String, Long> watermarks = new LinkedHashMap<>();
        for (String stage : stages) {
            watermarks.put(stage, Watermarks.of(connection, stage));
        }
        return new JobState(job, running, sinceCheckpoint, watermarks, partitions);
    }

    private static List<Partition> partitions(
            Connection connection, Topics topics, TopicReader reader, Topic topic, int generation) throws SQLException {
        Map<TopicPartition, Long> beginnings = topics.offsets(topic, OffsetSpec.earliest());
        Map<Integer, Progress> stored = new HashMap<>();
        Sources.progress(connection, generation).forEach(progress -> stored.put(progress.partition(), progress));
        Map<TopicPartition, Long> ends = reader.ends(topic.partitions());
        List<Partition> partitions = new ArrayList<>();
        for (TopicPartition partition : topic.partitions()) {
            int number = partition.partition();
            long beginning = beginnings.getOrDefault(partition, 0L);
            Progress progress = stored.getOrDefault(
                    number, new Progress(generation, number, beginning, TaskWatermark.NONE, 0, 0, 0));
            long next = Math.max(beginning, progress.nextOffset());
            long lag = Math.max(0, ends.getOrDefault(partition, 0L) - next);
            long[] since = {TaskWatermark.NONE};
            reader.read(partition, next, next + Math.min(lag, 2), record -> since[0] = record.timestamp());
            partitions.add(new Partition(topic.name(), number, lag, since[0], next > progress.nextOffset(), progress));
        }
        return partitions;
    }

    private static double outOfBounds(Connection connection, JoinTable table) throws SQLException {
        return Sql.one(
                connection,
                "select avg((order_time is null and exists (select from " + table.rows() + " o "
                        + "where o.order_id = r.order_id and o.order_time is not null))::int) from "
                        + sample(table.rows(), "r") + " where " + table.partnerTime() + " is not null",
                row -> row.getDouble(1));
    }

    /** All of a small table, and some pages of a large one, so that the answer comes at once. */
    private static String sample(String table, String alias) {
        return table + " " + alias + " tablesample system (least(100, 100.0 * " + SAMPLED_PAGES
                + " * 8192 / (1 + pg_relation_size('" + table + "'))))";
    }
}
