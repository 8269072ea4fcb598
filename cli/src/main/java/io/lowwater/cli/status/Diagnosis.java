package io.lowwater.cli.status;

import io.lowwater.Job;
import io.lowwater.cli.status.JobState.Partition;
import io.lowwater.cli.term.Text;
import io.lowwater.config.SensorSettings;
import io.lowwater.config.Settings;
import io.lowwater.core.Times;
import io.lowwater.dwd.join.Join;
import io.lowwater.flink.BacklogReporter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * What a {@link Survey} means, in plain words.
 *
 * @param problems why results may lag or be incomplete; none if the pipeline is healthy
 * @param advice settings that the traffic suggests
 */
record Diagnosis(List<String> problems, List<String> advice) {
    /** Slow sensors put one source this far behind another, and a wrong zone further. */
    private static final long SOURCE_LAG_MILLIS = Duration.ofMinutes(25).toMillis();

    private static final long PATIENCE_MILLIS = 30_000;
    private static final double FULL_HEAP = 0.85;

    static Diagnosis of(Settings settings, Survey survey) {
        Diagnosis diagnosis = new Diagnosis(
                new ArrayList<>(survey.problems()), survey.advice().lines());
        diagnosis.advice.addAll(survey.dwd().advice());
        for (JobState job : survey.jobs().values()) {
            diagnosis.checkProgress(settings, survey, job);
        }
        diagnosis.checkWatermarks(settings, survey);
        diagnosis.problems.addAll(survey.dwd().problems());
        diagnosis.problems.addAll(survey.derived().problems());
        diagnosis.advice.addAll(survey.derived().notes());
        diagnosis.problems.addAll(survey.source().problems());
        diagnosis.advice.addAll(survey.source().notes());
        return diagnosis;
    }

    /** The milliseconds that a healthy pipeline may take over a record. */
    static long patience(Settings settings) {
        return PATIENCE_MILLIS + 4 * settings.checkpointInterval().toMillis();
    }

    private void checkProgress(Settings settings, Survey survey, JobState job) {
        String name = job.job() == Job.RECONCILE
                ? "The reconciler"
                : "The " + job.job().word() + " job";
        String heap = job.heapShare() < FULL_HEAP
                ? ""
                : " Its heap was " + Math.round(100 * job.heapShare())
                        + "% full after garbage collection; give the TaskManagers more memory.";
        long lag = job.sum(Partition::lag);
        long patience = patience(settings);
        long waiting = job.longestWait();
        // In a backlog, the sensors job checkpoints seldom, and each checkpoint waits for large batches.
        boolean mayAwaitCheckpoint = job.job() == Job.SENSORS
                && lag >= (settings.sensors().devices().keepsReadings() ? 1 : BacklogReporter.LEAST_RECORDS)
                && job.sinceCheckpoint()
                        < patience + 2 * settings.checkpointIntervalInBacklog().toMillis();
        job.partitions().stream()
                .filter(Partition::lost)
                .forEach(partition -> problems.add("Kafka has deleted records of " + describe(partition)
                        + " before they were stored; see `lowwater init --accept-loss`."));
        if (!job.running()) {
            // A pipeline may do without one of its two main jobs.
            boolean unused = job.job() != Job.RECONCILE
                    && job.sinceCheckpoint() < 0
                    && lag == 0
                    && (survey.of(Job.SENSORS).running()
                            || survey.of(Job.ORDERS).running());
            if (!unused) {
                problems.add(name + " is not running" + (lag > 0 ? " and " + backlog(settings, job) + " waiting." : ".")
                        + heap);
            }
        } else if (job.sinceCheckpoint() > patience && !mayAwaitCheckpoint) {
            problems.add(
                    name + " has completed no checkpoint for " + Text.elapsed(Duration.ofMillis(job.sinceCheckpoint()))
                            + (heap.isEmpty()
                                    ? "; look for a full disk under its checkpoint folder, and for back-pressure or failed checkpoints in Flink's web UI."
                                    : "." + heap));
        } else if (waiting > 2 * patience || job.sinceCheckpoint() > patience) {
            problems.add(name + " is behind: " + backlog(settings, job) + " waiting, the first for "
                    + Text.elapsed(Duration.ofMillis(waiting)) + "." + heap);
        }
    }

