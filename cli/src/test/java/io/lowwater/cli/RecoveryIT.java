package io.lowwater.cli;

import static io.lowwater.Job.RECONCILE;
import static io.lowwater.Job.SENSORS;
import static io.lowwater.cli.testing.Pipeline.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lowwater.cli.testing.Pipeline;
import io.lowwater.cli.testing.Readings;
import io.lowwater.cli.testing.Services;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.Sql;
import java.nio.file.Path;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.JobID;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.kafka.clients.admin.Admin;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RecoveryIT {
    private static final String WINDOWS = "select min_temperature, readings from sensor_windows order by window_start";

    @Test
    void anExpiredWindowStaysExpiredAfterARestoreAndAnotherShapeIsRefused(@TempDir Path folder) {
        try (Pipeline pipeline = Pipeline.ofSensors().start(RECONCILE)) {
            JobID job = pipeline.start(SENSORS, Map.of("parallelism.default", "1"));
            pipeline.readings("a,1,5", "a,2,6", "a,1000,7").awaitWatermark("sensors", 997);
            String savepoint = savepoint(job, folder);
            Map<String, String> restore =
                    Map.of("parallelism.default", "3", "execution.state-recovery.path", savepoint);
            pipeline.stop(SENSORS);

            pipeline.readings("a,3,9", "a,1001,8").start(SENSORS, restore);

            assertThat(pipeline.await().rows(WINDOWS)).containsExactly("5 3", "7 2");
            pipeline.stop(SENSORS);
            pipeline.set("sensors.window.offset=1s").execute("delete from window_rows");
            assertThatThrownBy(() -> pipeline.start(SENSORS, restore))
                    .hasMessageContainingAll("sensors.window.offset", "saved state");
        }
    }

    @Test
    void aStartWithoutStateOnATrimmedTopicKeepsWholeWindows() throws Exception {
        try (Pipeline pipeline = Pipeline.ofSensors().start(SENSORS, RECONCILE)) {
            pipeline.readings("a,1,5", "a,2,6").await().stop(SENSORS);
            pipeline.trim(pipeline.settings().sensors().topic(), 2);
            assertThat(pipeline.readings("a,3,7", "a,20,8")
                            .start(SENSORS)
                            .await()
                            .rows(WINDOWS))
                    .containsExactly("5 3", "8 1");
        }
    }

    @Test
    void inputDeletedBeforeItWasReadStopsTheJobUntilTheLossIsAccepted() throws Exception {
        try (Pipeline pipeline = Pipeline.ofSensors().start(SENSORS, RECONCILE)) {
            pipeline.readings("a,1,5").await().stop(SENSORS);
            pipeline.readings("a,2,1", "a,3,7")
                    .trim(pipeline.settings().sensors().topic(), 2);

            assertThatThrownBy(() -> pipeline.start(SENSORS))
                    .hasMessageContainingAll("offsets 1 to 1", "--accept-loss");
            assertThat(pipeline.cli("status").exits(1).out()).contains("Kafka has deleted records of partition 0");

            assertThat(pipeline.cli("check").exits(1).out()).contains("offsets 1 to 1");
            assertThat(pipeline.cli("init", "--accept-loss").ok().out()).contains("Gave up offsets 1 to 1");
            assertThat(pipeline.start(SENSORS).await().rows(WINDOWS)).containsExactly("5 2");
        }
    }

    @Test
    void savedStateWhoseNextRecordIsDeletedEndsTheJobInsteadOfLooping(@TempDir Path folder) throws Exception {
        try (Pipeline pipeline = Pipeline.ofSensors().start(RECONCILE)) {
            JobID job = pipeline.start(SENSORS, Map.of("parallelism.default", "1"));
            pipeline.readings("a,1,5").await();
            Map<String, String> restore =
                    Map.of("parallelism.default", "1", "execution.state-recovery.path", savepoint(job, folder));
            pipeline.stop(SENSORS);
            pipeline.readings("a,2,1", "a,3,7").start(SENSORS).await().stop(SENSORS);
            pipeline.trim(pipeline.settings().sensors().topic(), 2);

            pipeline.submit(SENSORS, restore);
            pipeline.awaitFailure("Kafka no longer has offset 1", "without its saved state");
            pipeline.stop(SENSORS);
            assertThat(pipeline.readings("a,4,6").start(SENSORS).await().rows(WINDOWS))
                    .containsExactly("1 4");
        }
    }

    @Test
    void savedStateWithoutAnyWindowResumesUnderAnotherShape(@TempDir Path folder) {
        try (Pipeline pipeline = Pipeline.ofSensors()) {
            String savepoint = savepoint(pipeline.start(SENSORS, Map.of("parallelism.default", "1")), folder);
            pipeline.stop(SENSORS);
            pipeline.set("sensors.window.size=1min").cli("check").ok();
            pipeline.start(SENSORS, Map.of("parallelism.default", "1", "execution.state-recovery.path", savepoint));
            assertThat(pipeline.readings("a,1,5", "a,50,6").await().rows(WINDOWS))
                    .containsExactly("5 2");
        }
    }

    @Test
    void aRecreatedTopicStopsTheJobAndInitOpensAWayOn() throws Exception {
        try (Pipeline pipeline = Pipeline.ofSensors().start(SENSORS, RECONCILE);
                Admin admin = pipeline.admin()) {
            pipeline.readings("a,1,5", "a,2,6").await();
            admin.deleteTopics(List.of(pipeline.settings().sensors().topic()))
                    .all()
                    .get();

            eventually()
                    .untilAsserted(() -> assertThat(pipeline.cli("init").out()).contains("was re-created"));
            pipeline.awaitFailure("deleted or re-created", "lowwater init");

            pipeline.stop(SENSORS);
            assertThat(pipeline.readings("a,3,4").start(SENSORS).await().rows(WINDOWS))
                    .containsExactly("4 3");
            assertThat(pipeline.cli("verify", "--repair").exits(1).out())
                    .contains("cannot be checked", "none of the 1 stored row");
        }
    }

    @Test
    void aSinkThatBlocksForLongerThanTheIdleTimeoutLosesNothing() throws Exception {
        try (Pipeline pipeline = Pipeline.ofSensors("kafka.partitions=3", "idle-timeout=200ms")
                        .start(SENSORS, RECONCILE);
                Connection blocker = Database.connect(pipeline.settings().postgres())) {
            blocker.setAutoCommit(false);
            Sql.update(blocker, "lock table window_rows");
            Readings readings = new Readings(pipeline, 5);
            readings.send(30_000);
            pipeline.awaitBlocked(1, Duration.ofSeconds(1));
            blocker.rollback();

            pipeline.await();
            readings.assertStored();
        }
    }

    private static String savepoint(JobID job, Path folder) {
        return Services.flink()
                .cluster()
                .stopWithSavepoint(job, folder.toUri().toString(), false, SavepointFormatType.CANONICAL)
                .join();
    }
}
