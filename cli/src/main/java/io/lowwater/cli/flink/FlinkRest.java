package io.lowwater.cli.flink;

import io.lowwater.LowwaterException;
import io.lowwater.cli.support.Failures;
import io.lowwater.core.Pause;
import java.net.ConnectException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.client.program.rest.RestClusterClient;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.configuration.HighAvailabilityOptions;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.client.JobStatusMessage;
import org.apache.flink.runtime.rest.messages.EmptyRequestBody;
import org.apache.flink.runtime.rest.messages.JobExceptionsHeaders;
import org.apache.flink.runtime.rest.messages.JobExceptionsInfoWithHistory.RootExceptionInfo;
import org.apache.flink.runtime.rest.messages.JobMessageParameters;
import org.apache.flink.runtime.rest.messages.MessageHeaders;
import org.apache.flink.runtime.rest.messages.ResponseBody;
import org.apache.flink.runtime.rest.messages.checkpoints.CheckpointStatistics;
import org.apache.flink.runtime.rest.messages.checkpoints.CheckpointingStatisticsHeaders;
import org.apache.flink.runtime.rest.messages.job.JobDetailsInfo;
import org.apache.flink.runtime.rest.messages.job.JobDetailsInfo.JobVertexDetailsInfo;
import org.apache.flink.util.ExceptionUtils;

/** The REST API of one JobManager, through Flink's own client, which knows TLS and finds the leader in ZooKeeper. */
public final class FlinkRest implements AutoCloseable {
    private static final Duration ANSWER_LIMIT = Duration.ofMinutes(1);

    /** How long a restarted job must have run before a checkpoint shows that it has recovered. */
    private static final Duration PROBATION = Duration.ofSeconds(10);

    /** Failures within this time of the last belong together. By default, Flink waits up to a minute between restarts. */
    private static final Duration ONE_INCIDENT = Duration.ofMinutes(5);

    private final RestClusterClient<String> client;

    public FlinkRest(Configuration given) {
        Configuration config = new Configuration(given);
        // Flink's default of 20 attempts, 3 s apart, would take a minute to say that nothing listens.
        config.set(
                RestOptions.RETRY_MAX_ATTEMPTS,
                given.getOptional(RestOptions.RETRY_MAX_ATTEMPTS).orElse(2));
        // The other kinds of high availability need classes that only Flink's distribution has. A JobManager that
        // is not the leader forwards each request, so rest.address serves as well.
        if (!config.get(HighAvailabilityOptions.HA_MODE).equalsIgnoreCase("zookeeper")) {
            config.set(HighAvailabilityOptions.HA_MODE, "NONE");
        }
        try {
            client = new RestClusterClient<>(config, "lowwater");
        } catch (Exception e) {
            throw new LowwaterException(
                    "Flink's configuration leads to no cluster (" + Failures.line(e) + "); set rest.address", e);
        }
    }

    /** Reads the configuration in one of Flink's {@code conf} folders, with these options over it. */
    public static Configuration loadConfiguration(Path folder, Map<String, String> options) {
        try {
            return GlobalConfiguration.loadConfiguration(folder.toString(), Configuration.fromMap(options));
        } catch (IllegalConfigurationException e) {
            throw new LowwaterException(
                    "cannot read Flink's configuration in " + folder + "; set FLINK_HOME or FLINK_CONF_DIR", e);
        }
    }

    /** The REST API at this address, whatever the configuration says of addresses and leaders. */
    public static FlinkRest at(URI address, Configuration given) {
        Configuration config = new Configuration(given);
        config.set(HighAvailabilityOptions.HA_MODE, "NONE");
        config.set(RestOptions.ADDRESS, address.getHost());
        config.set(RestOptions.PORT, address.getPort());
        return new FlinkRest(config);
    }

    public Optional<JobRun> find(String jobName) {
        return await(client.listJobs(), "cannot list Flink's jobs").stream()
                .filter(job -> job.getJobName().equals(jobName))
                .max(Comparator.comparing(
                                (JobStatusMessage job) -> !job.getJobState().isGloballyTerminalState())
                        .thenComparingLong(JobStatusMessage::getStartTime))
                .map(job -> new JobRun(job.getJobId().toHexString(), job.getJobState()));
    }

