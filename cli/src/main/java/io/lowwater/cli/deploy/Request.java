package io.lowwater.cli.deploy;

import io.lowwater.Job;
import io.lowwater.config.Settings;
import io.lowwater.config.SettingsException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What the user asked of a deployment command.
 *
 * @param settingsArguments the arguments that give a job its settings
 * @param state null if the command needs no saved state, and none was named
 * @param fresh whether jobs start without saved state
 * @param timeout how long a job may take to complete its first checkpoint, or to stop
 * @param script the script that the user ran, for advice that can be pasted
 * @param sharedOptions the options that such advice must repeat, each after a space
 */
record Request(
        Settings settings,
        List<Job> jobs,
        List<String> settingsArguments,
        @Nullable StateFolder state,
        boolean fresh,
        Duration timeout,
        String script,
        String sharedOptions) {

    /** Those of the jobs that the settings have a use for. The others can still be stopped. */
    List<Job> enabledJobs() {
        return jobs.stream().filter(job -> job.isEnabled(settings)).toList();
    }

    String name(Job job) {
        return job.jobName(settings);
    }

    StateFolder requireState() {
        if (state == null) {
            throw new SettingsException("give --state, the folder for checkpoints and savepoints");
        }
        return state;
    }

    /** The command line that applies the action to these jobs, in backquotes. */
    String advice(String action, Collection<Job> some) {
        return "`" + script + " " + action + sharedOptions
                + some.stream().map(job -> " " + job.word()).collect(Collectors.joining()) + "`";
    }
}
