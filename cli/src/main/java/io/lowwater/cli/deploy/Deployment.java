package io.lowwater.cli.deploy;

import io.lowwater.Job;
import io.lowwater.LowwaterException;
import io.lowwater.cli.flink.JobRun;
import io.lowwater.cli.setup.Preflight;
import io.lowwater.cli.support.Failures;
import io.lowwater.config.SettingsException;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.configuration.CoreOptions;

/**
 * The commands that act on the requested jobs. Each works on all the jobs at once, and a failure of one job does not keep
 * it from the others. Each returns whether it succeeded for all.
 */
final class Deployment {
    private final Request request;
    private final Cluster cluster;
    private final FlinkClient flink;
    private final JobControl control;
    private final PrintWriter out;
    private final PrintWriter err;

    Deployment(Request request, Cluster cluster, FlinkClient flink, PrintWriter out, PrintWriter err) {
        this.request = request;
        this.cluster = cluster;
        this.flink = flink;
        this.out = out;
        this.err = err;
        control = new JobControl(request, cluster, out, err);
    }

    /** Submits each job that is not live, and waits until all have completed a checkpoint. */
    boolean submit() {
        checkCanSubmit();
        return control.failingOf(request.enabledJobs(), control::submit).isEmpty();
    }

    boolean stop() {
        request.requireState();
        return control.failingOf(request.jobs(), control::stop).isEmpty();
    }

    boolean cancel() {
        if (request.state() == null) {
            err.println(
                    "Warning: without --state, a `keep` that starts later will not know that the jobs were cancelled.");
        }
        return control.failingOf(request.jobs(), control::cancel).isEmpty();
    }

    /** Prints each job's state and, on standard error, the cause of a failure that it has not recovered from. */
    boolean list() {
        for (Job job : request.jobs()) {
            String name = request.name(job);
            Optional<JobRun> run = cluster.find(name);
            out.println(name + " "
                    + run.filter(JobRun::isLive)
                            .map(live -> live.status() + " " + live.id())
                            .orElse(job.isEnabled(request.settings()) ? "is not running" : "is switched off"));
            run.filter(one -> one.isLive() || one.status() == JobStatus.FAILED)
                    .flatMap(one -> cluster.health(name, one).lastFailure())
                    .ifPresent(cause -> err.println(name + " has failed: " + cause));
        }
        return true;
    }

    /** Stops the jobs and submits them again, unless there is a known reason why they would not come back. */
    boolean upgrade() {
        checkCanSubmit();
        List<String> problems = upgradeProblems();
        if (!problems.isEmpty()) {
            err.println("lowwater: nothing was stopped, because the upgrade would fail:");
            problems.forEach(problem -> err.println("- " + problem));
            return false;
        }
        List<Job> notStopped = control.failingOf(request.jobs(), control::stop);
        List<Job> stopped = request.enabledJobs().stream()
                .filter(job -> !notStopped.contains(job))
                .toList();
        List<Job> down = control.failingOf(stopped, control::submit);
        if (!notStopped.isEmpty()) {
            err.println("Not upgraded, because they did not stop: " + names(notStopped) + ".");
        }
        if (!down.isEmpty()) {
            err.println(
                    "DOWN: " + names(down) + ". Their saved state is kept, and their input waits in Kafka. Mend the "
                            + "cause, or go back to the old jar, settings and options, and run "
                            + request.advice(request.fresh() ? "submit --fresh" : "submit", down));
        }
        return notStopped.isEmpty() && down.isEmpty();
    }

    /** Keeps the jobs submitted until the program is ended. */
    boolean keep() {
        checkCanSubmit();
        new Supervisor(request, cluster, control, out, err).run();
        return true;
    }

    private void checkCanSubmit() {
        request.requireState();
        if (request.enabledJobs().isEmpty()) {
            throw new SettingsException("the settings switch off all that " + names(request.jobs())
                    + " would do; to end it, run " + request.advice("stop", request.jobs()));
        }
        flink.checkJar();
    }

    private List<String> upgradeProblems() {
        List<String> problems = new ArrayList<>(flink.withClassPath(() -> Preflight.problems(
                request.settings(), request.jobs(), flink.configuration().get(CoreOptions.DEFAULT_PARALLELISM))));
        boolean settingsFit = problems.isEmpty();
        List<JobRun> live = new ArrayList<>();
        for (Job job : request.jobs()) {
            control.live(job).ifPresent(run -> {
                live.add(run);
                if (!cluster.health(request.name(job), run).isHealthy()) {
                    problems.add(request.name(job)
                            + " is starting or failing, so it cannot take a savepoint; wait for it, or end it with "
                            + request.advice("cancel", List.of(job)));
                } else if (settingsFit
                        && job.isEnabled(request.settings())
                        && !request.fresh()
                        && !Preflight.isRunningWith(request.settings(), job)) {
                    problems.add(request.name(job)
                            + " is not running on the schema and the topics that these settings name, "
                            + "so its saved state would be refused; if you mean to change them, add --fresh");
                }
            });
        }
        try {
            // This reads the state folder, so that a file system that is away shows before anything stops.
            // The checkpoints themselves cannot be listed yet, since a running job keeps deleting them.
            request.jobs().forEach(job -> request.requireState().isMarkedStopped(request.name(job)));
            cluster.checkTakes(request.enabledJobs().size(), live);
        } catch (LowwaterException e) {
            problems.add(Failures.line(e));
        }
        return problems;
    }

    private String names(List<Job> jobs) {
        return jobs.stream().map(request::name).collect(Collectors.joining(", "));
    }
}
