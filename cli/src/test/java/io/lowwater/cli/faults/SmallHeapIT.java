package io.lowwater.cli.faults;

import static io.lowwater.Job.ORDERS;
import static io.lowwater.Job.RECONCILE;
import static io.lowwater.Job.SENSORS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.Job;
import io.lowwater.cli.catchup.CatchUp;
import io.lowwater.cli.kafka.Outgoing;
import io.lowwater.cli.kafka.Sender;
import io.lowwater.cli.testing.Cli;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.cli.testing.Slow;
import io.lowwater.config.StreamDeclaration;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** Legal input that is large in one way or another, with each job in a heap of 512 MB. */
@Tag("ci")
@Order(Slow.FIRST)
class SmallHeapIT {
    private final ProcessHost host = new ProcessHost("512m");
    private final Pipeline pipeline = Pipeline.with(Pipeline.FEW_CHECKPOINTS);

    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    private Path folder;

    @AfterEach
    void close() {
        host.close();
        pipeline.close();
    }

    @Test
    void aLateLineOfAnOrderWithALongFieldAndThousandsOfLines() throws IOException {
        start(ORDERS, RECONCILE);
        String note = "x".repeat(100_000);
        pipeline.send(
                pipeline.topic(StreamDeclaration.ORDERS),
                "{'order_id':1,'ts':10,'note':'" + note + "'}",
                "{'order_id':2,'ts':10}",
                "{'order_id':3,'ts':1000}");
        String lines = pipeline.topic(StreamDeclaration.LINES);
        for (int line = 0; line < 3000; line++) {
            send(lines, "{'order_id':1,'line_id':" + line + ",'ts':10}");
            send(lines, "{'order_id':2,'line_id':" + line + ",'ts':10,'note':'" + note + line + "'}");
        }
        pipeline.send(pipeline.topic(StreamDeclaration.LINES), "{'order_id':3,'line_id':0,'ts':1000}");
        await().awaitWatermark("lines", 997)
                .send(pipeline.topic(StreamDeclaration.LINES), "{'order_id':1,'line_id':'late','ts':10}");
        pipeline.send(pipeline.topic(StreamDeclaration.ORDERS), "{'order_id':2,'ts':10,'user_id':'late'}");
        assertThat(await().rows("""
        select order_id, count(*), min(user_id), min(length(order_extra->>'note')), bool_and(substr(line_extra->>'note', 100001) = line_id)
        from dwd_order_detail where order_id < '3' group by 1 order by 1""")).containsExactly("1 3001 null 100000 null", "2 3000 late null t");
    }

    @Test
    void largeReadingsThatCompressWell() throws IOException {
        String padding = "x".repeat(900_000);
        pipeline.set("kafka.properties.compression.type=zstd");
        try (Sender sender = new Sender(pipeline.settings().kafka(), List.of())) {
            for (int i = 0; i < 700; i++) {
                String json = "{\"sensor_id\":\"a\",\"ts\":1,\"temperature\":" + (i % 7 == 0 ? "null" : i)
                        + ",\"image\":\"" + padding + "\"}";
                sender.accept(new Outgoing(pipeline.settings().sensors().topic(), "a", json.getBytes(UTF_8)));
            }
        }
        start(SENSORS);
        assertThat(await().rows("select readings, (select count(*) from dead_letters) from sensor_windows"))
                .containsExactly("600 100");
        Cli.exec(
                        Map.of("LOWWATER_JAVA_OPTS", "-Xmx256m"),
                        "bin/lowwater",
                        "verify",
                        "--config=" + folder.resolve("jobs.yaml"))
                .verifiedRows();
    }

    @Test
    void aBacklogOfManySensorsThatEachHaveAnHourOfKeptReadings() throws IOException {
        pipeline.set("sensors.keep-readings=true");
        String topic = pipeline.settings().sensors().topic();
        for (int minute = 0; minute < 59; minute++) {
            send(topic, "model," + 60 * minute + ",5");
        }
        pipeline.start(SENSORS).awaitStored(SENSORS).stop(SENSORS);
        pipeline.execute("""
            insert into reading_chunks (sensor_id, first_at, last_at, last_offset, measures, millis, numbers, positions)
            select 'sensor_' || n, first_at, last_at, last_offset, measures, millis, numbers, positions
            from reading_chunks, generate_series(1, 60000) n""");
        for (int sensor = 1; sensor <= 60_000; sensor++) {
            send(topic, "sensor_" + sensor + ",3540,4");
        }
        pipeline.flush();
        start(SENSORS);
        assertThat(
                        await().rows(
                                        "select count(*), sum(cardinality(numbers)) from reading_chunks where sensor_id <> 'model'"))
                .containsExactly("60000 3600000");
    }

    @Test
    void aBacklogWithRepeats() throws IOException {
        pipeline.set("sensors.duplicates=drop");
        String topic = pipeline.settings().sensors().topic();
        for (int i = 0; i < 600_000; i++) {
            for (int copy = 0; copy < (i % 10 == 0 ? 2 : 1); copy++) {
                send(topic, "sensor_" + i % 1000 + "," + i / 1000 + ",5");
            }
        }
        pipeline.flush();
        start(SENSORS, RECONCILE);
        assertThat(await().rows("select sum(readings) from sensor_windows")).containsExactly("600000");
    }

    @Test
    void aBacklogOfKeptReadingsWithLongIds() throws IOException {
        pipeline.set("sensors.duplicates=drop");
        String topic = pipeline.settings().sensors().topic();
        for (int i = 0; i < 300_000; i++) {
            send(topic, "冷" + "x".repeat(1000) + i % 100 + "," + i / 100 + ",5");
        }
        pipeline.flush();
        start(SENSORS, RECONCILE);
        assertThat(await().rows("select sum(readings) from sensor_windows")).containsExactly("300000");
    }

    @Test
    void eightTimesAsManySensorsAsTheWindowsShareOfTheHeapTakes() throws IOException {
        int count = 2_000_000;
        start(SENSORS, RECONCILE);
        String topic = pipeline.settings().sensors().topic();
        for (int sensor = 0; sensor < count; sensor++) {
            send(topic, "sensor_" + sensor + ",1,5");
        }
        for (int sensor = 0; sensor < count; sensor += 100) {
            send(topic, "sensor_" + sensor + ",2,4");
        }
        assertThat(
                        await().rows(
                                        "select readings, min_temperature, count(*) from sensor_windows group by 1, 2 order by 1"))
                .containsExactly("1 5 " + count / 100 * 99, "2 4 " + count / 100);
        assertThat(pipeline.rows("select from late_readings limit 1"))
                .as("readings left to the reconciler")
                .hasSize(1);
    }

    private void start(Job... jobs) throws IOException {
        Path config = pipeline.writeConfig(folder.resolve("jobs.yaml"));
        List<Runnable> starting = new ArrayList<>();
        for (Job job : jobs) {
            starting.add(host.launch(job, folder.resolve(job.word()), 1, config));
        }
        starting.forEach(Runnable::run);
    }

    private void send(String topic, String message) {
        pipeline.send(topic, 0, null, message.replace('\'', '"').getBytes(UTF_8));
    }

    private Pipeline await() {
        pipeline.flush();
        CatchUp.await(pipeline.settings(), Duration.ofMinutes(5), (jobs, messages) -> host.checkAlive());
        return pipeline;
    }
}
