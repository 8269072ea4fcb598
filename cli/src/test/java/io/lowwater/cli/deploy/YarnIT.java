package io.lowwater.cli.deploy;

import static io.lowwater.cli.testing.Pipeline.eventually;
import static io.lowwater.cli.testing.Wording.wording;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.cli.connectors.Apicurio;
import io.lowwater.cli.support.Lifetime;
import io.lowwater.cli.support.Ports;
import io.lowwater.cli.testing.Cli;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.cli.testing.Proxy;
import io.lowwater.cli.testing.Slow;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** {@code deploy/yarn/jobs} on a real YARN, with saved state on a real HDFS. */
@Tag("ci")
@Order(Slow.FIRST)
class YarnIT {
    private static final String STATE = "hdfs:///lowwater";

    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    private Path folder;

    @Test
    void aSessionResumesFromHdfsWithExactRows() throws Exception {
        try (Lifetime lifetime = new Lifetime()) {
            Pipeline pipeline = pipeline(lifetime);
            HadoopCluster hadoop = new HadoopCluster(lifetime, folder);
            FlinkHome yarn = flink(pipeline, hadoop, "session", Map.of());
            assertThat(yarn.jobs("submit").exits(1).err()).contains("start-session");
            yarn.jobs("start-session", "--java-home", System.getProperty("java.home"))
                    .ok();

            Cli unreadable = yarn.jobs("submit", "sensors", "--state", "hdfs://127.0.0.1:" + Ports.any() + "/lowwater");
            assertThat(unreadable.exits(1).err()).contains("cannot read the saved state", "Connection refused");
            assertThat(unreadable.out()).doesNotContain(wording("Submitting"));

            yarn.runStopAndResume("hdfs:/", "-Dparallelism.default=2");
            assertThat(yarn.jobs("list", "orders").ok().out()).contains("orders RUNNING");
            assertThat(yarn.jobs("end-session").ok().lines())
                    .filteredOn(line -> line.startsWith("Stopped"))
                    .hasSize(3);
            assertThat(hadoop.fs("-find", STATE, "-name", "stopped").ok().lines())
                    .hasSize(3);
        }
    }

    @Test
    void applicationsResumeOutliveAFailoverWhilePostgresIsAwayAndReadAvro() throws Exception {
        try (Lifetime lifetime = new Lifetime()) {
            Pipeline pipeline = pipeline(lifetime);
            String url = pipeline.settings().postgres().url().reveal();
            int port = URI.create(url.substring("jdbc:".length())).getPort();
            Proxy postgres = lifetime.own(() -> new Proxy(port));
            Apicurio registry = lifetime.own(() -> new Apicurio(folder.resolve("registry")));
            pipeline.set(
                            "postgres.url=" + url.replace(":" + port, ":" + postgres.port()),
                            "schema-registry.url=" + Apicurio.url(registry.port()))
                    .writeConfig(folder.resolve("lowwater.yaml"));
            HadoopCluster hadoop = new HadoopCluster(lifetime, folder);
            FlinkHome yarn = flink(
                    pipeline,
                    hadoop,
                    "application",
                    Map.of(
                            "high-availability.type", "zookeeper",
                            "high-availability.storageDir", "hdfs:///flink-ha",
                            "high-availability.zookeeper.quorum", hadoop.startZooKeeper()));
            yarn.runStopAndResume("hdfs:/", "-Dparallelism.default=2");

            String before = yarn.jobs("list", "sensors").ok().out();
            postgres.setAway(true);
            jobManagerOf(pipeline.settings().name() + "-sensors").destroyForcibly();
            eventually().until(() -> jobManagerLogs()
                    .anyMatch(line -> line.contains("Trying again in 2 s: cannot reach PostgreSQL")));
            postgres.setAway(false);
            yarn.sendAndCheck();
            assertThat(yarn.jobs("list", "sensors").ok().out())
                    .contains("RUNNING")
                    .isEqualTo(before);
            checkAvroIsRead(pipeline, registry);

            assertThat(yarn.jobs("cancel", "orders").ok().out()).startsWith("Cancelled");
            assertThat(yarn.jobs("stop").ok().lines())
                    .filteredOn(line -> line.startsWith("Stopped"))
                    .hasSize(2);
        }
    }

    /** Hadoop brings an older Avro of its own. */
    private static void checkAvroIsRead(Pipeline pipeline, Apicurio registry) throws Exception {
        String schema = """
                {'type':'record','name':'Reading','fields':[{'name':'sensor_id','type':'string'},
                  {'name':'ts','type':'long'},{'name':'temperature','type':'float'}]}""";
        int id = registry.register("readings-value", "AVRO", schema);
        byte[] reading = Apicurio.avro(id, schema, "{'sensor_id':'a','ts':1547718199,'temperature':-18.2}");
        pipeline.send(pipeline.settings().sensors().topic(), 0, null, reading);
        assertThat(pipeline.await().rows("select min_temperature from sensor_windows where sensor_id = 'a'"))
                .containsExactly("-18.2");
    }

    private Pipeline pipeline(Lifetime lifetime) throws Exception {
        Pipeline pipeline = lifetime.own(() -> Pipeline.with("kafka.partitions=2", Pipeline.FEW_CHECKPOINTS));
        pipeline.writeConfig(folder.resolve("lowwater.yaml"));
        return pipeline;
    }

    private FlinkHome flink(Pipeline pipeline, HadoopCluster hadoop, String mode, Map<String, Object> more)
            throws IOException {
        Map<String, Object> options = new HashMap<>(more);
        options.putAll(Map.of(
                "yarn.staging-directory",
                "file://" + folder + "/staging",
                "yarn.containers.vcores",
                1,
                "yarn.properties-file.location",
                folder.toString()));
        FlinkHome yarn = new FlinkHome(folder, pipeline, options, "deploy/yarn/jobs", "--mode", mode, "--state", STATE);
        yarn.variables.putAll(hadoop.variables);
        return yarn;
    }

    /** The JVM, among this test's own descendants, whose log says that it is the job's JobManager. */
    private ProcessHandle jobManagerOf(String jobName) {
        return ProcessHandle.current()
                .descendants()
                .filter(process -> process.info().command().orElse("").endsWith("/java"))
                .filter(process -> Stream.of(process.info().arguments().orElse(new String[0]))
                        .filter(argument -> argument.matches("-Dlog.file=.*/jobmanager.log"))
                        .flatMap(argument -> lines(Path.of(argument.substring("-Dlog.file=".length()))))
                        .anyMatch(line -> line.contains("Job " + jobName + " (")))
                .findAny()
                .orElseThrow();
    }

    private Stream<String> jobManagerLogs() throws IOException {
        try (Stream<Path> files = Files.walk(folder.resolve("containers"))) {
            return files.filter(file -> file.endsWith("jobmanager.log")).toList().stream()
                    .flatMap(YarnIT::lines);
        }
    }

    private static Stream<String> lines(Path log) {
        try {
            return Files.readString(log, ISO_8859_1).lines();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
