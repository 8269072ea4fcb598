package io.lowwater.cli.deploy;

import io.lowwater.LowwaterException;
import io.lowwater.cli.flink.FlinkRest;
import io.lowwater.cli.flink.JobHealth;
import io.lowwater.cli.flink.JobRun;
import io.lowwater.cli.term.Text;
import java.net.URI;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;

/** A Flink session cluster, standalone or on YARN, in which all the jobs run. */
final class SessionCluster extends Cluster {
    private final FlinkClient flink;
    private final FlinkRest rest;
    private final List<String> target;
    private final boolean hasFixedSlots;

    private SessionCluster(FlinkClient flink, FlinkRest rest, List<String> target, boolean hasFixedSlots) {
        this.flink = flink;
        this.rest = rest;
        this.target = target;
        this.hasFixedSlots = hasFixedSlots;
    }

    /** The cluster that the client's configuration points at. */
    static SessionCluster configured(FlinkClient flink) {
        Configuration config = flink.configuration();
        // Kubernetes adds TaskManagers on demand, and the adaptive scheduler makes do with the slots that there are.
        boolean elastic = config.containsKey("kubernetes.cluster-id")
                || config.getString("jobmanager.scheduler", "").equalsIgnoreCase("adaptive");
        return new SessionCluster(flink, new FlinkRest(config), List.of(), !elastic);
    }

    static SessionCluster onYarn(FlinkClient flink, String applicationId, URI address) {
        List<String> target = List.of("--target", "yarn-session", "-Dyarn.application.id=" + applicationId);
        return new SessionCluster(flink, FlinkRest.at(address, flink.configuration()), target, false);
    }

    @Override
    Optional<JobRun> find(String jobName) {
        return rest.find(jobName);
    }

    @Override
    JobHealth health(String jobName, JobRun run) {
        return rest.health(run);
    }

    @Override
    void submit(Submission submission) {
        flink.submit(
                Stream.concat(Stream.of("run", "--detached"), target.stream()).toList(), submission);
    }

    @Override
    String stop(String jobName, JobRun run, String folder, Duration timeout) {
        return rest.stop(run, folder, timeout);
    }

    @Override
    void cancel(String jobName, JobRun run) {
        rest.cancel(run);
    }

    @Override
    void checkTakes(int jobs, Collection<JobRun> replaced) {

        flink.checkJar(FlinkClient.minorRelease(rest.version()), "the cluster runs");
        int parallelism = flink.configuration().get(CoreOptions.DEFAULT_PARALLELISM);
        int free = rest.freeSlots() + replaced.stream().mapToInt(rest::slots).sum();
        if (hasFixedSlots && free < jobs * parallelism) {
            throw new LowwaterException("at parallelism " + parallelism + " the jobs need "
                    + Text.count((long) jobs * parallelism, "slot") + ", but the cluster has " + free
                    + " for them; add a TaskManager, or lower -Dparallelism.default");
        }
    }

    @Override
    public void close() {
        rest.close();
    }
}
