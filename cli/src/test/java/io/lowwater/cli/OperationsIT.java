package io.lowwater.cli;

import static io.lowwater.Job.RECONCILE;
import static io.lowwater.Job.SENSORS;
import static io.lowwater.cli.testing.Pipeline.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.Job;
import io.lowwater.cli.support.Ports;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.config.OrderSettings;
import io.lowwater.config.StreamDeclaration;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class OperationsIT {
    @Test
    void statusNamesAStoppedReconciler() {
        try (Pipeline pipeline = Pipeline.with().start(Job.values())) {
            pipeline.readings("a,1000,5").await().awaitWatermark("sensors", 997);
            assertThat(pipeline.cli("status").ok().out()).contains("Healthy");

            pipeline.stop(RECONCILE);
            pipeline.readings("a,1,5", "a,2,5", "bad").awaitRunningJobs();

            eventually().untilAsserted(() -> assertThat(
                            pipeline.cli("status").exits(1).out())
                    .contains("The reconciler is not running and 2 late readings are waiting", "1 malformed"));
            assertThat(pipeline.cli("wait", "--timeout=1s").exits(1).err())
                    .contains("reconcile job still has 2 messages");
            assertThat(pipeline.start(RECONCILE)
                            .await()
                            .cli("status", "--json")
                            .ok()
                            .out())
                    .contains("\"on_time\":1,\"late\":2,\"reconciled\":2", "An allowed lateness of 17min would");
        }
    }

    @Test
    void statusNamesThePartitionThatHoldsTheWatermark() {
        try (Pipeline pipeline =
                Pipeline.with("kafka.partitions=2", "idle-timeout=1h").start(SENSORS, RECONCILE)) {
            String topic = pipeline.settings().sensors().topic();
            pipeline.send(topic, 1, null, "b,100,5".getBytes(UTF_8));
            assertThat(pipeline.readings("a,1000,5")
                            .await()
                            .awaitWatermark("sensors", 97)
                            .cli("status")
                            .exits(1)
                            .out())
                    .contains("partition 1 of " + topic + " is holding the watermark at 1970-01-01T00:01:37.999Z");
        }
    }

    @Test
    void eachMissingPieceIsNamedWithItsCure() {
        try (Pipeline pipeline = Pipeline.with()) {
            String postgres =
                    "postgres.url=" + pipeline.settings().postgres().url().reveal();
            String schema = "postgres.schema=" + pipeline.settings().postgres().schema();
            assertThat(pipeline.set("sensors.topic=absent").cli("wait").exits(1).err())
                    .contains("no topic absent", "lowwater init");
            assertThat(pipeline.set("postgres.schema=absent")
                            .cli("export", "dead_letters")
                            .exits(1)
                            .err())
                    .contains("not set up", "lowwater init");
            assertThat(pipeline.set(schema, "postgres.url=jdbc:postgresql://127.0.0.1:" + Ports.any() + "/db")
                            .cli("status")
                            .exits(1)
                            .out())
                    .contains("The database is down", "postgres.url");
            assertThat(pipeline.set(postgres, "postgres.password=s3cret")
                            .cli("init")
                            .exits(1)
                            .err())
                    .hasLineCount(1)
                    .contains("refused the password")
                    .doesNotContain("s3cret");
            assertThat(pipeline.set(
                                    "kafka.bootstrap-servers=127.0.0.1:" + Ports.any(),
                                    "kafka.properties.default.api.timeout.ms=500",
                                    "kafka.properties.request.timeout.ms=500")
                            .cli("send", "readings", "../examples/late-readings.csv")
                            .exits(1)
                            .err())
                    .hasLineCount(1)
                    .contains("cannot reach Kafka", "kafka.bootstrap-servers");
        }
    }

    @Test
    void pruneRemovesWholeResultsAndRefusesWhatComesBehindTheHorizonButNotAReplay(@TempDir Path folder) {
        try (Pipeline pipeline = Pipeline.with("orders.payments.upper=5s").start(Job.values())) {
            Map<Job, Map<String, String>> atStart = new EnumMap<>(Job.class);
            for (Job job : List.of(SENSORS, Job.ORDERS)) {
                atStart.put(job, pipeline.stopWithSavepoint(job, folder));
                pipeline.start(job);
            }
            String orders =
                    pipeline.settings().dwd().stream(StreamDeclaration.ORDERS).topic();
            String lines =
                    pipeline.settings().dwd().stream(StreamDeclaration.LINES).topic();
            pipeline.send(orders, "{'order_id':1,'ts':10}", "{'order_id':2,'ts':98}", "{'order_id':3,'ts':500}");
            pipeline.send(lines, "{'order_id':1,'line_id':1,'ts':10}", "{'order_id':3,'line_id':1,'ts':500}");
            pipeline.readings("a,1,5", "a,95,6", "a,1000,7")
                    .awaitWatermark("sensors", 997)
                    .readings("a,2,4")
                    .await();
            String all = "select (select count(*) from sensor_windows), (select count(*) from late_readings), "
                    + "(select count(*) from dwd_order_detail_outer)";

            assertThat(pipeline.cli("prune", "--before=100", "--dry-run").ok().out())
                    .containsPattern("sensor_windows +1");
            assertThat(pipeline.rows(all)).containsExactly("3 1 3");
            pipeline.cli("prune", "--before=100").ok();
            assertThat(pipeline.rows(all)).containsExactly("2 0 2");

            // The jobs read everything again, and only the two new records behind the horizon are refused.
            atStart.forEach((job, saved) -> {
                pipeline.stop(job);
                pipeline.start(job, saved);
            });

            pipeline.send(lines, "{'order_id':1,'line_id':2,'ts':11}", "{'order_id':2,'line_id':1,'ts':101}");
            pipeline.readings("a,3,1", "a,96,2").await();
            assertThat(pipeline.rows("select reason from dead_letters"))
                    .containsExactly("behind_horizon", "behind_horizon");
            assertThat(pipeline.rows("select min_temperature, readings from sensor_windows order by 1"))
                    .containsExactly("2 2", "7 1");
            assertThat(pipeline.rows("select order_id from dwd_order_detail order by 1"))
                    .containsExactly("2", "3");
            assertThat(pipeline.cli("verify").verifiedRows().out()).contains("starts at the horizon");
        }
    }

    @Test
    void exportKeepsTextInertAndNumbersNumbers() {
        try (Pipeline pipeline = Pipeline.with().start(SENSORS, RECONCILE)) {
            pipeline.readings("=1+1,1,-18.5", "{'sensor_id':'a\\u001b[2J,b','ts':1,'temperature':1e-7}")
                    .await();
            assertThat(pipeline.cli("export", "sensor_windows").ok().out())
                    .contains(
                            "\n'=1+1,1970-01-01T00:00:00Z,1970-01-01T00:00:15Z,-18.5,",
                            "\"a\\u001b[2J,b\"",
                            ",0.0000001,");
        }
    }

    @ParameterizedTest
    @EnumSource
    @Tag("ci")
    void generatedTrafficIsAcceptedInEveryFormat(OrderSettings.Format format) {
        try (Pipeline pipeline = Pipeline.with("orders.format=" + format.name().toLowerCase(Locale.ROOT))
                .start(Job.values())) {
            pipeline.cli("generate", "--from=2024-05-01", "--duration=20s").ok();
            assertThat(pipeline.await()
                            .rows("select count(distinct order_id), (select sum(readings) from sensor_windows), "
                                    + "(select count(*) from dead_letters) from dwd_order_detail"))
                    .containsExactly("100 2000 0");
        }
    }
}
