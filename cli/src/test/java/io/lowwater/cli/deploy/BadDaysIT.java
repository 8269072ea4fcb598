package io.lowwater.cli.deploy;

import static io.lowwater.cli.testing.Pipeline.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.cli.stack.ChildProcess;
import io.lowwater.cli.support.Lifetime;
import io.lowwater.cli.support.Ports;
import io.lowwater.cli.testing.Cli;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.cli.testing.Slow;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** {@code deploy/jobs} on a standalone cluster, when settings are refused, a job loops, or the cluster restarts. */
@Tag("ci")
@Order(Slow.FIRST)
class BadDaysIT {
    private static final String WINDOWS = "select min_temperature, readings from sensor_windows order by window_start";

    private final int rest = Ports.any();

    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    private Path folder;

    @Test
    void anUpgradeStopsNothingThatItKnowsWouldStayDownAndNamesWhatIsDown() throws Exception {
        try (Pipeline pipeline = Pipeline.with(Pipeline.FEW_CHECKPOINTS)) {
            String schema = "postgres.schema=" + pipeline.settings().name();
            pipeline.set(schema + "_other").cli("init").ok();
            pipeline.set(schema);
            FlinkHome flink = flink(pipeline);
            try (StandaloneCluster cluster = new StandaloneCluster(flink, rest)) {
                flink.jobs("submit", "sensors").ok();
                pipeline.readings("a,1,5").await();
                String running = flink.jobs("list").ok().out();
                assertThat(running).contains("sensors RUNNING", "orders is not running");

                assertThat(flink.jobs(
                                        "upgrade",
                                        "sensors",
                                        "--set",
                                        "sensors.window.size=1min",
                                        "-Dparallelism.default=7")
                                .exits(1)
                                .err())
                        .contains(
                                "nothing was stopped",
                                "sensors.window.size is 1min",
                                "need 7 slots, but the cluster has 6");
                assertThat(flink.jobs("upgrade", "sensors", "--set", schema + "_other")
                                .exits(1)
                                .err())
                        .contains("nothing was stopped", "--fresh");
                assertThat(flink.jobs("list").ok().out()).isEqualTo(running);

                String down = flink.jobs(
                                "upgrade",
                                "sensors",
                                "--set",
                                "idle-timeout=1min",
                                "-Dexecution.checkpointing.timeout=soon")
                        .exits(1)
                        .err();
                assertThat(down)
                        .contains(
                                "cannot submit",
                                "execution.checkpointing.timeout",
                                "DOWN: " + pipeline.settings().name() + "-sensors");
                assertThat(follow(flink, down.replace(" -Dexecution.checkpointing.timeout=soon", "")))
                        .contains("/savepoint-", "is RUNNING");
                assertThat(pipeline.readings("a,2,4").await().rows(WINDOWS)).containsExactly("4 2");
                cluster.checkAlive();
            }
        }
    }

    @Test
    void cancelEndsARestartLoopAndKeepResumesAllButTheJobsThatEnded() throws Exception {
        try (Pipeline pipeline = Pipeline.with(Pipeline.FEW_CHECKPOINTS);
                Lifetime lifetime = new Lifetime()) {
            FlinkHome flink = flink(pipeline);
            String name = pipeline.settings().name();
            ChildProcess keep = lifetime.own(() -> keep(flink, "first"));
            try (StandaloneCluster cluster = new StandaloneCluster(flink, rest)) {
                awaitLine("first", name + "-sensors is RUNNING");
                awaitLine("first", name + "-orders is RUNNING");
                awaitLine("first", name + "-reconcile is RUNNING");
                pipeline.readings("a,1,5").await();
                cancelALoop(pipeline, flink);

                // Flink's own cancel knows nothing of the state folder, so only keep can mark the job as stopped.
                String reconciler =
                        flink.jobs("list", "reconcile").ok().out().strip().split(" ")[2];
                Cli.exec(flink.variables, flink.home + "/bin/flink", "cancel", reconciler)
                        .ok();
                awaitLine("first", name + "-reconcile was stopped");
                assertThat(flink.jobs("stop", "orders").ok().out()).startsWith("Stopped");
                cluster.checkAlive();
            }

            // A restarted cluster has forgotten the stopped jobs, as a running one does after an hour.
            try (StandaloneCluster cluster = new StandaloneCluster(flink, rest)) {
                awaitLine("first", "Submitting " + name + "-sensors from file:");
                assertThat(pipeline.readings("a,3,3").await().rows(WINDOWS)).containsExactly("3 3");
                keep.close();
                lifetime.own(() -> keep(flink, "second"));
                awaitLine("second", name + "-orders was stopped");
                awaitLine("second", name + "-reconcile was stopped");
                assertThat(flink.jobs("list").ok().out())
                        .contains("sensors RUNNING", "orders is not running", "reconcile is not running");
                assertThat(follow(flink, log("second"))).contains("orders from file:", "is RUNNING");

                pipeline.execute("drop table window_rows cascade");
                pipeline.readings("a,4,2");
                awaitLine("second", name + "-sensors has failed: PostgreSQL at");
                assertThat(flink.jobs("list", "sensors").ok().err()).contains("lacks a part of the schema");
                cluster.checkAlive();
            }
        }
    }

    private static void cancelALoop(Pipeline pipeline, FlinkHome flink) {
        pipeline.execute("alter table window_rows add constraint one_reading check (readings < 2)");
        pipeline.readings("a,2,4");
        eventually()
                .untilAsserted(() ->
                        assertThat(flink.jobs("list", "sensors").ok().err()).contains("one_reading"));
        assertThat(flink.jobs("stop", "sensors").exits(1).err()).contains("cannot stop", "one_reading", "cancel");
        assertThat(flink.jobs("upgrade", "sensors").exits(1).err()).contains("nothing was stopped", "cancel");
        String looping = flink.jobs("submit", "--fresh", "sensors").exits(1).err();
        assertThat(looping).contains("keeps failing", "one_reading");
        assertThat(follow(flink, looping)).startsWith("Cancelled");
        assertThat(flink.jobs("list", "sensors").ok().out()).contains("is not running");

        pipeline.execute("alter table window_rows drop constraint one_reading");
        assertThat(flink.jobs("submit", "sensors").ok().out()).contains("/chk-");
        assertThat(pipeline.await().rows(WINDOWS)).containsExactly("4 2");
    }

    /** Runs the first command that the message advises, and returns its output. */
    private static String follow(FlinkHome flink, String message) {
        Matcher advice = Pattern.compile("`(deploy/jobs [^`]+)`").matcher(message);
        assertThat(advice.find()).as("advice in: %s", message).isTrue();
        return Cli.exec(flink.variables, "sh", "-c", advice.group(1)).ok().out();
    }

    private FlinkHome flink(Pipeline pipeline) throws IOException {
        pipeline.writeConfig(folder.resolve("lowwater.yaml"));
        return new FlinkHome(
                folder,
                pipeline,
                Map.of("rest.port", rest, "jobmanager.rpc.port", Ports.any(), "web.refresh-interval", 200),
                "deploy/jobs");
    }

    private ChildProcess keep(FlinkHome flink, String log) {
        return new ChildProcess(log, folder, "TERM", flink.commandLine("keep"), flink.variables);
    }

    private void awaitLine(String log, String text) {
        eventually().untilAsserted(() -> assertThat(log(log)).contains(text));
    }

    private String log(String name) throws IOException {
        return Files.readString(folder.resolve(name + ".log"));
    }
}
