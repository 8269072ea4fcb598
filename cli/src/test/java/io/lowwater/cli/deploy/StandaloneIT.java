package io.lowwater.cli.deploy;

import static io.lowwater.cli.deploy.StandaloneCluster.get;
import static io.lowwater.cli.testing.Pipeline.eventually;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.Job;
import io.lowwater.cli.connectors.Tools;
import io.lowwater.cli.support.Lifetime;
import io.lowwater.cli.support.Ports;
import io.lowwater.cli.testing.Cli;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.cli.testing.Slow;
import io.lowwater.config.Settings;
import io.lowwater.kafka.ProducerConfigs;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;
import org.apache.kafka.common.security.plain.PlainLoginModule;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** {@code flink run} on separate JobManager and TaskManager processes, through the script that Compose uses. */
@Tag("ci")
@Order(Slow.FIRST)
class StandaloneIT {
    private static final String WRITER_PASSWORD = "writer-s3cret";

    private final int rest = Ports.any();
    private final List<Integer> metrics = List.of(Ports.any(), Ports.any());

    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    private Path folder;

    @Test
    void theJobsRunSecurelyResumeAndExportTheirMetrics() throws Exception {
        try (Lifetime lifetime = new Lifetime()) {
            Map<String, String> servers = SecureServers.start(lifetime, folder);
            // The source is away, which is enough for the audit to export its metrics.
            Pipeline pipeline = lifetime.own(() -> new Pipeline(
                    servers,
                    "kafka.partitions=2",
                    Pipeline.FEW_CHECKPOINTS,
                    "orders.join-type=full",
                    "dimensions.shops.format=debezium",
                    "source.url=jdbc:postgresql://127.0.0.1:" + Ports.any() + "/shop",
                    "source.password=" + WRITER_PASSWORD));
            pipeline.execute(Files.readString(Cli.ROOT.resolve("sql/roles.sql")));
            pipeline.execute("create role flink login password '" + WRITER_PASSWORD + "' in role lowwater_writer");
            SecureServers.grantDocumentedAcls(pipeline);
            writeJobSettings(pipeline, servers);
            FlinkHome cluster = new FlinkHome(
                    folder,
                    pipeline,
                    Map.of(
                            "metrics.reporter.p.port",
                            metrics.get(0) + "," + metrics.get(1),
                            "rest.port",
                            rest,
                            "jobmanager.rpc.port",
                            Ports.any(),
                            "execution.checkpointing.unaligned.enabled",
                            true,
                            "metrics.reporter.p.factory.class",
                            "org.apache.flink.metrics.prometheus.PrometheusReporterFactory"),
                    "deploy/jobs",
                    "-Dpipeline.classpaths=" + loginModuleJar().toUri());
            addOtherClients(cluster.home.resolve("lib"));

            try (StandaloneCluster running = new StandaloneCluster(cluster, rest)) {
                cluster.runStopAndResume("file:/", "-Dparallelism.default=2", "-Dstate.backend.type=rocksdb");
                assertThat(cluster.jobs("submit", "sensors").ok().out()).contains("submitted already");
                checkMetrics();
                checkSecrets(cluster);
                running.checkAlive();
            }

            try (StandaloneCluster running = new StandaloneCluster(cluster, rest)) {
                assertThat(cluster.jobs("submit", "-Dstate.backend.type=rocksdb")
                                .ok()
                                .lines())
                        .filteredOn(line -> line.contains("/chk-"))
                        .hasSize(3);
                cluster.sendAndCheck();
                running.checkAlive();
            }
            pipeline.set("kafka.properties.sasl.jaas.config=" + SecureServers.login(PlainLoginModule.class, "flink"));
            checkTopicLimitsAreVisible(pipeline.settings());
            assertThat(pipeline.set(
                                    "sensors.topic="
                                            + pipeline.settings()
                                                    .dwd()
                                                    .joins()
                                                    .get(0)
                                                    .topic(),
                                    "orders.lines.dwd-topic=other")
                            .cli("check", "sensors")
                            .exits(1)
                            .out())
                    .contains("does not let this user read the topic");
            assertThat(pipeline.set("kafka.properties.sasl.jaas.config="
                                    + SecureServers.login(PlainLoginModule.class, "nobody"))
                            .cli("init")
                            .exits(1)
                            .err())
                    .contains("refused", "kafka.properties")
                    .doesNotContain("s3cret");
        }
    }

    @Test
    void theOtherFlinkIsRefusedWithTheRightBuild() {
        boolean newer = FlinkHome.VERSION.equals("2.2");
        Map<String, String> other = Map.of(
                "FLINK_HOME",
                Tools.install(newer ? "flink-1.20" : "flink-2.2").toString(),
                "FLINK_LOG_DIR",
                folder.toString());
        assertThat(Cli.exec(other, "deploy/jobs", "submit", "--state", folder.toString())
                        .exits(1)
                        .err())
                .endsWith("mvn package -DskipTests" + (newer ? " -Pflink-1.20\n" : "\n"));
        assertThat(Cli.exec(
                                other,
                                other.get("FLINK_HOME") + "/bin/flink",
                                "run",
                                "jobs/target/lowwater-jobs.jar",
                                "sensors")
                        .exits(1)
                        .err())
                .contains("this jar is for Flink " + FlinkHome.VERSION);
    }

