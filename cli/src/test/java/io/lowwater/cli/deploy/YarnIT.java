package io.lowwater.cli.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.cli.stack.ChildProcess;
import io.lowwater.cli.stack.Lifetime;
import io.lowwater.cli.stack.Ports;
import io.lowwater.cli.testing.Pipeline;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** The scripts in deploy/yarn, on a ResourceManager and a NodeManager of the test's own. */
class YarnIT {
    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    private Path folder;

    @Test
    @Tag("ci")
    void session() throws Exception {
        try (Lifetime lifetime = new Lifetime()) {
            Deployment yarn = start(lifetime, "session");
            assertThat(yarn.jobs("submit").exits(1).err()).contains("start-session");
            yarn.jobs("start-session", "--java-home", System.getProperty("java.home"))
                    .ok();
            yarn.runStopAndResume("-Dparallelism.default=2");
            assertThat(yarn.jobs("list", "orders").ok().out()).contains("orders RUNNING");
        }
    }

    @Test
    @Tag("long")
    void application() throws Exception {
        try (Lifetime lifetime = new Lifetime()) {
            Deployment yarn = start(lifetime, "application");
            yarn.runStopAndResume("-Dparallelism.default=2");
            assertThat(yarn.jobs("stop").ok().lines())
                    .filteredOn(line -> line.startsWith("Stopped"))
                    .hasSize(3);
        }
    }

    private Deployment start(Lifetime lifetime, String mode) throws Exception {
        Pipeline pipeline = lifetime.own(() -> Pipeline.with("kafka.partitions=2", "checkpoint-interval=1s"));
        pipeline.writeConfig(folder.resolve("lowwater.yaml"));
        Path hadoop = Deployment.install("hadoop");
        int port = Ports.any();
        Map<String, String> variables = Map.of(
                "HADOOP_CONF_DIR", configure(hadoop, port).toString(),
                "JAVA_HOME", System.getProperty("java.home"),
                "PATH", hadoop + "/bin:" + System.getenv("PATH"));
        for (String daemon : List.of("resourcemanager", "nodemanager")) {
            ChildProcess process =
                    new ChildProcess(daemon, folder, "KILL", List.of(hadoop + "/bin/yarn", daemon), variables);
            // The containers are the NodeManager's descendants, and go with it.
            lifetime.own(() -> (AutoCloseable) process::kill);
            process.awaitReady(() -> Ports.isListening(port));
        }
        Deployment yarn = new Deployment(
                folder,
                pipeline,
                Map.of(
                        "yarn.staging-directory",
                        "file://" + folder + "/staging",
                        "yarn.containers.vcores",
                        1,
                        "yarn.properties-file.location",
                        folder.toString()),
                "deploy/yarn/jobs",
                "--mode",
                mode);
        yarn.variables.putAll(variables);
        return yarn;
    }

    private Path configure(Path hadoop, int port) throws IOException {
        Path conf = Files.createDirectories(folder.resolve("hadoop"));
        Map<String, String> yarn = new HashMap<>(Map.of(
                "yarn.resourcemanager.address", "127.0.0.1:" + port,
                "yarn.application.classpath", conf + "," + hadoop + "/lib/*",
                "yarn.nodemanager.resource.memory-mb", "16384",
                "yarn.nodemanager.resource.cpu-vcores", "16",
                "yarn.nodemanager.vmem-check-enabled", "false",
                "yarn.nodemanager.disk-health-checker.enable", "false",
                "yarn.nodemanager.log-dirs", folder + "/containers",
                "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms", "200"));
        for (String daemon : List.of("resourcemanager", "nodemanager")) {
            yarn.put("yarn." + daemon + ".hostname", "127.0.0.1");
            yarn.put("yarn." + daemon + ".bind-host", "127.0.0.1");
        }
        for (String service : List.of(
                "resourcemanager.scheduler",
                "resourcemanager.resource-tracker",
                "resourcemanager.admin",
                "resourcemanager.webapp",
                "nodemanager",
                "nodemanager.localizer",
                "nodemanager.webapp")) {
            yarn.put("yarn." + service + ".address", "127.0.0.1:" + Ports.any());
        }
        write(conf.resolve("yarn-site.xml"), yarn);
        write(conf.resolve("core-site.xml"), Map.of("fs.defaultFS", "file:///", "hadoop.tmp.dir", folder + "/tmp"));
        write(
                conf.resolve("capacity-scheduler.xml"),
                Map.of(
                        "yarn.scheduler.capacity.root.queues", "default",
                        "yarn.scheduler.capacity.root.default.capacity", "100",
                        "yarn.scheduler.capacity.maximum-am-resource-percent", "0.9"));
        return conf;
    }

    private static void write(Path file, Map<String, String> properties) throws IOException {
        Files.writeString(
                file,
                properties.entrySet().stream()
                        .map(one -> "<property><name>" + one.getKey() + "</name><value>" + one.getValue()
                                + "</value></property>")
                        .collect(Collectors.joining("\n", "<configuration>\n", "\n</configuration>\n")));
    }
}
