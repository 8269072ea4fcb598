package io.lowwater.cli.stack;

import io.lowwater.LowwaterException;
import io.lowwater.cli.support.Folders;
import io.lowwater.cli.support.Ports;
import io.lowwater.config.KafkaSettings;
import io.lowwater.kafka.Topics;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;

/** One Kafka broker in KRaft mode, in a JVM of its own: its classes clash with the Flink 1.20 connector's client. */
public final class LocalKafka {
    private final Path folder;
    private final int port;
    private final boolean brief;
    private final Properties config = new Properties();

    /** A brief broker runs without the optimizing compiler, so it starts sooner but never reaches its full speed. */
    public LocalKafka(Path folder, int port, boolean brief, Map<String, String> overrides) {
        this.folder = folder;
        this.port = port;
        this.brief = brief;
        String controller = Ports.LOOPBACK + ":" + Ports.any();
        config.putAll(Map.of(
                "process.roles", "broker,controller",
                "node.id", "1",
                "controller.quorum.voters", "1@" + controller,
                "controller.listener.names", "CONTROLLER",
                "listeners", "BROKER://" + address() + ",CONTROLLER://" + controller,
                "inter.broker.listener.name", "BROKER",
                "listener.security.protocol.map", "BROKER:PLAINTEXT,CONTROLLER:PLAINTEXT",
                "log.dirs", folder.resolve("data").toString(),
                "auto.create.topics.enable", "false",
                "log.retention.ms", "-1"));
        config.putAll(Map.of(
                "offsets.topic.replication.factor", "1",
                "offsets.topic.num.partitions", "1",
                "transaction.state.log.replication.factor", "1",
                "transaction.state.log.min.isr", "1",
                "transaction.state.log.num.partitions", "1",
                "group.initial.rebalance.delay.ms", "0",
                "log.cleaner.dedupe.buffer.size", "16777216",
                "broker.heartbeat.interval.ms", "500",
                "controlled.shutdown.enable", "false"));
        config.putAll(overrides);
    }

    public String address() {
        return Ports.LOOPBACK + ":" + port;
    }

    /** Starts the broker on its folder, new or used, without waiting for it. */
    public ChildProcess launch() throws IOException {
        Path file = Files.createDirectories(folder).resolve("server.properties");
        try (OutputStream out = Files.newOutputStream(file)) {
            config.store(out, null);
        }
        if (!Files.exists(folder.resolve("data/bootstrap.checkpoint"))) {
            Folders.delete(folder.resolve("data"));
            String cluster = "--cluster-id=" + Uuid.randomUuid();
            try (ChildProcess format = java(true, "kafka.tools.StorageTool", "format", cluster, "--config=" + file)) {
                format.awaitSuccess();
            }
        }
        return java(brief, "kafka.Kafka", file.toString());
    }

    public boolean isReady() {
        return Ports.isListening(port);
    }

    /** Fails if the broker that answers on the port is another one, which took the port first. */
    public void checkIdentity(KafkaSettings client) throws IOException {
        Properties stored = new Properties();
        try (InputStream in = Files.newInputStream(folder.resolve("data/meta.properties"));
                Topics topics = new Topics(client)) {
            stored.load(in);
            if (!topics.clusterId().equals(stored.getProperty("cluster.id"))) {
                throw new LowwaterException(
                        "another Kafka has taken port " + port + "; start again, or choose one with --kafka-port");
            }
        }
    }

    private ChildProcess java(boolean quick, String... arguments) {
        List<String> command = new ArrayList<>(List.of(
                ChildProcess.java(),
                "-Xmx768m",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "-XX:TieredStopAtLevel=" + (quick ? 1 : 4),
                "-Djava.net.preferIPv4Stack=true",
                "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
                "-Dorg.slf4j.simpleLogger.showDateTime=true",
                "-cp",
                libraries().resolve("*").toString()));
        command.addAll(List.of(arguments));
        return new ChildProcess("Kafka", folder, "TERM", command, Map.of());
    }

    /** The broker's jars: beside this class's jar in a package, or in the broker module of a checkout. */
    private static Path libraries() {
        try {
            Path code = Path.of(LocalKafka.class
                    .getProtectionDomain()
                    .getCodeSource()
                    .getLocation()
                    .toURI());
            return Stream.of("broker", "../../broker/target/lib")
                    .map(code::resolveSibling)
                    .map(Path::normalize)
                    .filter(Files::isDirectory)
                    .findFirst()
                    .orElseThrow(() -> new LowwaterException("the broker's jars are missing; run `mvn package`"));
        } catch (URISyntaxException e) {
            throw new IllegalStateException(e);
        }
    }
}
