package io.lowwater.cli.deploy;

import io.lowwater.cli.flink.JobHealth;
import io.lowwater.cli.flink.JobRun;
import java.time.Duration;
import java.util.Collection;
import java.util.Optional;

/** Where the jobs run: in one session cluster, or each in a YARN application of its own. Jobs go by their names in Flink. */
abstract sealed class Cluster implements AutoCloseable permits SessionCluster, YarnApplications {
    /** The job's live run, or else its newest one. */
    abstract Optional<JobRun> find(String jobName);

    abstract JobHealth health(String jobName, JobRun run);

    abstract void submit(Submission submission);

    /** Stops the run with a savepoint in the folder, and returns the savepoint's path. */
    abstract String stop(String jobName, JobRun run, String folder, Duration timeout);

    /** Asks the run to end without a savepoint. */
    abstract void cancel(String jobName, JobRun run);

    /** Fails if the cluster could not run so many jobs with the new jar and options, once these runs have stopped. */
    abstract void checkTakes(int jobs, Collection<JobRun> replaced);

    @Override
    public abstract void close();
}
