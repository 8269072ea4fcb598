package io.lowwater.cli.flink;

import static io.lowwater.cli.testing.Pipeline.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lowwater.Job;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.cli.testing.TopicConfigs;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.StreamSupport;
import org.apache.flink.api.common.JobID;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A connector's sink that fails restarts its job, and the TaskManager lives on. Each test has a cluster of its own to lose. */
@Tag("ci")
class FailingSinkIT {
    private static final Map<String, String> QUICK_RESTARTS = Map.of(
            "parallelism.default", "1",
            "restart-strategy.type", "fixed-delay",
            "restart-strategy.fixed-delay.attempts", "1000",
            "restart-strategy.fixed-delay.delay", "100ms");

    @TempDir
    private Path folder;

    @Test
    void aDimensionIsStoredOnceItsTableTakesRowsAgain() throws Exception {
        try (Pipeline pipeline = Pipeline.ofOrders("dimensions.bank.columns.name=text", "orders.lookups.bank=bank_id");
                LocalFlink flink = new LocalFlink(folder, "0", Map.of())) {
            pipeline.execute("alter table dim_bank_rows add constraint takes_nothing check (false)");
            JobID job = flink.submit(Job.ORDERS, pipeline.settings(), QUICK_RESTARTS);
            flink.awaitRunning(job);

            pipeline.send("p-" + pipeline.settings().name() + "-dimensions-bank", "{'id':'b1','name':'First'}");
            awaitRestarts(flink, job);
            pipeline.execute("alter table dim_bank_rows drop constraint takes_nothing");

            assertThat(pipeline.awaitStored(Job.ORDERS).rows("select name from dim_bank"))
                    .containsExactly("First");
            flink.cancel(List.of(job));
        }
    }

    /**
     * The producer splits a batch that the broker finds too large, and no checkpoint may pass the parts while they are undelivered.
     * The client of the Flink 1.20 build tries them until its delivery timeout, so that is short here.
     */
    @Test
    void lateReadingsArriveOnceTheirTopicTakesThemAgain() throws Exception {
        try (Pipeline pipeline = Pipeline.ofSensors();
                LocalFlink flink = new LocalFlink(folder, "0", Map.of())) {
            pipeline.set("kafka.properties.request.timeout.ms=4000", "kafka.properties.delivery.timeout.ms=5000");
            String late = pipeline.settings().sensors().lateTopic();
            JobID job = flink.submit(Job.SENSORS, pipeline.settings(), QUICK_RESTARTS);
            flink.awaitRunning(job);
            pipeline.readings("s1,1714608000,1").awaitStored(Job.SENSORS);

            TopicConfigs.set(pipeline, late, "max.message.bytes", 10);
            pipeline.readings(IntStream.range(0, 2000)
                    .mapToObj(i -> "s" + i + ",1714521600,2")
                    .toArray(String[]::new));
            awaitRestarts(flink, job);
            TopicConfigs.set(pipeline, late, "max.message.bytes", 1 << 20);

            assertThat(pipeline.awaitStored(Job.SENSORS).messages(late).stream()
                            .map(message -> message[0])
                            .distinct())
                    .hasSize(2000);
            flink.cancel(List.of(job));
        }
    }

    @Test
    void theLocalStackNoticesThatItsTaskManagerIsGone() throws Exception {
        try (Pipeline pipeline = Pipeline.ofSensors();
                LocalFlink flink = new LocalFlink(folder, "0", Map.of())) {
            JobID job = flink.submit(Job.SENSORS, pipeline.settings(), QUICK_RESTARTS);
            flink.awaitRunning(job);
            pipeline.readings("s1,1714608000,1").awaitStored(Job.SENSORS);
            flink.cancel(List.of(job));
            flink.cluster().terminateTaskManager(0).join();

            eventually().untilAsserted(() -> assertThatThrownBy(() -> flink.check(List.of(job), false))
                    .hasMessageContaining("the local TaskManager has stopped"));
        }
    }

    /** A second failure shows that the tasks ran again after the first. */
    private static void awaitRestarts(LocalFlink flink, JobID job) {
        eventually().until(() -> {
            flink.check(List.of(job), false);
            return StreamSupport.stream(
                            flink.cluster()
                                    .getExecutionGraph(job)
                                    .join()
                                    .getAllExecutionVertices()
                                    .spliterator(),
                            false)
                    .anyMatch(task -> task.getCurrentExecutionAttempt().getAttemptNumber() >= 2);
        });
    }
}