    @Test
    void theSensorsJobIsRefusedByHandWithoutACheckpointFolder() {
        Path home = Tools.install("flink-" + FlinkHome.VERSION);
        assertThat(Cli.exec(
                                Map.of("FLINK_HOME", home.toString(), "FLINK_LOG_DIR", folder.toString()),
                                home + "/bin/flink",
                                "run",
                                "jobs/target/lowwater-jobs.jar",
                                "sensors")
                        .exits(1)
                        .err())
                .contains("give `flink run` the option -Dexecution.checkpointing.dir=URI");
    }

    @Test
    void theJarHoldsNoFlinkRuntimeAndNoLoggingBackEnd() throws IOException {
        try (ZipFile jar =
                new ZipFile(Cli.ROOT.resolve("jobs/target/lowwater-jobs.jar").toFile())) {
            assertThat(jar.stream()
                            .map(ZipEntry::getName)
                            .filter(name -> name.matches(
                                    "(org/apache/(flink/(runtime|api|core)|log)|org/slf4j|ch/qos).*class")))
                    .isEmpty();
        }
    }

    /** The jobs get the least rights that the manual names, and log in through a module that is not in their jar. */
    private void writeJobSettings(Pipeline pipeline, Map<String, String> servers) throws IOException {
        String login = "kafka.properties.sasl.jaas.config";
        pipeline.set(
                        "postgres.user=flink",
                        "postgres.password-file=" + Files.writeString(folder.resolve("password"), WRITER_PASSWORD),
                        login + "=" + SecureServers.login(VendorLoginModule.class, "flink"))
                .writeConfig(folder.resolve("lowwater.yaml"));
        Stream.of("postgres.user", "postgres.password-file", login)
                .forEach(key -> pipeline.set(key + "=" + servers.get(key)));
    }

    /** The documented ACLs show the jobs the limits of the topics that they write. Without that ACL a producer still works. */
    private static void checkTopicLimitsAreVisible(Settings settings) {
        assertThat(ProducerConfigs.forTopics(settings.kafka(), Job.ORDERS.outputs(settings)))
                .containsEntry("batch.size", "262144");
        assertThat(ProducerConfigs.forTopics(settings.kafka(), Job.SENSORS.inputs(settings)))
                .containsEntry("batch.size", "16384");
    }

    private Path loginModuleJar() throws IOException {
        String entry = VendorLoginModule.class.getName().replace('.', '/') + ".class";
        Path jar = folder.resolve("login.jar");
        try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(jar));
                InputStream code = getClass().getClassLoader().getResourceAsStream(entry)) {
            zip.putNextEntry(new ZipEntry(entry));
            code.transferTo(zip);
        }
        return jar;
    }

    /** Puts another Kafka client and another Jackson on the cluster's class path. */
    private static void addOtherClients(Path lib) throws IOException {
        try (Stream<Path> jars = Stream.concat(
                Files.list(Tools.install("hadoop").resolve("lib")), Files.list(Tools.install("old-kafka-client")))) {
            for (Path jar : jars.filter(one -> one.getFileName()
                            .toString()
                            .matches("kafka-clients.*|jackson-(core|databind|annotations)-2.*"))
                    .toList()) {
                Files.copy(jar, lib.resolve(jar.getFileName()));
            }
        }
    }

    /** Every metric that an alert or a panel names is in a real scrape. */
    private void checkMetrics() throws IOException {
        StringBuilder texts = new StringBuilder();
        for (String file :
                List.of("deploy/compose/prometheus/alerts.yml", "deploy/compose/grafana/dashboards/health.json")) {
            texts.append(Files.readString(Cli.ROOT.resolve(file)));
        }
        List<String> names = Pattern.compile("flink_\\w+")
                .matcher(texts)
                .results()
                .map(MatchResult::group)
                .distinct()
                .toList();
        eventually().untilAsserted(() -> {
            String scrape = get(metrics.get(0), "/") + get(metrics.get(1), "/");
            assertThat(names)
                    .isNotEmpty()
                    .filteredOn(name -> !scrape.contains("\n" + name + "{"))
                    .isEmpty();
            assertThat(scrape.lines())
                    .anyMatch(line ->
                            line.matches(".*lowwater_lateRecords\\{.*job_name=\"p\\d+_sensors\".* [1-9][\\d.]*"));
        });
    }

    private void checkSecrets(FlinkHome cluster) throws IOException {
        StringBuilder seen = new StringBuilder(get(rest, "/jobmanager/config") + get(rest, "/jobmanager/environment"));
        for (MatchResult job : Pattern.compile("[0-9a-f]{32}")
                .matcher(get(rest, "/jobs"))
                .results()
                .toList()) {
            for (String page : List.of("", "/config", "/plan", "/exceptions", "/jobmanager/config")) {
                seen.append(get(rest, "/jobs/" + job.group() + page));
            }
        }
        try (Stream<Path> logs = Files.list(cluster.home.resolve("log"))) {
            for (Path log : logs.toList()) {
                seen.append(Files.readString(log, ISO_8859_1));
            }
        }
        ProcessHandle.current()
                .descendants()
                .forEach(process -> seen.append(process.info().commandLine()));
        assertThat(seen.toString().lines())
                .anyMatch(line -> line.contains("sasl.jaas.config = [hidden]"))
                .noneMatch(line -> line.contains("s3cret"));
    }
}
