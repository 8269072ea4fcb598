package io.lowwater.cli.trace;

import io.lowwater.cli.export.CsvExport;
import io.lowwater.cli.input.Parsed;
import io.lowwater.cli.term.Text;
import io.lowwater.config.Durations;
import io.lowwater.config.Measure;
import io.lowwater.config.SensorSettings;
import io.lowwater.config.WindowShape;
import io.lowwater.core.Times;
import io.lowwater.flink.EventClock;
import io.lowwater.sensors.decode.LateReading;
import io.lowwater.sensors.reading.Reading;
import io.lowwater.sensors.window.MeasureFigures;
import io.lowwater.sensors.window.SensorWindows;
import io.lowwater.sensors.window.WindowShare;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Drives the sensors job's windows and watermark one reading at a time, and explains them. */
final class SensorTrace implements Consumer<Parsed> {
    private static final int MOST_SEEN = 500_000;

    private final SensorSettings settings;
    private final WindowShape shape;
    private final long lateness;
    private final Events events;
    private final EventClock clock;
    private final SensorWindows windows;
    private final List<WindowShare> results = new ArrayList<>();
    private final NavigableSet<Long> unexpired = new TreeSet<>();

    /** The latest values, each with its sensor and time, by which repeats are told. */
    private final Set<List<Object>> seen = new LinkedHashSet<>();

    private final Set<String> measuresWithValues = new HashSet<>();

    public SensorTrace(SensorSettings settings, Events events) {
        this.settings = settings;
        this.events = events;
        shape = settings.window();
        lateness = settings.allowedLateness().toMillis();
        clock = new EventClock(
                settings.time() == SensorSettings.Time.PROCESSING ? Duration.ZERO : settings.watermarkDelay());
        windows = new SensorWindows(settings, results::add, this::late).withoutEarlyExpiry();
    }

    @Override
    public void accept(Parsed row) {
        events.begin(row);
        row.readings().forEach(this::add);
    }

    /** The declared measures of which no reading has had a value, as happens when a field is mistyped. */
    List<Measure> measuresWithoutValues() {
        return settings.devices().measures().stream()
                .filter(measure -> !measuresWithValues.contains(measure.name()))
                .toList();
    }

    private void add(Reading sent) {
        Stream.of(sent.values()).forEach(value -> measuresWithValues.add(value.measure()));
        events.heading(sent.sensorId() + " at " + events.time(sent.ts()) + ", "
                + Stream.of(sent.values())
                        .map(value -> named(value.measure()) + CsvExport.number(value.number()))
                        .collect(Collectors.joining(", ")));
        Reading reading = settings.devices().dropsDuplicates() ? sent.only(value -> isFirst(sent, value)) : sent;
        if (reading == null) {
            return;
        }
        windows.add(reading);
        windows.writeCorrections();
        report("is written again, as it is within the allowed lateness");
        long last = shape.last(reading.ts());
        if (last > shape.closedBy(windows.watermark())) {
            long next = Math.max(shape.first(reading.ts()), shape.closedBy(windows.watermark()) + 1);
            events.remark(
                    "waits in " + range(shape.start(next)) + (last > next ? " and " + (last - next) + " more" : "")
                            + ", which fires when the watermark reaches " + events.time(shape.end(next) - 1));
        }
        boolean moves = !settings.isPunctuated() || settings.markers().contains(reading.sensorId());
        if (moves) {
            clock.observe(reading.ts());
        }
        long watermark = clock.watermark();
        if (watermark <= windows.watermark()) {
            events.remark((watermark == Times.NONE
                            ? "there is no watermark yet"
                            : "the watermark stays at " + events.time(watermark))
                    + (moves ? "" : ": this sensor is not in sensors.watermark.markers"));
            return;
        }
        events.event(
                "watermark",
                "moves to " + events.time(watermark),
                json -> json.text("watermark", Times.iso(watermark)));
        windows.advance(watermark);
        report("fires");
        while (!unexpired.isEmpty() && unexpired.first() <= shape.closedBy(watermark - lateness)) {
            long start = shape.start(unexpired.first());
            unexpired.remove(unexpired.first());
            events.event(
                    "expired",
                    range(start) + " is dropped from state; any more readings for it are late",
                    json -> json.text("window_start", Times.iso(start))
                            .text("window_end", Times.iso(start + shape.size())));
        }
    }

    private void report(String verb) {
        results.sort(
                Comparator.comparingLong((WindowShare window) -> window.id().start())
                        .thenComparing(WindowShare::id));
        for (WindowShare window : results) {
            unexpired.add(shape.last(window.id().start()));
            Stream.of(window.figures().measures).forEach(figures -> report(window.id(), figures, verb));
        }
        results.clear();
    }

    /** The event has the columns of {@code measure_windows} if measures are declared, and else those of {@code sensor_windows}. */
    private void report(WindowShare.WindowId window, MeasureFigures figures, String verb) {
        boolean declared = settings.devices().declaresMeasures();
        String suffix = declared ? "_value" : "_temperature";
        events.event(
                "result",
                window.sensorId() + " " + range(window.start()) + " " + verb + ": minimum " + named(figures.measure)
                        + CsvExport.number(figures.min) + " at " + events.time(figures.minAt) + ", "
                        + Text.count(figures.readings, "reading"),
                json -> (declared ? json.text("measure", figures.measure) : json)
                        .text("sensor_id", window.sensorId())
                        .text("window_start", Times.iso(window.start()))
                        .text("window_end", Times.iso(window.start() + shape.size()))
                        .number("min" + suffix, figures.min)
                        .text("min_at", Times.iso(figures.minAt))
                        .number("max" + suffix, figures.max)
                        .number("avg" + suffix, figures.sum / (double) figures.readings)
                        .number("readings", figures.readings)
                        .number("reconciled_readings", figures.reconciled)
                        .text("status", "closed")
                        .text("updated_at", Times.iso(System.currentTimeMillis())));
    }

    /** Whether the value has not been seen lately. If it has, it is reported as a repeat. */
    private boolean isFirst(Reading reading, Reading.Value value) {
        if (seen.size() == MOST_SEEN) {
            seen.remove(seen.iterator().next());
        }
        boolean first = seen.add(List.of(reading.sensorId(), reading.ts(), value));
        if (!first) {
            events.event(
                    "repeat",
                    named(value.measure()) + CsvExport.number(value.number()) + " has been counted already",
                    json -> json.text("sensor_id", reading.sensorId())
                            .text("measure", value.measure())
                            .text("ts", Times.iso(reading.ts()))
                            .number("value", value.number()));
        }
        return first;
    }

    /** The measure's name and a space, unless the pipeline has only its undeclared one. */
    private String named(String measure) {
        return settings.devices().declaresMeasures() ? measure + " " : "";
    }

    private void late(LateReading late) {
        Reading reading = late.reading();
        long window = shape.first(reading.ts());
        String why = range(shape.start(window)) + " expired when the watermark reached "
                + events.time(shape.end(window) - 1 + lateness) + ". The reading goes to " + settings.lateTopic()
                + " for the reconciler; an allowed lateness of " + Durations.format(late.lateness())
                + " would have kept it";
        events.event("late", why, json -> {
            json.text("sensor_id", reading.sensorId()).text("ts", Times.iso(reading.ts()));
            Stream.of(reading.values()).forEach(value -> json.number(value.measure(), value.number()));
            return json.text("reason", why);
        });
    }

    private String range(long start) {
        return "[" + events.time(start) + ", " + events.time(start + shape.size()) + ")";
    }
}
