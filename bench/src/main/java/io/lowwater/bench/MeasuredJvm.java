package io.lowwater.bench;

import io.lowwater.cli.Main;
import io.lowwater.cli.stack.ChildProcess;
import io.lowwater.config.Settings;
import io.lowwater.config.SettingsOptions;
import io.lowwater.core.Pause;
import java.io.IOException;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import picocli.CommandLine;

/** How each JVM of a contender is started, and how it reports on itself. */
final class MeasuredJvm {
    private MeasuredJvm() {}

    /** The heap is touched in advance: on a virtual machine, the first use of a page can cost more than the work on it. */
    static List<String> command(int heapMegabytes, Path folder, String classPath, String... mainAndArguments) {
        List<String> command = new ArrayList<>(List.of(
                ChildProcess.java(),
                "-Duser.timezone=UTC",
                "-Xms" + heapMegabytes + "m",
                "-Xmx" + heapMegabytes + "m",
                "-XX:+AlwaysPreTouch",
                "-XX:+UseTransparentHugePages",
                "-XX:+UseParallelGC"));
        command.addAll(List.of(
                System.getenv().getOrDefault("BENCH_JAVA_OPTS", "-Xshare:auto").split(" ", -1)));
        command.addAll(List.of("-Dlowwater.log=" + folder.resolve("flink.log"), "-cp", classPath));
        command.addAll(List.of(mainAndArguments));
        return command;
    }

    /** Runs one of Lowwater's commands on the folder's settings as a user does, with the start of its JVM. Returns what it printed. */
    static String runCommand(int heapMegabytes, Path folder, String... arguments) throws IOException {
        List<String> command =
                command(heapMegabytes, folder, System.getProperty("java.class.path"), Main.class.getName());
        command.addAll(List.of(arguments));
        command.add("--config=" + folder.resolve("lowwater.yaml"));
        Path log = folder.resolve(arguments[0] + ".log");
        new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start()
                .onExit()
                .join();
        return Files.readString(log);
    }

    static Settings settings(Path trialFolder) {
        return CommandLine.populateCommand(new SettingsOptions(), "--config=" + trialFolder.resolve("lowwater.yaml"))
                .load();
    }

    /** Writes a sample ten times a second. */
    static void sampleUntilKilled(Supplier<Sample> sampler, PrintStream samples) {
        while (true) {
            samples.println(sampler.get().line());
            Pause.of(Duration.ofMillis(100));
        }
    }

    /** The records that this JVM has read. The Kafka client counts for every contender alike. */
    static long consumed(Settings settings) {
        MBeanServer beans = ManagementFactory.getPlatformMBeanServer();
        double records = 0;
        try {
            for (ObjectName name : beans.queryNames(
                    new ObjectName("kafka.consumer:type=consumer-fetch-manager-metrics,topic=*,client-id=*"), null)) {
                if (settings.sourceTopics().contains(name.getKeyProperty("topic"))) {
                    records += (Double) beans.getAttribute(name, "records-consumed-total");
                }
            }
        } catch (JMException beingRegistered) {
            return 0;
        }
        return (long) records;
    }
}
