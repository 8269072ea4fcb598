package io.lowwater;

import io.lowwater.config.Settings;
import io.lowwater.config.SettingsException;
import io.lowwater.config.SettingsOptions;
import org.apache.flink.runtime.util.EnvironmentInformation;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;

/** The entry of the shaded jar. It throws rather than exits, since it may run inside a JobManager. */
@Command(name = "flink run lowwater-jobs.jar")
public final class JobMain {
    @Parameters(paramLabel = "sensors|orders|reconcile", description = "The job to submit.")
    private Job job;

    @Mixin
    private SettingsOptions options;

    private JobMain() {}

    public static void main(String[] args) throws Exception {
        JobMain main = new JobMain();
        CommandLine line = new CommandLine(main).setCaseInsensitiveEnumValuesAllowed(true);
        try {
            line.parseArgs(args);
        } catch (ParameterException e) {
            throw new SettingsException(e.getMessage() + "\n" + line.getUsageMessage());
        }
        Build.checkFits(EnvironmentInformation.getVersion());
        Settings settings = main.options.load();
        StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
        main.job.define(env, settings);
        env.execute(main.job.jobName(settings));
    }
}
