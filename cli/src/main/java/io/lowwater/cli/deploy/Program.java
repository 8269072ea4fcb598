package io.lowwater.cli.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.LowwaterException;
import io.lowwater.cli.support.Failures;
import io.lowwater.core.Pause;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/** One finished run of another program, such as {@code flink} or {@code hadoop}. */
record Program(int status, String out, String err) {
    /** Runs the command to its end, with these further environment variables. */
    static Program run(List<String> command, Map<String, String> variables) {
        ProcessBuilder builder = new ProcessBuilder(command);
        // The launcher exports Lowwater's class path, which Hadoop's scripts would add to their own.
        builder.environment().remove("CLASSPATH");
        builder.environment().putAll(variables);
        try {
            Process process = builder.start();
            process.getOutputStream().close();
            FutureTask<byte[]> err = new FutureTask<>(process.getErrorStream()::readAllBytes);
            new Thread(err, "standard error").start();
            String out = new String(process.getInputStream().readAllBytes(), UTF_8);
            return new Program(process.waitFor(), out, new String(err.get(), UTF_8));
        } catch (IOException | ExecutionException e) {
            throw new LowwaterException("cannot run " + command.get(0) + "; install it, and put it on the PATH", e);
        } catch (InterruptedException e) {
            throw Pause.interrupted(e);
        }
    }

    /** The standard output of a run that succeeded. Otherwise it fails with these words, followed by the cause. */
    String orFail(String failure) {
        if (status != 0) {
            throw new LowwaterException(failure + ": " + Failures.causeIn(out + "\n" + err));
        }
        return out;
    }
}
