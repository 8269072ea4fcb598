package io.lowwater.cli.deploy;

import io.lowwater.Job;
import io.lowwater.LowwaterException;
import io.lowwater.cli.flink.JobHealth;
import io.lowwater.cli.flink.JobRun;
import io.lowwater.cli.support.Failures;
import io.lowwater.core.Pause;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.flink.api.common.JobStatus;

/** Submits, stops or cancels one job, waits until that has happened, and says so. */
final class JobControl {
    private static final Duration POLL = Duration.ofMillis(500);

    private final Request request;
    private final Cluster cluster;
    private final PrintWriter out;
    private final PrintWriter err;

    JobControl(Request request, Cluster cluster, PrintWriter out, PrintWriter err) {
        this.request = request;
        this.cluster = cluster;
        this.out = out;
        this.err = err;
    }

    /** Applies the step to all the jobs at once. Returns those for which it failed, and prints each distinct cause. */
    List<Job> failingOf(List<Job> jobs, Consumer<Job> step) {
        Map<Job, CompletableFuture<Void>> steps = new EnumMap<>(Job.class);
        jobs.forEach(job -> steps.put(
                job, CompletableFuture.runAsync(() -> step.accept(job), work -> new Thread(work, job.word()).start())));
        List<Job> failing = new ArrayList<>();
        Set<String> causes = new HashSet<>();
        steps.forEach((job, outcome) -> {
            try {
                outcome.join();
            } catch (CompletionException e) {
                failing.add(job);
                if (causes.add(Failures.line(e))) {
                    err.println("lowwater: " + Failures.line(e));
                }
            }
        });
        return failing;
    }

    Optional<JobRun> live(Job job) {
        return cluster.find(request.name(job)).filter(JobRun::isLive);
    }

    /** Submits the job unless it is live, and waits until it is healthy. */
    void submit(Job job) {
        String name = request.name(job);
        if (live(job).isPresent()) {
            out.println(name + " is submitted already" + (request.fresh() ? ", so --fresh does not apply to it" : ""));
        } else {
            StateFolder state = request.requireState();
            Optional<String> from = request.fresh() ? Optional.empty() : state.newest(name);
            out.println("Submitting " + name + from.map(path -> " from " + path).orElse(" without saved state"));
            Map<String, String> options = new TreeMap<>(state.checkpointOptions(name));
            options.put("classloader.resolve-order", "child-first");
            List<String> arguments = Stream.concat(Stream.of(job.word()), request.settingsArguments().stream())
                    .toList();
            cluster.submit(new Submission(name, arguments, options, from));
            markStopped(job, false);
        }
        awaitHealthy(job);
        out.println(name + " is RUNNING");
    }

    void stop(Job job) {
        String name = request.name(job);
        end(job, run -> {
            try {
                return "Stopped " + name + " at "
                        + cluster.stop(name, run, request.requireState().savepoints(name), request.timeout());
            } catch (LowwaterException e) {
                String failure = cluster.health(name, run)
                        .lastFailure()
                        .map(cause -> "it has failed: " + cause)
                        .orElseGet(() -> Failures.line(e));
                throw new LowwaterException(
                        "cannot stop " + name + ": " + failure + ". To end it without a savepoint, run "
                                + request.advice("cancel", List.of(job)),
                        e);
            }
        });
    }

    void cancel(Job job) {
        end(job, run -> {
            cluster.cancel(request.name(job), run);
            return "Cancelled " + request.name(job);
        });
    }

    /** Tells {@code keep} whether the job is meant to stay down. The job itself does not depend on it, so a failure only warns. */
    void markStopped(Job job, boolean stopped) {
        StateFolder state = request.state();
        try {
            if (state != null) {
                state.markStopped(request.name(job), stopped);
            }
        } catch (LowwaterException e) {
            err.println("Warning: a later `keep` will not know that " + request.name(job) + " was "
                    + (stopped ? "stopped" : "submitted again") + ": " + Failures.line(e));
        }
    }

    /** Ends the job's live runs in the given way, which returns what to tell the user. Two submissions at once make two runs. */
    private void end(Job job, Function<JobRun, String> way) {
        String name = request.name(job);
        Map<String, String> outcomes = new LinkedHashMap<>();
        Consumer<JobRun> endOnce = run -> outcomes.computeIfAbsent(run.id(), id -> way.apply(run));
        live(job).ifPresent(endOnce);
        markStopped(job, true);
        long deadline = deadline();
        for (Optional<JobRun> run = outcomes.isEmpty() ? Optional.empty() : live(job);
                run.isPresent();
                run = live(job)) {
            // A YARN application whose job has ended counts as starting until it is gone too.
            run.filter(other -> other.status() != JobStatus.INITIALIZING).ifPresent(endOnce);
            pauseBefore(
                    deadline,
                    () -> name + " has not ended in " + request.timeout().toSeconds()
                            + " s; see its page in Flink's web UI");
        }
        (outcomes.isEmpty() ? List.of(name + " is not running") : outcomes.values()).forEach(out::println);
    }

    private void awaitHealthy(Job job) {
        String name = request.name(job);
        String cancel = request.advice("cancel", List.of(job));
        long deadline = deadline();
        while (true) {
            Optional<JobRun> run = cluster.find(name);
            JobHealth health = run.map(one -> cluster.health(name, one)).orElse(JobHealth.STARTING);
            if (run.filter(JobRun::isLive).isEmpty()) {
                throw new LowwaterException(
                        name + " has ended"
                                + health.lastFailure()
                                        .map(cause -> ": " + cause)
                                        .orElse(
                                                "; `lowwater check` or Flink's log tells why, and if it refuses its state, add --fresh"));
            }
            if (health.isHealthy()) {
                return;
            }
            if (health.isLooping()) {
                throw new LowwaterException(
                        name + " keeps failing: " + health.lastFailure().orElseThrow()
                                + ". Flink goes on restarting it; to submit it anew, first end it with " + cancel);
            }
            pauseBefore(
                    deadline,
                    () -> name + " has made no checkpoint in "
                            + request.timeout().toSeconds() + " s"
                            + health.lastFailure()
                                    .map(cause -> ": " + cause)
                                    .orElse(
                                            "; the cluster may lack slots (three for each unit of parallelism), or see the job's page in Flink's web UI")
                            + ". To submit it anew, first end it with " + cancel);
        }
    }

    private long deadline() {
        return System.nanoTime() + request.timeout().toNanos();
    }

    private static void pauseBefore(long deadline, Supplier<String> failure) {
        if (System.nanoTime() - deadline > 0) {
            throw new LowwaterException(failure.get());
        }
        Pause.of(POLL);
    }
}
