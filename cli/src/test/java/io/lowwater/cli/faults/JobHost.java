package io.lowwater.cli.faults;

import io.lowwater.Job;
import io.lowwater.cli.stack.Checkpoints;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.config.Settings;
import io.lowwater.config.SettingsOptions;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import picocli.CommandLine;

/** Where the suite's jobs run. A job goes by its home, the folder of its checkpoints. */
interface JobHost extends AutoCloseable {
    /** Makes a host once the first pipeline is known. */
    interface Factory {
        JobHost forPipeline(Pipeline pipeline) throws Exception;
    }

    /** Starts the job from its newest checkpoint, and returns what waits until it runs. */
    Runnable launch(Job job, Path home, int parallelism, Path config) throws IOException;

    /** Ends the job abruptly: with {@code kill -9} of a process that it runs in, where it has one. */
    void kill(Path home);

    /** Ends every job. */
    void clear();

    @Override
    void close();

    static Settings settings(Path config) {
        return CommandLine.populateCommand(new SettingsOptions(), "--config", config.toString())
                .load();
    }

    /** Flink's options that start the job from its newest checkpoint. */
    static Map<String, String> options(Job job, Path home, int parallelism, Settings settings) throws IOException {
        Map<String, String> options = Checkpoints.options(home.resolve("checkpoints"), job, settings);
        options.put("parallelism.default", "" + parallelism);
        return options;
    }
}
