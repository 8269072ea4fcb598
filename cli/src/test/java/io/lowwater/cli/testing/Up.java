package io.lowwater.cli.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.cli.support.Ports;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Runs {@code lowwater up} on ports that no other test takes. */
public final class Up {
    private Up() {}

    /** The command line, from the project's root. */
    public static String[] command(Path stack, String... options) {
        List<String> command = new ArrayList<>(List.of("bin/lowwater", "up", "--dir=" + stack));
        List.of("kafka", "postgres", "flink").forEach(server -> command.add("--" + server + "-port=" + Ports.any()));
        command.addAll(List.of(options));
        return command.toArray(String[]::new);
    }

    /** Starts the stack with these further options for Java, and waits until it is ready. */
    public static Process start(Path stack, String javaOptions, String... options) throws IOException {
        Path out = Files.createTempFile(stack.getParent(), "up", ".log");
        ProcessBuilder builder = new ProcessBuilder(command(stack, options)).directory(Cli.ROOT.toFile());
        builder.environment().put("LOWWATER_JAVA_OPTS", javaOptions);
        Process up =
                builder.redirectErrorStream(true).redirectOutput(out.toFile()).start();
        try {
            Pipeline.eventually()
                    .until(() -> !up.isAlive() || Files.readString(out).contains("\nready"));
            assertThat(out).content().contains("\nready");
        } catch (RuntimeException | AssertionError e) {
            up.destroy();
            throw e;
        }
        return up;
    }
}
