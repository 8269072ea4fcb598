package io.lowwater.cli.faults;

import static io.lowwater.cli.testing.Pipeline.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.cli.testing.Cli;
import io.lowwater.cli.testing.Slow;
import io.lowwater.cli.testing.Up;
import io.lowwater.config.Settings;
import io.lowwater.config.SettingsOptions;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.Sql;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

/** Messages that are small on the broker and huge in memory, with all three jobs in the one small heap of {@code up}. */
@Tag("ci")
@Order(Slow.FIRST)
class HugeMessagesIT {
    private static final int HEAP_MEGABYTES = 320;
    private static final String READING = "{'sensor_id':'a','ts':1547718199,'temperature':1}";
    private static final String CANAL = "{'type':'INSERT','table':'orders','pkNames':['order_id'],'data':[%s]}";
    private static final int TERMINATED = 143;

    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    private Path folder;

    private Process up;

    @AfterEach
    void stop() {
        up.destroyForcibly().onExit().join();
    }

    @Test
    void eachBecomesAFewDeadLettersAndStatusLeadsPastOneThatKafkasClientCannotHold() throws Exception {
        start(HEAP_MEGABYTES);
        String millions = "1,".repeat(3_000_000) + "1";
        String thousands = "1,".repeat(40_000);
        send(
                "sensor-readings",
                "[" + millions + "]",
                "{'rows':[" + millions + "]}",
                "x\n".repeat(3_000_000),
                "[" + thousands + READING + "]");
        send("clicks", "[" + millions + "]", "{'id':1,'ts':1547718199,'x':[" + millions + "]}");
        send(
                "orders",
                CANAL.formatted(millions),
                CANAL.formatted("{},".repeat(49_999) + "{'order_id':1,'ts':1547718199}"));
        cli("wait").ok();
        assertThat(
                        rows(
                                "select concat_ws(' ', topic, count(*), count(*) filter (where reason = 'too_large'), max(length(payload))) from dead_letters group by topic order by 1"))
                .containsExactly("clicks 2 2 1048576", "orders 102 1 1048576", "sensor-readings 104 3 1048576");
        assertThat(cli("status", "--json").out()).contains("\"refused\":40003", "\"refused\":50002");

        send("sensor-readings", READING, "x".repeat(300_000_000), READING);
        String position = "The message at offset 5 of partition 0 of sensor-readings";
        eventually().untilAsserted(() -> assertThat(cli("status").out())
                .contains(position + " has 300.0 MB", "restart it with 900.0 MB more heap"));
        eventually().untilAsserted(() -> assertThat(
                        Cli.exec(Map.of("LOWWATER_JAVA_OPTS", "-Xmx128m"), "bin/lowwater", "status", config())
                                .out())
                .contains(position + " is too large for this command's heap"));
        up.destroy();
        eventually().until(() -> !up.isAlive());
        assertThat(up.exitValue()).isEqualTo(TERMINATED);

        start(HEAP_MEGABYTES + 900);
        cli("wait").ok();
        assertThat(rows("select reason from dead_letters where topic = 'sensor-readings' and kafka_offset = 5"))
                .containsExactly("too_large");
        assertThat(rows("select readings from sensor_windows")).containsExactly("3");
        cli("verify").verifiedRows();
        up.destroy();
        up.waitFor();
    }

    private void start(int heapMegabytes) throws IOException {
        Path settings = Files.writeString(folder.resolve("given.yaml"), """
                checkpoint-interval: 1s
                sensors: {records: rows, format: influx}
                orders: {format: canal}
                streams:
                  clicks: {topic: clicks, format: json}
                joins:
                  clicked: {left: orders, right: clicks, left-key: order_id, right-key: id}
                """);
        up = Up.start(
                folder.resolve("stack"), "-XX:TieredStopAtLevel=1 -Xmx" + heapMegabytes + "m", "--config=" + settings);
    }

    /** Compresses the messages, so that the broker takes them within its default limit. Single quotes stand for double ones. */
    private void send(String topic, String... messages) throws Exception {
        Properties client = settings().kafka().producer();
        client.putAll(
                Map.of("compression.type", "zstd", "max.request.size", "400000000", "buffer.memory", "400000000"));
        try (KafkaProducer<byte[], byte[]> producer =
                new KafkaProducer<>(client, new ByteArraySerializer(), new ByteArraySerializer())) {
            for (String message : messages) {
                producer.send(new ProducerRecord<>(
                                topic, message.replace('\'', '"').getBytes(UTF_8)))
                        .get();
            }
        }
    }

    private List<String> rows(String query) {
        return Database.with(settings().postgres(), connection -> Sql.list(connection, query, row -> row.getString(1)));
    }

    private Cli cli(String... args) {
        return Cli.run(Stream.concat(Stream.of(args), Stream.of(config())).toArray(String[]::new));
    }

    private Settings settings() {
        return CommandLine.populateCommand(new SettingsOptions(), config()).load();
    }

    private String config() {
        return "--config=" + folder.resolve("stack/lowwater.yaml");
    }
}
