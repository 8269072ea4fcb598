package io.lowwater.cli;

import static io.lowwater.cli.testing.Pipeline.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lowwater.cli.stack.ChildProcess;
import io.lowwater.cli.stack.LocalKafka;
import io.lowwater.cli.stack.LocalPostgres;
import io.lowwater.cli.stack.PostgresBinaries;
import io.lowwater.cli.support.Ports;
import io.lowwater.cli.testing.Cli;
import io.lowwater.cli.testing.Services;
import io.lowwater.cli.testing.ShortLivedJvm;
import io.lowwater.cli.testing.Up;
import io.lowwater.config.Settings;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs {@code up} through the launcher. */
@Tag("ci")
class LocalStackIT {
    private final List<Process> started = new ArrayList<>();

    @TempDir
    private Path folder;

    @AfterEach
    void stop() {
        started.forEach(Process::destroy);
        started.forEach(process -> process.onExit().join());
    }

    @Test
    void upResumesAfterAKillAndLeavesNoProcess() throws Exception {
        Path stack = folder.resolve("a stack");
        String config = "--config=" + stack.resolve("lowwater.yaml");
        for (int run = 1; run <= 2; run++) {
            Process up = Up.start(stack, ShortLivedJvm.WORDS, "--set=checkpoint-interval=1s");
            started.add(up);
            List<ProcessHandle> servers = up.descendants().toList();
            Cli.run("send", "readings", "../examples/late-readings.csv", config).ok();
            Cli.run("wait", config).ok();
            assertThat(Cli.run("export", "sensor_windows", config)
                            .ok()
                            .lines()
                            .get(1)
                            .split(",")[7])
                    .isEqualTo("" + 6 * run);
            if (run == 1) {
                assertThat(Cli.exec(Map.of(), Up.command(stack)).exits(1).err()).contains("is running");
                up.destroyForcibly();
            } else {
                assertThat(Cli.exec(Map.of(), "sh", "-c", ". \"$0\" && bin/lowwater status", folder + "/a stack/env")
                                .ok()
                                .out())
                        .contains("Healthy");
                up.destroy();
            }
            up.waitFor();
            eventually().untilAsserted(() -> assertThat(servers)
                    .isNotEmpty()
                    .allMatch(server -> server.info().command().isEmpty()));
        }
        assertThat(Cli.exec(Map.of(), Up.command(stack, "--set=sensors.window.size=1min"))
                        .exits(1)
                        .err())
                .contains("the stored rows were made with", "give `up` another --dir");
    }

    @Test
    void upRefusesAPortThatIsTakenAndAServerThatIsNotItsOwn() throws Exception {
        Settings shared = Settings.of(Services.settings());
        int kafkaPort = Integer.parseInt(shared.kafka().bootstrapServers().replaceFirst(".*:", ""));
        assertThat(Cli.exec(
                                Map.of(),
                                "bin/lowwater",
                                "up",
                                "--dir=" + folder.resolve("taken"),
                                "--kafka-port=" + kafkaPort)
                        .exits(1)
                        .err())
                .contains("port " + kafkaPort + " is taken");

        Files.writeString(
                Files.createDirectories(folder.resolve("kafka/data")).resolve("meta.properties"), "cluster.id=ours");
        assertThatThrownBy(() -> new LocalKafka(folder.resolve("kafka"), kafkaPort, true, Map.of())
                        .checkIdentity(shared.kafka()))
                .hasMessageContaining("another Kafka has taken port");

        int port = Ports.any();
        try (PostgresBinaries binaries = PostgresBinaries.find(folder.resolve("postgres"))) {
            LocalPostgres first = new LocalPostgres(folder.resolve("postgres"), port, binaries);
            try (ChildProcess server = first.launch()) {
                server.awaitReady(first::isReady);
                assertThatThrownBy(new LocalPostgres(folder.resolve("postgres"), port, binaries)::isReady)
                        .hasMessageContaining("another PostgreSQL has taken port");
            }
        }
    }
}
