package io.lowwater.cli.status;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.lowwater.Job;
import io.lowwater.LowwaterException;
import io.lowwater.cli.status.JobState.Partition;
import io.lowwater.cli.support.Failures;
import io.lowwater.cli.term.Table;
import io.lowwater.cli.term.Text;
import io.lowwater.config.Setting;
import io.lowwater.config.Settings;
import io.lowwater.core.Times;
import io.lowwater.postgres.Database;
import java.io.PrintWriter;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The pipeline's health, for people or as JSON. */
final class Status {
    private final Settings settings;
    private final @Nullable Survey survey;
    private final Diagnosis diagnosis;

    private Status(Settings settings, @Nullable Survey survey, Diagnosis diagnosis) {
        this.settings = settings;
        this.survey = survey;
        this.diagnosis = diagnosis;
    }

    /** A server that cannot be reached is a finding like any other. */
    public static Status take(Settings settings) {
        try {
            Survey survey = Survey.take(settings);
            return new Status(settings, survey, Diagnosis.of(settings, survey));
        } catch (LowwaterException e) {
            String line = Failures.line(e);
            String problem = e.getCause() instanceof SQLException cause && Database.isUnreachable(cause)
                    ? "The database is down: " + line
                    : line;
            return new Status(settings, null, new Diagnosis(List.of(problem), List.of()));
        }
    }

    public boolean isHealthy() {
        return diagnosis.problems().isEmpty();
    }

    public void print(PrintWriter out) {
        if (survey != null) {
            Table jobs = new Table("job", "state", "lag", "watermark", "last checkpoint", "newest input");
            for (JobState job : survey.jobs().values()) {
                jobs.row(
                        job.job().word(),
                        job.running() ? "running" : "not running",
                        Text.count(job.sum(Partition::lag)),
                        watermark(job),
                        job.sinceCheckpoint() < 0
                                ? "none"
                                : Text.elapsed(Duration.ofMillis(job.sinceCheckpoint())) + " ago",
                        job.inputAge().map(age -> Text.elapsed(age) + " ago").orElse("none"));
            }
            Table records = new Table("records", "on time", "late", "reconciled", "skipped", "refused");
            for (Job job : Stream.of(Job.SENSORS, Job.ORDERS)
                    .filter(survey.jobs()::containsKey)
                    .toList()) {
                List<Object> cells = new ArrayList<>(List.of(job.word()));
                counts(survey, job).values().forEach(count -> cells.add(Text.count(count)));
                records.row(cells.toArray());
            }
            for (Table table : List.of(jobs, records)) {
                table.print(out);
                out.println();
            }
            if (!survey.deadLetters().isEmpty()) {
                out.println(survey.deadLetters().entrySet().stream()
                        .map(letters -> Text.count(letters.getValue()) + " " + Text.safe(letters.getKey()))
                        .collect(Collectors.joining(", ", "Dead letters: ", ".")));
            }
        }
        diagnosis.advice().forEach(line -> out.println(Text.safe(line)));
        diagnosis.problems().forEach(problem -> out.println("Unhealthy: " + Text.safe(problem)));
        if (survey != null && isHealthy()) {
            out.println("Healthy: the jobs are running, and keep up with their input. " + describeInput(survey));
        }
    }

    /** Jobs that keep up with a sender that has stopped have old results, so the verdict never comes without this. */
    private static String describeInput(Survey survey) {
        List<String> ages = Stream.of(Job.SENSORS, Job.ORDERS)
                .flatMap(job ->
                        survey.of(job).inputAge().map(age -> Text.elapsed(age) + " old for " + job.word()).stream())
                .toList();
        return ages.isEmpty() ? "No input has come yet." : "The newest input is " + String.join(", and ", ages) + ".";
    }

    public String json() {
        ObjectNode json = JsonNodeFactory.instance.objectNode().put("healthy", isHealthy());
        diagnosis.problems().forEach(json.putArray("problems")::add);
        diagnosis.advice().forEach(json.putArray("advice")::add);
        if (survey != null) {
            ArrayNode jobs = json.putArray("jobs");
            for (JobState job : survey.jobs().values()) {
                ObjectNode one = jobs.addObject()
                        .put("job", job.job().word())
                        .put("running", job.running())
                        .put("lag", job.sum(Partition::lag))
                        .put("watermark", watermark(job))
                        .put("checkpoint_age_ms", job.sinceCheckpoint() < 0 ? null : job.sinceCheckpoint())
                        .put(
                                "newest_input_age_ms",
                                job.inputAge().map(Duration::toMillis).orElse(null));
                if (job.job() != Job.RECONCILE) {
                    counts(survey, job.job()).forEach(one::put);
                }
            }
            survey.deadLetters().forEach(json.putObject("dead_letters")::put);
            ArrayNode skipped = json.putArray("skipped");
            survey.dwd()
                    .tables()
                    .skipped()
                    .forEach((cause, tables) -> tables.forEach(table -> skipped.addObject()
                            .put("cause", Setting.word(cause))
                            .put("table", table.getKey().toString())
                            .put("records", table.getValue())));
            json.put(
                    "source_equal_at",
                    survey.source().equalAt() == Times.NONE
                            ? null
                            : Times.iso(survey.source().equalAt()));
            json.put("rows_with_a_field_left_out", survey.dwd().leavingOut());
            json.put(
                    "lateness_p99_ms",
                    survey.advice().lateness() < 0 ? null : survey.advice().lateness());
        }
        return json.toString();
    }

    /** Each accepted record is either on time or late. A late one is reconciled unless a message for it still waits on the late topic. */
    private Map<String, Long> counts(Survey all, Job job) {
        String lateTopic = job == Job.SENSORS
                ? settings.sensors().lateTopic()
                : settings.orders().lateTopic();
        long late = all.of(job).late();
        long reconciled = Math.max(0, late - all.of(Job.RECONCILE).sum(lateTopic, Partition::lag));
        Map<String, Long> counts = new LinkedHashMap<>();
        counts.put("on_time", Math.max(0, all.of(job).sum(one -> one.progress().accepted()) - late));
        counts.put("late", late);
        counts.put("reconciled", reconciled);
        counts.put("skipped", all.of(job).sum(one -> one.progress().skipped()));
        counts.put("refused", all.of(job).sum(one -> one.progress().refused()));
        return counts;
    }

    private static @Nullable String watermark(JobState job) {
        return job.watermarks().values().stream()
                .filter(watermark -> watermark != Times.NONE)
                .min(Long::compare)
                .map(Times::iso)
                .orElse(null);
    }
}
