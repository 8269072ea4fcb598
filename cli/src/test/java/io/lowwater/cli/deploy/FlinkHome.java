package io.lowwater.cli.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.cli.connectors.Tools;
import io.lowwater.cli.testing.Cli;
import io.lowwater.cli.testing.Orders;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.cli.testing.Readings;
import io.lowwater.cli.testing.ShortLivedJvm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.runtime.util.EnvironmentInformation;
import org.yaml.snakeyaml.Yaml;

/** A Flink distribution of the version that the jar is built for, and one of the scripts that drive it. */
public final class FlinkHome {
    static final String VERSION = EnvironmentInformation.getVersion().replaceFirst("\\.\\d+$", "");

    public final Path home;
    final Map<String, String> variables = new HashMap<>();

    private final Pipeline pipeline;
    private final List<String> script;
    private final Readings readings;
    private final Orders orders;

    public FlinkHome(Path folder, Pipeline pipeline, Map<String, Object> options, String... script) throws IOException {
        this.pipeline = pipeline;
        this.script = Stream.concat(
                        Stream.of(script[0], "--state", folder + "/state", "--config", folder + "/lowwater.yaml"),
                        Stream.of(script).skip(1))
                .toList();
        home = folder.resolve("flink");
        Cli.exec(Map.of(), "cp", "-R", Tools.install("flink-" + VERSION).toString(), home.toString())
                .ok();
        // Each of Flink's scripts first starts a JVM to read the configuration, and takes no options for that one.
        Path helper = home.resolve("bin/bash-java-utils.sh");
        Files.writeString(
                helper,
                Files.readString(helper)
                        .replace(
                                "\"${JAVA_RUN}\" -classpath",
                                "\"${JAVA_RUN}\" " + ShortLivedJvm.WORDS + " -classpath"));
        Path file = home.resolve("conf/config.yaml");
        Map<String, Map<String, Map<String, Map<String, String>>>> shipped = new Yaml().load(Files.readString(file));
        Map<String, Object> config = new HashMap<>(Map.of(
                "env.java.opts.all",
                shipped.get("env").get("java").get("opts").get("all") + " -Xmn48m " + ShortLivedJvm.WORDS,
                "jobmanager.memory.process.size",
                "1g",
                "taskmanager.memory.process.size",
                "1700m",
                "taskmanager.numberOfTaskSlots",
                6,
                "io.tmp.dirs",
                Files.createDirectories(folder.resolve("scratch")).toString()));
        Stream.of(
                        "jobmanager.rpc.address",
                        "jobmanager.bind-host",
                        "taskmanager.host",
                        "taskmanager.bind-host",
                        "rest.address",
                        "rest.bind-address")
                .forEach(key -> config.put(key, "127.0.0.1"));
        config.putAll(options);
        Files.write(
                file,
                config.entrySet().stream()
                        .map(option -> option.getKey() + ": " + option.getValue())
                        .toList());
        variables.put("FLINK_HOME", home.toString());
        readings = new Readings(pipeline, 1);
        orders = new Orders(pipeline, 1);
    }

    Cli jobs(String command, String... options) {
        return Cli.exec(variables, commandLine(command, options).toArray(String[]::new));
    }

    List<String> commandLine(String command, String... options) {
        return Stream.of(
                        List.of(Cli.ROOT.resolve(script.get(0)).toString(), command),
                        script.subList(1, script.size()),
                        List.of(options))
                .flatMap(List::stream)
                .toList();
    }

    /** Submits, stops with savepoints on the given file system while traffic goes on, and resumes with the options. */
    void runStopAndResume(String fileSystem, String... resumeOptions) {
        assertThat(jobs("submit").ok().lines())
                .filteredOn(line -> line.endsWith("is RUNNING"))
                .hasSize(3);
        sendAndCheck();
        send();
        assertThat(jobs("upgrade", resumeOptions).ok().lines())
                .filteredOn(line -> line.matches("Submitting .* from " + fileSystem + ".*/savepoint-.*"))
                .hasSize(3);
        sendAndCheck();
    }

    void sendAndCheck() {
        send();
        pipeline.await();
        readings.assertStored();
        orders.assertStored();
    }

    private void send() {
        readings.send(5000);
        orders.send(400);
    }
}
