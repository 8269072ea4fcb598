package io.lowwater.cli.deploy;

import io.lowwater.Job;
import io.lowwater.LowwaterException;
import io.lowwater.cli.flink.JobRun;
import io.lowwater.cli.support.Failures;
import io.lowwater.core.Pause;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.api.common.JobStatus;

/**
 * The loop of {@code keep}. A session cluster without high availability forgets its jobs when it restarts, so a job that
 * the cluster does not know is submitted again.
 *
 * <p>A job that has ended, by someone's hand or by a fault that no restart cures, stays down until someone submits it.
 * Flink lists such a job for only an hour, so the loop marks it as stopped in the state folder.
 */
final class Supervisor {
    private static final Duration POLL = Duration.ofSeconds(5);
    private static final Duration LONGEST_PAUSE = Duration.ofMinutes(2);

    private enum Seen {
        LIVE,
        STOPPED
    }

    private final Request request;
    private final Cluster cluster;
    private final JobControl control;
    private final PrintWriter out;
    private final PrintWriter err;

    /** What each job was in the last round. The state folder, where each access may cost a JVM, is used only on a change. */
    private final Map<Job, Seen> seen = new EnumMap<>(Job.class);

    Supervisor(Request request, Cluster cluster, JobControl control, PrintWriter out, PrintWriter err) {
        this.request = request;
        this.cluster = cluster;
        this.control = control;
        this.out = out;
        this.err = err;
    }

    void run() {
        Duration pause = POLL;
        while (true) {
            // Each failed submission has cost a JVM, so the pause doubles until one succeeds.
            pause = submitForgotten() ? POLL : Collections.min(List.of(pause.multipliedBy(2), LONGEST_PAUSE));
            Pause.of(pause);
        }
    }

    /** Returns false if a submission failed. */
    private boolean submitForgotten() {
        List<Job> forgotten;
        try {
            forgotten =
                    request.enabledJobs().stream().filter(this::needsSubmitting).toList();
        } catch (LowwaterException e) {
            err.println("Trying again shortly: " + Failures.line(e));
            return true;
        }
        return control.failingOf(forgotten, control::submit).isEmpty();
    }

    private boolean needsSubmitting(Job job) {
        String name = request.name(job);
        Optional<JobRun> run = cluster.find(name);
        if (run.isEmpty()
                && seen.get(job) != Seen.STOPPED
                && !request.requireState().isMarkedStopped(name)) {
            return true;
        }
        Seen now = run.filter(JobRun::isLive).isPresent() ? Seen.LIVE : Seen.STOPPED;
        if (seen.put(job, now) != now) {
            control.markStopped(job, now == Seen.STOPPED);
            if (now == Seen.STOPPED) {
                String what = run.filter(ended -> ended.status() == JobStatus.FAILED)
                        .flatMap(failed -> cluster.health(name, failed).lastFailure())
                        .map(cause -> " has failed: " + cause)
                        .orElse(" was stopped");
                out.println(name + what + ". It stays down until you run " + request.advice("submit", List.of(job)));
            }
        }
        return false;
    }
}
