package io.lowwater.cli.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.cli.Main;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** The outcome of one command. */
public record Cli(int status, String out, String err) {
    public static final Path ROOT = Path.of("..").toAbsolutePath().normalize();

    /** Runs lowwater in this JVM. */
    public static Cli run(String... args) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int status = Main.run(new PrintWriter(out), new PrintWriter(err), args);
        return new Cli(status, out.toString(), err.toString());
    }

    /** Runs a program from the project's root. */
    public static Cli exec(Map<String, String> variables, String... command) {
        try {
            Path out = Files.createTempFile("out", "");
            Path err = Files.createTempFile("err", "");
            ProcessBuilder builder = new ProcessBuilder(command).directory(ROOT.toFile());
            builder.environment().putAll(variables);
            builder.environment()
                    .merge("LOWWATER_JAVA_OPTS", ShortLivedJvm.WORDS, (given, quick) -> quick + " " + given);
            Process process = builder.redirectOutput(out.toFile())
                    .redirectError(err.toFile())
                    .start();
            process.getOutputStream().close();
            if (!process.waitFor(8, TimeUnit.MINUTES)) {
                process.destroy();
            }
            Cli result = new Cli(process.waitFor(), Files.readString(out), Files.readString(err));
            Files.delete(out);
            Files.delete(err);
            return result;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    public Cli ok() {
        return exits(0);
    }

    /** Asserts that a verification compared some rows and found them right. It also exits with 0 if it had none. */
    public Cli verifiedRows() {
        assertThat(ok().out).containsPattern("No differences: the [1-9][\\d,]* rows? checked");
        return this;
    }

    public Cli exits(int expected) {
        assertThat(status).as("exit status after%n%s%n%s", out, err).isEqualTo(expected);
        return this;
    }

    public List<String> lines() {
        return out.lines().toList();
    }
}
