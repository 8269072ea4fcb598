package io.lowwater.cli.connectors;

import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.cli.stack.ChildProcess;
import io.lowwater.cli.support.Ports;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.cli.testing.Services;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Debezium in a standalone Kafka Connect worker. */
final class Debezium implements Connector {
    private final Path folder;
    private final ShopDatabase shop;
    private final Path offsets;
    private final Path worker;
    private final Path connector;
    private final List<String> tools;
    private ChildProcess process;

    /** Takes the name of the connector's file among the examples. */
    Debezium(Path folder, ShopDatabase shop, String example) throws IOException {
        this(folder, shop, example, "connect.properties", Map.of(), Map.of(), List.of("debezium"));
    }

    private Debezium(
            Path folder,
            ShopDatabase shop,
            String example,
            String workerExample,
            Map<String, String> converters,
            Map<String, String> connectorOptions,
            List<String> tools)
            throws IOException {
        this.tools = tools;
        this.folder = folder;
        this.shop = shop;
        offsets = folder.resolve("connect.offsets");
        String kafka = Services.settings().get("kafka.bootstrap-servers");
        Map<String, String> options = new HashMap<>(converters);
        options.put("bootstrap.servers", kafka);
        options.put("listeners", "http://" + Ports.LOOPBACK + ":" + Ports.any());
        options.put("offset.storage.file.filename", offsets.toString());
        // The worker then stores its offsets only when it stops cleanly, so a kill always leads to a replay.
        options.put("offset.flush.interval.ms", "3600000");
        // Debezium is on the class path here, and a search of that for plugins would take many seconds.
        options.put(
                "plugin.path",
                Files.createDirectories(folder.resolve("plugins")).toString());
        options.put("plugin.discovery", "service_load");
        worker = Examples.copy(workerExample, folder, options);
        Map<String, String> source = new HashMap<>(connectorOptions);
        source.put("database.port", "" + shop.port());
        source.put("schema.history.internal.kafka.bootstrap.servers", kafka);
        connector = Examples.copy(example, folder, source);
    }

    /** The same with the worker that writes Avro, to topics whose names begin with {@code avro}. */
    static Debezium inAvro(Path folder, ShopDatabase shop, String example, Apicurio registry) throws IOException {
        String url = "http://" + Ports.LOOPBACK + ":" + registry.port() + "/apis/registry/v2";
        return new Debezium(
                folder,
                shop,
                example,
                "connect-avro.properties",
                Map.of("key.converter.apicurio.registry.url", url, "value.converter.apicurio.registry.url", url),
                Map.of("topic.prefix", "avro"),
                List.of("debezium", "apicurio-converter"));
    }

    @Override
    public void startWithSnapshot() throws IOException {
        resume();
        Pipeline.eventually().until(() -> {
            checkAlive();
            return Files.readString(log()).contains("Starting streaming");
        });
    }

    @Override
    public void savePosition() throws IOException {
        process.close();
        assertThat(offsets).isNotEmptyFile();
        resume();
    }

    @Override
    public void kill() {
        process.kill();
    }

    @Override
    public void resume() throws IOException {
        Files.write(log(), new byte[0]);
        process = Tools.java(
                tools,
                folder,
                "org.apache.kafka.connect.cli.ConnectStandalone",
                worker.toString(),
                connector.toString());
    }

    @Override
    public void losePosition() throws Exception {
        process.close();
        Files.delete(offsets);
        if (shop instanceof PostgresShop) {
            Pipeline.eventually().until(() -> shop.rows("select from pg_replication_slots where active")
                    .isEmpty());
            shop.execute("select pg_drop_replication_slot(slot_name) from pg_replication_slots");
        }
    }

    /** Changes a line of the connector's file, for its next start. */
    void set(String key, String value) throws IOException {
        Files.writeString(connector, key + "=" + value + "\n", StandardOpenOption.APPEND);
    }

    /** A worker outlives a task that has failed, so this looks at its log too. */
    @Override
    public void checkAlive() throws IOException {
        process.checkAlive();
        assertThat(Files.readAllLines(log()))
                .as("the log %s", log())
                .filteredOn(line -> line.contains("unrecoverable exception"))
                .isEmpty();
    }

    @Override
    public void close() {
        if (process != null) {
            process.kill();
        }
    }

    private Path log() {
        return folder.resolve("debezium.log");
    }
}