    private void checkWatermarks(Settings settings, Survey survey) {
        SensorSettings sensors = settings.sensors();
        JobState job = survey.of(Job.SENSORS);
        if (job.running() && sensors.time() != SensorSettings.Time.PROCESSING) {
            long watermark = job.watermarks().values().iterator().next();
            long slack =
                    sensors.window().slide() + settings.checkpointInterval().toMillis();
            long delay = sensors.watermarkDelay().toMillis();
            if (!sensors.isPunctuated()) {
                checkHeld(job.partitions(), watermark, delay, slack);
                checkHeldBySource(job.partitions(), watermark, delay);
            } else if (newest(job.partitions()) - delay - watermark > slack + PATIENCE_MILLIS) {
                problems.add("No marker sensor has moved the watermark" + at(watermark)
                        + "; see sensors.watermark.markers.");
            }
        }
        JobState orders = survey.of(Job.ORDERS);
        for (Join join : orders.running() ? Join.all(settings.dwd()) : List.<Join>of()) {
            List<String> topics = settings.dwd().topicsOf(join.settings());
            checkHeld(
                    orders.partitions().stream()
                            .filter(partition -> topics.contains(partition.topic()))
                            .toList(),
                    orders.watermarks().getOrDefault(join.name(), Times.NONE),
                    settings.orders().watermarkDelay().toMillis(),
                    2 * PATIENCE_MILLIS);
        }
    }

    /**
     * Reports the partition that holds the watermark back: the slowest of those that the watermark has not passed over as idle.
     * It is compared only with its own topic, since one topic's times may well run later than another's.
     */
    private void checkHeld(List<Partition> partitions, long watermark, long delay, long slack) {
        partitions.stream()
                .filter(partition ->
                        watermark == Times.NONE || partition.progress().newestTime() - delay > watermark)
                .min(Comparator.comparingLong(partition -> partition.progress().newestTime()))
                .ifPresent(slowest -> {
                    long own = slowest.progress().newestTime();
                    long newest = newest(partitions.stream()
                            .filter(partition -> partition.topic().equals(slowest.topic()))
                            .toList());
                    String problem = describe(slowest) + " is holding the watermark" + at(watermark)
                            + (own == Times.NONE ? ": it has had no record" : "") + ", while others have reached "
                            + (newest == Times.NONE ? "" : Times.iso(newest))
                            + ". A silent partition lets go after idle-timeout.";
                    if (newest - own > slack && !problems.contains(problem)) {
                        problems.add(problem);
                    }
                });
    }

    /** Reports a source of readings whose times lag far behind another's, and which is not silent. All sources' windows wait for it. */
    private void checkHeldBySource(List<Partition> partitions, long watermark, long delay) {
        partitions.stream()
                .collect(Collectors.groupingBy(Partition::topic, TreeMap::new, Collectors.toList()))
                .forEach((topic, own) -> {
                    long newest = newest(own);
                    if (newest != Times.NONE
                            && newest - delay > watermark
                            && newest(partitions) - newest > SOURCE_LAG_MILLIS) {
                        problems.add(
                                "The readings on " + topic + " are holding the watermark" + at(watermark)
                                        + ", while another source has reached " + Times.iso(newest(partitions))
                                        + ". Unless it is sending its history, check its senders' clocks and its time-zone. A silent source stops holding the watermark after idle-timeout.");
                    }
                });
    }

    private static long newest(List<Partition> partitions) {
        long newest = partitions.stream()
                .mapToLong(partition -> partition.progress().newestTime())
                .max()
                .orElse(Times.NONE);
        return Math.min(newest, System.currentTimeMillis());
    }

    private static String backlog(Settings settings, JobState job) {
        long lag = job.sum(Partition::lag);
        long readings = job.sum(settings.sensors().lateTopic(), Partition::lag);
        String noun = job.job() != Job.RECONCILE ? "message" : readings == lag ? "late reading" : "late record";
        return Text.count(lag, noun) + (lag == 1 ? " is" : " are");
    }

    private static String describe(Partition partition) {
        return "partition " + partition.number() + " of " + partition.topic();
    }

    private static String at(long watermark) {
        return watermark == Times.NONE ? "" : " at " + Times.iso(watermark);
    }
}