    public JobHealth health(JobRun run) {
        if (run.status() == JobStatus.INITIALIZING) {
            return JobHealth.STARTING;
        }
        List<RootExceptionInfo> failures =
                get(JobExceptionsHeaders.getInstance(), run).getExceptionHistory().getEntries().stream()
                        .sorted(Comparator.comparingLong(RootExceptionInfo::getTimestamp)
                                .reversed())
                        .toList();
        // A job that ended before it was scheduled has no statistics of checkpoints.
        CheckpointStatistics checkpoint = !run.isLive()
                ? null
                : get(CheckpointingStatisticsHeaders.getInstance(), run)
                        .getLatestCheckpoints()
                        .getCompletedCheckpointStatistics();
        if (failures.isEmpty() || (checkpoint != null && hasRecovered(run, checkpoint, failures.get(0)))) {
            return new JobHealth(checkpoint != null && run.status() == JobStatus.RUNNING, List.of());
        }
        long since = failures.get(0).getTimestamp() - ONE_INCIDENT.toMillis();
        return new JobHealth(
                checkpoint != null,
                failures.stream()
                        .filter(failure -> failure.getTimestamp() >= since)
                        .map(failure -> Failures.causeIn(failure.getStacktrace()))
                        .toList());
    }

    public String stop(JobRun run, String folder, Duration timeout) {
        return await(
                client.stopWithSavepoint(id(run), false, folder, SavepointFormatType.CANONICAL),
                "Flink took no savepoint",
                timeout);
    }

    public void cancel(JobRun run) {
        await(client.cancel(id(run)), "Flink did not cancel the job");
    }

    /** The release of Flink that the cluster runs. */
    public String version() {
        return await(client.getClusterOverview(), "cannot ask Flink for its version")
                .getVersion();
    }

    public int freeSlots() {
        return await(client.getClusterOverview(), "cannot ask Flink for its slots")
                .getNumSlotsAvailable();
    }

    /** The slots that the run takes: all its tasks with one index share a slot. */
    public int slots(JobRun run) {
        return details(run).getJobVertexInfos().stream()
                .mapToInt(JobVertexDetailsInfo::getParallelism)
                .max()
                .orElse(0);
    }

    @Override
    public void close() {
        client.close();
    }

    /** A job in a restart loop can complete a checkpoint just after each restart, before it meets the fault again. */
    private boolean hasRecovered(JobRun run, CheckpointStatistics checkpoint, RootExceptionInfo lastFailure) {
        long restarted = details(run).getTimestamps().getOrDefault(JobStatus.RUNNING, 0L);
        return checkpoint.getTriggerTimestamp()
                >= Math.max(restarted, lastFailure.getTimestamp()) + PROBATION.toMillis();
    }

    private JobDetailsInfo details(JobRun run) {
        return await(client.getJobDetails(id(run)), "cannot ask Flink about job " + run.id());
    }

    private <A extends ResponseBody, P extends JobMessageParameters> A get(
            MessageHeaders<EmptyRequestBody, A, P> resource, JobRun run) {
        P parameters = resource.getUnresolvedMessageParameters();
        parameters.jobPathParameter.resolve(id(run));
        return await(
                client.sendRequest(resource, parameters, EmptyRequestBody.getInstance()),
                "cannot ask Flink about job " + run.id());
    }

    private static JobID id(JobRun run) {
        return JobID.fromHexString(run.id());
    }

    private static <T> T await(CompletableFuture<T> answer, String failure) {
        return await(answer, failure, ANSWER_LIMIT);
    }

    private static <T> T await(CompletableFuture<T> answer, String failure, Duration limit) {
        try {
            return answer.get(limit.toMillis(), TimeUnit.MILLISECONDS);
        } catch (ExecutionException e) {
            String cause = ExceptionUtils.findThrowable(e, ConnectException.class)
                    .map(refused -> refused.getMessage() + "; start the cluster, or correct rest.address and rest.port")
                    .orElseGet(() -> Failures.causeIn(ExceptionUtils.stringifyException(e)));
            throw new LowwaterException(failure + ": " + cause, e);
        } catch (TimeoutException e) {
            throw new LowwaterException(failure + ": no answer in " + limit.toSeconds() + " s", e);
        } catch (InterruptedException e) {
            throw Pause.interrupted(e);
        }
    }
}
