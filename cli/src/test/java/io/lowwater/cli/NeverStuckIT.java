package io.lowwater.cli;

import static io.lowwater.Job.ORDERS;
import static io.lowwater.Job.RECONCILE;
import static io.lowwater.Job.SENSORS;
import static io.lowwater.cli.testing.Pipeline.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.Job;
import io.lowwater.cli.stack.ChildProcess;
import io.lowwater.cli.support.Folders;
import io.lowwater.cli.support.Ports;
import io.lowwater.cli.testing.Orders;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.cli.testing.Readings;
import io.lowwater.cli.testing.Services;
import io.lowwater.config.PostgresSettings;
import io.lowwater.config.StreamDeclaration;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Legal input, and servers as they are often set up, must not stop a job. */
class NeverStuckIT {
    private static final String WINDOWS = "select min_temperature, readings from sensor_windows";

    @Test
    void retentionAfterATransactionLosesNothing(@TempDir Path folder) throws Exception {
        try (Pipeline pipeline = Pipeline.ofSensors().start(SENSORS, RECONCILE)) {
            String topic = pipeline.settings().sensors().topic();
            Properties properties = pipeline.settings().kafka().producer();
            properties.setProperty("transactional.id", topic);
            try (var producer = new KafkaProducer<>(properties, new ByteArraySerializer(), new ByteArraySerializer())) {
                producer.initTransactions();
                producer.beginTransaction();
                producer.send(new ProducerRecord<>(topic, "a,1,5".getBytes(UTF_8)));
                producer.commitTransaction();
                producer.beginTransaction();
                IntStream.range(0, 10)
                        .forEach(i -> producer.send(new ProducerRecord<>(topic, "a,1,-9".getBytes(UTF_8))));
                producer.flush();
                producer.abortTransaction();
            }
            eventually().until(() -> pipeline.rows("select next_offset from source_progress where generation = 1")
                    .equals(List.of("13")));
            Map<String, String> saved = pipeline.stopWithSavepoint(SENSORS, folder);
            pipeline.trim(topic, 13);
            pipeline.cli("check").ok();
            pipeline.start(SENSORS, saved);
            assertThat(pipeline.readings("a,2,4").await().rows(WINDOWS)).containsExactly("4 2");
            pipeline.cli("status").ok();
        }
    }

    @Test
    void initRefusesADatabaseThatIsNotUtf8() {
        try (Pipeline pipeline = Pipeline.with()) {
            pipeline.execute("create database latin encoding 'LATIN1' locale 'C' template template0");
            pipeline.execute("create database unicode ENCODING 'UTF8' LOCALE 'C' TEMPLATE template0");
            String server = pipeline.settings().postgres().address().replaceFirst("[^/]*$", "");
            assertThat(pipeline.set("postgres.url=" + server + "latin")
                            .cli("init")
                            .exits(1)
                            .err())
                    .contains("has the encoding LATIN1", "ENCODING 'UTF8' LOCALE 'C' TEMPLATE template0");
            pipeline.set("postgres.url=" + server + "unicode").cli("init").ok();
        }
    }

    @Test
    void theServersTimeLimitsAndLaxCommitsDoNotApplyAndALongRequestTimeoutIsAccepted() throws Exception {
        try (Pipeline pipeline = Pipeline.ofSensors("kafka.properties.request.timeout.ms=30000")) {
            String url = pipeline.settings().postgres().address()
                    + "?options=-c%20statement_timeout=1000%20-c%20synchronous_commit=off";
            pipeline.execute("""
            create function slow() returns trigger language plpgsql as $$
            begin
                assert current_setting('synchronous_commit') = 'on';
                perform pg_sleep(3.2);
                return null;
            end $$;
            create trigger slow after insert on window_rows execute function slow()""");
            pipeline.set("postgres.url=" + url, "postgres.timeout=3s")
                    .start(SENSORS, RECONCILE)
                    .set("postgres.timeout=");
            assertThat(pipeline.readings("a,1,5").await().rows(WINDOWS)).containsExactly("5 1");
        }
    }

