package io.lowwater.cli.deploy;

import io.lowwater.LowwaterException;
import io.lowwater.cli.flink.FlinkRest;
import io.lowwater.cli.flink.JobHealth;
import io.lowwater.cli.flink.JobRun;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.api.common.JobStatus;

/** Flink's application mode on YARN: each job has a cluster of its own, in an application that is named after the job. */
final class YarnApplications extends Cluster {
    private final Yarn yarn;
    private final FlinkClient flink;

    /** The JobManagers that answered last time, by job name. Asking YARN for one costs a JVM. */
    private final Map<String, FlinkRest> jobManagers = new ConcurrentHashMap<>();

    YarnApplications(Yarn yarn, FlinkClient flink) {
        this.yarn = yarn;
        this.flink = flink;
    }

    /**
     * An application whose JobManager does not answer counts as a job that is starting. Taken for gone in the middle of
     * a failover, the job would be submitted a second time.
     */
    @Override
    Optional<JobRun> find(String jobName) {
        Optional<JobRun> known = askJobManager(jobName);
        if (known.isPresent()) {
            return known;
        }
        return yarn.find(jobName).map(application -> {
            application
                    .address()
                    .ifPresent(address -> jobManagers.put(jobName, FlinkRest.at(address, flink.configuration())));
            return askJobManager(jobName).orElse(new JobRun(application.id(), JobStatus.INITIALIZING));
        });
    }

    @Override
    JobHealth health(String jobName, JobRun run) {
        FlinkRest rest = jobManagers.get(jobName);
        try {
            return rest == null ? JobHealth.STARTING : rest.health(run);
        } catch (LowwaterException endedOrFailingOver) {
            return JobHealth.STARTING;
        }
    }

    @Override
    void submit(Submission submission) {
        List<String> action = new ArrayList<>(List.of(
                flink.version().startsWith("1.") ? "run-application" : "run",
                "--target",
                "yarn-application",
                "-Dyarn.application.name=" + submission.jobName(),
                // With the jar on YARN's class path too, the job would meet two copies of Kafka's classes.
                "-Dyarn.classpath.include-user-jar=DISABLED"));
        action.addAll(yarn.shipOption());
        flink.submit(action, submission);
    }

    @Override
    String stop(String jobName, JobRun run, String folder, Duration timeout) {
        FlinkRest rest = jobManagers.get(jobName);
        if (rest == null) {
            throw new LowwaterException("its JobManager does not answer");
        }
        return rest.stop(run, folder, timeout);
    }

    @Override
    void cancel(String jobName, JobRun run) {
        FlinkRest rest = jobManagers.get(jobName);
        if (rest == null) {
            yarn.kill(run.id());
        } else {
            rest.cancel(run);
        }
    }

    /** Each new application brings the client's Flink, and asks YARN for its own slots. */
    @Override
    void checkTakes(int jobs, Collection<JobRun> replaced) {}

    @Override
    public void close() {
        jobManagers.values().forEach(FlinkRest::close);
    }

    /** The live job, if its JobManager is known and answers. Otherwise that JobManager is forgotten. */
    private Optional<JobRun> askJobManager(String jobName) {
        FlinkRest rest = jobManagers.get(jobName);
        if (rest == null) {
            return Optional.empty();
        }
        Optional<JobRun> run;
        try {
            run = rest.find(jobName).filter(JobRun::isLive);
        } catch (LowwaterException endedOrFailingOver) {
            run = Optional.empty();
        }
        if (run.isEmpty()) {
            jobManagers.remove(jobName);
            rest.close();
        }
        return run;
    }
}
