package io.lowwater.bench;

import io.lowwater.Job;
import io.lowwater.cli.flink.LocalFlink;
import io.lowwater.cli.support.Failures;
import io.lowwater.config.Settings;
import io.lowwater.core.Pause;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.Sql;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Runs one contender in its own JVM, and writes a {@link Sample} to a file ten times a second until it is killed. */
public final class ContenderMain {
    /** A long live run collects all garbage at least this often, which shows how much of the heap is in use. */
    static final Duration FULL_COLLECTIONS = Duration.ofMinutes(1);

    private static final AtomicLong UPSERTED = new AtomicLong();

    private ContenderMain() {}

    /** Takes a workload, a contender, its folder, the number of records and the parallelism. */
    public static void main(String[] args) throws Exception {
        Workload workload = Workload.valueOf(args[0]);
        Contender contender = Contender.valueOf(args[1]);
        Path folder = Path.of(args[2]);
        int parallelism = Integer.parseInt(args[4]);
        Settings settings = MeasuredJvm.settings(folder);
        try (PrintStream samples = new PrintStream(Sample.file(folder).toFile(), StandardCharsets.UTF_8)) {
            samples.println(Sample.take(0).line());
            Supplier<Sample> sampler = () -> Sample.take(UPSERTED.get() + MeasuredJvm.consumed(settings));
            switch (contender) {
                case KAFKA_STREAMS -> StreamsJob.start(settings, workload, folder);
                case UNNEST_UPSERTS -> upsert(settings, Long.parseLong(args[3]), parallelism);
                case ONE_TASKMANAGER, TWO_TASKMANAGERS -> {
                    StandaloneFlink cluster = new StandaloneFlink(
                            folder, contender.taskManagers(), 2 * parallelism, workload.heapMegabytes(contender));
                    for (Job job : List.of(Job.RECONCILE, workload.job())) {
                        cluster.submit(job, settings, options(parallelism, settings, folder));
                    }
                    sampler = cluster::sample;
                }
                default -> startFlink(workload, contender, parallelism, settings, folder);
            }
            if (workload.isSoak()) {
                new Thread(ContenderMain::collectGarbage).start();
            }
            MeasuredJvm.sampleUntilKilled(sampler, samples);
        } catch (Exception e) {
            fail(e);
        }
    }

    private static void collectGarbage() {
        while (true) {
            System.gc();
            Pause.of(FULL_COLLECTIONS.dividedBy(2));
        }
    }

    /** A contender that has failed must not be rated as a slow one. */
    private static void fail(Throwable cause) {
        System.err.println(Failures.line(cause));
        Runtime.getRuntime().halt(1);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The callback ends the process.
    private static void startFlink(
            Workload workload, Contender contender, int parallelism, Settings settings, Path folder) throws Exception {
        LocalFlink flink =
                new LocalFlink(folder.resolve("scratch"), "0", Map.of("taskmanager.memory.managed.size", "2g"));
        Map<String, String> options = options(parallelism, settings, folder);
        if (contender == Contender.LOWWATER) {
            flink.submit(Job.RECONCILE, settings, options);
            Checkpoints.watch(flink.cluster(), flink.submit(workload.job(), settings, options), folder);
            return;
        }
        StreamExecutionEnvironment env = new StreamExecutionEnvironment(Configuration.fromMap(options));
        if (workload == Workload.FLEET || workload == Workload.FLEET_TENTH) {
            new FleetSqlJob(env, settings).define();
        } else if (contender == Contender.FLINK_SQL) {
            SqlJob sql = new SqlJob(env, settings);
            switch (workload) {
                case DEBEZIUM -> sql.changeData();
                case GATEWAY, REPEATS -> sql.uplinks(workload == Workload.REPEATS);
                default -> sql.windows();
            }
        } else if (contender == Contender.FLINK_READ_ONLY) {
            TextbookJob.readOnly(env, settings);
        } else if (workload.hasUplinks()) {
            TextbookJob.uplinks(env, settings);
        } else if (workload.isJoin()) {
            TextbookJob.join(env, settings);
        } else {
            TextbookJob.windows(env, settings, workload == Workload.SPARSE || workload == Workload.LATENCY);
        }
        JobID job = flink.cluster()
                .submitJob(env.getStreamGraph().getJobGraph())
                .join()
                .getJobID();
        flink.cluster().requestJobResult(job).thenAccept(result -> result.getSerializedThrowable()
                .ifPresent(ContenderMain::fail));
    }

    private static Map<String, String> options(int parallelism, Settings settings, Path folder) {
        return Map.of(
                "parallelism.default",
                "" + parallelism,
                "restart-strategy.type",
                "disable",
                "pipeline.object-reuse",
                "true",
                "execution.checkpointing.interval",
                settings.checkpointInterval().toMillis() + "ms",
                "execution.checkpointing.dir",
                folder.resolve("checkpoints").toUri().toString());
    }

    private static void upsert(Settings settings, long rows, int connections) {
        AtomicLong next = new AtomicLong();
        Runnable writer = () -> Database.with(settings.postgres(), connection -> {
            for (long from = next.getAndAdd(Rivals.BATCH); from < rows; from = next.getAndAdd(Rivals.BATCH)) {
                long[] numbers = LongStream.range(from, Math.min(rows, from + Rivals.BATCH))
                        .toArray();
                UPSERTED.addAndGet(Sql.update(connection, """
                        insert into sensor_windows
                        select 'sensor_' || n % 1000, from_millis(n), from_millis(n), n, from_millis(n), n, n, 1
                        from unnest(?::bigint[]) as n
                        on conflict (sensor_id, window_start) do update set readings = excluded.readings""", (Object) numbers));
            }
            return rows;
        });
        for (int i = 0; i < connections; i++) {
            new Thread(writer).start();
        }
    }
}
