package io.lowwater.bench;

import io.lowwater.cli.catchup.CatchUp;
import io.lowwater.cli.setup.DwdSetup;
import io.lowwater.cli.setup.Setup;
import io.lowwater.cli.stack.ChildProcess;
import io.lowwater.cli.support.Folders;
import io.lowwater.config.Settings;
import io.lowwater.core.Pause;
import io.lowwater.dwd.join.Join;
import io.lowwater.dwd.rows.StreamLayout;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.Sql;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.yaml.snakeyaml.Yaml;

/** One contender on one workload, in a fresh JVM and a fresh schema. */
final class Trial implements AutoCloseable {

    private static final int CHECK_MEGABYTES = 512;
    private static final Duration POLL = Duration.ofMillis(250);

    final Settings settings;
    final Path folder;

    private final Contender contender;
    private final Duration rivalLimit;
    private final ChildProcess process;
    private final ProcessHandle broker;
    private final long databaseMillisAtStart;
    private final long brokerMillisAtStart;

    Trial(
            Workload workload,
            Bench.Entrant entrant,
            Map<String, String> given,
            Path folder,
            long records,
            ProcessHandle broker)
            throws IOException {
        contender = entrant.contender();
        rivalLimit = workload.rivalLimit();
        this.broker = broker;
        this.folder = Files.createDirectories(folder);
        settings = Settings.of(given);
        Files.writeString(folder.resolve("lowwater.yaml"), new Yaml().dump(given));
        if (contender.isLowwater()) {
            prepareSchema(settings);
        } else {
            Setup.migrate(settings);
            execute(Rivals.TABLES);
        }
        Setup.prepareTopics(settings);
        workload.data().prepare(settings, contender);
        if (contender.isLowwater() && workload == Workload.LATE) {
            // As if the job had stored later readings before it was started again.
            execute("insert into source_progress (generation, kafka_partition, first_offset, next_offset, newest_time) "
                    + "values (1, 0, 0, 0, from_millis(" + Data.END + "))");
        }
        execute("checkpoint");
        databaseMillisAtStart = databaseCpuMillis();
        brokerMillisAtStart = cpuMillis(broker);
        String classPath = (contender.isLowwater() ? entrant.jar() + ":" : "") + System.getProperty("java.class.path");
        List<String> command = MeasuredJvm.command(
                contender.taskManagers() > 0 ? StandaloneFlink.JOBMANAGER_MEGABYTES : workload.heapMegabytes(contender),
                folder,
                classPath,
                ContenderMain.class.getName(),
                workload.name(),
                contender.name(),
                folder.toString(),
                "" + records,
                "" + entrant.parallelism());
        process = new ChildProcess(contender.toString(), folder, "KILL", command, Map.of());
    }

    /** Does what {@code lowwater init} does in PostgreSQL. */
    static void prepareSchema(Settings settings) {
        Setup.migrate(settings);
        Setup.claim(settings, null);
        DwdSetup.prepare(settings, new PrintWriter(Writer.nullWriter()));
    }

    /** Waits until the preloaded records are stored, and checks the rows. It may also {@linkplain #timeChecks time Lowwater's own checks}. */
    Measure measure(Data data, long records, boolean withChecks) throws Exception {
        boolean finished = await(records);
        List<Sample> samples = Sample.read(folder);
        Sample newest = samples.get(samples.size() - 1);
        Sample last = finished ? Sample.firstWith(samples, records) : newest;
        Sample first = Sample.firstWith(samples, last.records() / 10);
        Map<String, Double> more = new TreeMap<>(Checkpoints.read(folder));
        double thousands = (double) last.records() / 1000;
        more.put(
                "database_cpu_seconds_per_million", (double) (databaseCpuMillis() - databaseMillisAtStart) / thousands);
        more.put("broker_cpu_seconds_per_million", (double) (cpuMillis(broker) - brokerMillisAtStart) / thousands);
        if (contender.isLowwater() && settings.sensors().devices().keepsReadings()) {
            more.put(
                    "kept_bytes_per_value",
                    (double)
                                    number(
                                            "select sum(pg_total_relation_size(relid)) from pg_partition_tree('reading_chunks')")
                            / (double) (records * settings.sensors().measures().size()));
        }
        boolean verified = !withChecks || !contender.isLowwater() || timeChecks(more);
        process.kill();
        boolean stores = finished && contender != Contender.FLINK_READ_ONLY;
        long end = stores ? Math.max(last.time(), lastCommit()) : last.time();
        long wrong = stores && contender != Contender.UNNEST_UPSERTS
                ? Database.with(settings.postgres(), connection -> {
                    connection.setAutoCommit(false);
                    return data.wrongRows(connection, settings);
                })
                : Measure.UNCHECKED;
        if (contender.isLowwater()) {
            wrong += data.wrongMessages(settings) + (verified ? 0 : records);
        }
        double rate = 1000.0 * (double) (last.records() - first.records()) / (double) (end - first.time());
        return measure(rate, end, last.records(), wrong, more);
    }