    @Test
    @Tag("ci")
    void aDefaultPgBouncerServes() throws Exception {
        try (Pipeline pipeline = Pipeline.with()) {
            PostgresSettings postgres = pipeline.settings().postgres();
            URI server = URI.create(postgres.address().substring("jdbc:".length()));
            int port = Ports.any();
            // PgBouncer does not run as root, so its files must be readable by others.
            Path folder = Files.setPosixFilePermissions(
                    Files.createTempDirectory("pgbouncer"), PosixFilePermissions.fromString("rwxr-xr-x"));
            Path users = Files.writeString(
                    folder.resolve("users"),
                    "\"%s\" \"%s\"%n"
                            .formatted(postgres.user(), postgres.password().reveal()));
            Path config = Files.writeString(folder.resolve("config"), """
            [databases]
            * = host=127.0.0.1 port=%d
            [pgbouncer]
            listen_addr = 127.0.0.1
            listen_port = %d
            unix_socket_dir =
            auth_file = %s
            user = nobody
            """.formatted(server.getPort(), port, users));
            try (ChildProcess bouncer = new ChildProcess(
                    "PgBouncer", folder, "TERM", List.of("/usr/sbin/pgbouncer", config.toString()), Map.of())) {
                bouncer.awaitReady(() -> Ports.isListening(port));
                pipeline.set(
                                "postgres.url=jdbc:postgresql://127.0.0.1:" + port + server.getPath(),
                                "postgres.schema=pooled")
                        .cli("init")
                        .ok();
                assertThat(pipeline.start(Job.values())
                                .readings("a,1,5")
                                .await()
                                .rows(WINDOWS))
                        .containsExactly("5 1");
                pipeline.cli("verify").verifiedRows();
                pipeline.cli("status").ok();
            } finally {
                Folders.delete(folder);
            }
        }
    }

    @Test
    void theJobsOpenNoMoreConnectionsThanCheckCounts() {
        try (Pipeline pipeline = Pipeline.with("kafka.partitions=2")) {
            String role = pipeline.settings().name() + "_jobs";
            pipeline.execute("create role " + role
                    + " login password 'jobs' connection limit 19 in role pg_read_all_data, pg_write_all_data");
            Map<String, String> owner = Services.settings();
            pipeline.set("postgres.user=" + role, "postgres.password=jobs");
            assertThat(pipeline.cli("check", "--parallelism=3").exits(1).out())
                    .contains("up to 27 connections", "has 19 free");
            pipeline.cli("check", "--parallelism=2").ok();
            Stream.of(Job.values()).forEach(job -> pipeline.start(job, Map.of("parallelism.default", "2")));
            pipeline.set(
                    "postgres.user=" + owner.get("postgres.user"),
                    "postgres.password=" + owner.getOrDefault("postgres.password", ""));
            Readings readings = new Readings(pipeline, 1);
            Orders orders = new Orders(pipeline, 1);
            for (int round = 0; round < 2; round++) {
                readings.send(5000);
                orders.send(300);
                pipeline.await();
            }
            // In one TaskManager, each job's tasks share one connection for progress and dead letters.
            assertThat(pipeline.rows("select from pg_stat_activity where usename = ?", role))
                    .hasSizeBetween(9, 2 * 6 + 3);
        }
    }

    @Test
    void aJoinKeyWithTooManyPairsIsNamedAndBlocksNothing() {
        try (Pipeline pipeline = Pipeline.ofOrders().start(ORDERS, RECONCILE)) {
            pipeline.send(
                    pipeline.topic(StreamDeclaration.ORDERS),
                    IntStream.range(0, 3000)
                            .mapToObj(i -> "{'order_id':0,'ts':" + (1_714_521_600_000L + i) + "}")
                            .toArray(String[]::new));
            pipeline.send(
                    pipeline.topic(StreamDeclaration.LINES),
                    IntStream.range(0, 3000)
                            .mapToObj(i -> "{'order_id':0,'line_id':" + i + ",'ts':1714521601}")
                            .toArray(String[]::new));
            pipeline.send(pipeline.topic(StreamDeclaration.ORDERS), "{'order_id':1,'ts':1714521610}")
                    .send(pipeline.topic(StreamDeclaration.LINES), "{'order_id':1,'line_id':1,'ts':1714521610}")
                    .await();
            assertThat(
                            pipeline.rows(
                                    "select (select count(*) from ods_orders where order_id = '0'), (select count(*) from ods_lines where order_id = '0')"))
                    .containsExactly("3000 3000");
            assertThat(pipeline.rows("select line_id from dwd_order_detail where order_id = '1'"))
                    .containsExactly("1");
            assertThat(pipeline.cli("verify").verifiedRows().out())
                    .contains("The join key 0 has too many rows", "stored rows were not compared");
            assertThat(pipeline.cli("status").exits(1).out())
                    .contains("have had more than 50,000 pairs", "lacks their changes: 0.");
        }
    }
}