    /** Adds what the contender has used, from its start to the given time. */
    Measure measure(double rate, long end, long records, long wrong, Map<String, Double> more) {
        List<Sample> samples = Sample.read(folder);
        Sample start = samples.get(0);
        Sample last = samples.stream()
                .filter(sample -> sample.time() >= end)
                .findFirst()
                .orElse(samples.get(samples.size() - 1));
        long heap = samples.stream().mapToLong(Sample::heapBytes).max().orElseThrow();
        return new Measure(
                rate,
                (double) (end - start.time()) / 1000,
                1000.0 * (double) (last.cpuMillis() - start.cpuMillis()) / (double) records,
                (double) heap / (1 << 20),
                wrong,
                more);
    }

    /** Waits for the second sample, which follows the job's submission. */
    void awaitStart() {
        process.awaitReady(() -> Sample.read(folder).size() > 1);
    }

    /** Waits until Lowwater has stored what the topics hold, and derived all that follows. */
    void awaitStored() {
        CatchUp.await(settings, Duration.ofMinutes(30), (jobs, messages) -> {
            process.checkAlive();
            Pause.of(POLL);
        });
    }

    /** Runs {@code status} and {@code verify}, and adds their times to the figures. Returns whether {@code verify} finds no differences. */
    boolean timeChecks(Map<String, Double> figures) throws IOException {
        String output = "";
        for (String command : List.of("status", "verify")) {
            long started = System.nanoTime();
            output = MeasuredJvm.runCommand(CHECK_MEGABYTES, folder, command);
            figures.put(command + "_seconds", HistoryCost.millisSince(started) / 1000);
        }
        return output.contains("No differences");
    }

    @Override
    public void close() throws IOException {
        process.close();
        execute("drop schema " + settings.postgres().schema() + " cascade");
        Folders.delete(folder.resolve("checkpoints"));
    }

    /** A rival's committed offsets mean that its sink has flushed. Returns false if it runs out of time. */
    private boolean await(long records) throws InterruptedException, ExecutionException {
        awaitStart();
        if (contender.isLowwater()) {
            awaitStored();
            // The readings that end the input close every sensor's periods, which is part of the cost of rollups.
            while (number("select count(*) from open_periods where sensor_id <> 'end'") > 0) {
                Pause.of(Duration.ofSeconds(1));
            }
            return true;
        }
        long launched = Sample.read(folder).get(0).time();
        boolean commits = contender != Contender.FLINK_READ_ONLY && contender != Contender.UNNEST_UPSERTS;
        try (Admin admin = Admin.create(settings.kafka().admin())) {
            while (System.currentTimeMillis() - launched < rivalLimit.toMillis()) {
                Pause.of(POLL);
                process.checkAlive();
                if (Sample.read(folder).stream().anyMatch(sample -> sample.records() >= records)
                        && (!commits || committed(admin) >= records)) {
                    awaitQuiet();
                    return true;
                }
            }
        }
        return false;
    }

    /** The last watermark may fire windows after the last checkpoint. */
    private void awaitQuiet() {
        long seen = -1;
        for (long now = nextTransaction(); now != seen; now = nextTransaction()) {
            seen = now;
            Pause.of(Duration.ofSeconds(1));
        }
    }

    private long nextTransaction() {
        return number("select pg_snapshot_xmax(pg_current_snapshot())::text::bigint");
    }

    private long committed(Admin admin) throws InterruptedException, ExecutionException {
        return admin.listConsumerGroupOffsets(settings.name()).partitionsToOffsetAndMetadata().get().values().stream()
                .mapToLong(OffsetAndMetadata::offset)
                .sum();
    }

    /** The rows of the records that end each partition are no part of the workload. */
    private long lastCommit() {
        List<String> tables = contender.isLowwater()
                ? lowwaterRows()
                : List.of(
                        "sensor_windows where sensor_id <> 'end'",
                        "measure_windows where sensor_id <> 'end'",
                        "sensor_rollups",
                        "sensor_alerts",
                        "fleet_readings",
                        "dwd_order_detail");
        return tables.stream()
                .mapToLong(
                        rows -> number("select to_millis(max(pg_xact_commit_timestamp(x))) from (select xmin as x from "
                                + rows + " group by 1) t"))
                .max()
                .orElseThrow();
    }

    /** A join's key is committed only once Kafka has its messages, so the keys tell when the DWD topics were complete. */
    private List<String> lowwaterRows() {
        List<String> rows =
                new ArrayList<>(List.of("window_rows where sensor_id <> 'end'", "rollup_rows", "alert_rows"));
        for (StreamLayout stream : StreamLayout.all(settings.dwd())) {
            rows.add(stream.table() + " where " + stream.firstIdColumn() + " >= '0'");
        }
        for (Join join : Join.all(settings.dwd())) {
            rows.add(join.keys().name() + " where join_key >= '0'");
        }
        return rows;
    }

    /** The CPU time of the server's living processes, which include the contender's connections. */
    private long databaseCpuMillis() {
        return Database.with(
                settings.postgres(), connection -> ProcessHandle.of(Sql.number(connection, "select pg_backend_pid()"))
                        .flatMap(ProcessHandle::parent)
                        .orElseThrow()
                        .children()
                        .mapToLong(Trial::cpuMillis)
                        .sum());
    }

    private static long cpuMillis(ProcessHandle process) {
        return process.info().totalCpuDuration().orElse(Duration.ZERO).toMillis();
    }

    private long number(String query) {
        return Database.with(settings.postgres(), connection -> Sql.one(connection, query, row -> row.getLong(1)));
    }

    private void execute(String sql) {
        Database.with(settings.postgres(), connection -> Sql.update(connection, sql));
    }
}
