package io.lowwater.cli.trace;

import io.lowwater.cli.export.CsvExport;
import io.lowwater.cli.input.Parsed;
import io.lowwater.cli.term.Text;
import io.lowwater.config.Durations;
import io.lowwater.config.SensorSettings;
import io.lowwater.config.WindowShape;
import io.lowwater.core.Times;
import io.lowwater.flink.EventClock;
import io.lowwater.sensors.Figures;
import io.lowwater.sensors.LateReading;
import io.lowwater.sensors.Reading;
import io.lowwater.sensors.SensorWindows;
import io.lowwater.sensors.WindowShare;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.Consumer;

/** Drives the sensors job's windows and watermark one reading at a time, and explains them. */
final class SensorTrace implements Consumer<Parsed> {
    private final SensorSettings settings;
    private final WindowShape shape;
    private final long lateness;
    private final Events events;
    private final EventClock clock;
    private final SensorWindows windows;
    private final List<WindowShare> results = new ArrayList<>();
    private final NavigableSet<Long> unexpired = new TreeSet<>();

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

    private void add(Reading reading) {
        events.heading(reading.sensorId() + " at " + events.time(reading.ts()) + ", "
                + CsvExport.number(reading.temperature()));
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
                Comparator.comparingLong((WindowShare window) -> window.key().start())
                        .thenComparing(WindowShare::key));
        for (WindowShare window : results) {
            long start = window.key().start();
            Figures figures = window.figures();
            unexpired.add(shape.last(start));
            events.event(
                    "result",
                    window.key().sensorId() + " " + range(start) + " " + verb + ": minimum "
                            + CsvExport.number(figures.min) + " at " + events.time(figures.minAt) + ", "
                            + Text.count(figures.readings, "reading"),
                    json -> json.text("sensor_id", window.key().sensorId())
                            .text("window_start", Times.iso(start))
                            .text("window_end", Times.iso(start + shape.size()))
                            .number("min_temperature", figures.min)
                            .text("min_at", Times.iso(figures.minAt))
                            .number("max_temperature", figures.max)
                            .number("avg_temperature", figures.sum / (double) figures.readings)
                            .number("readings", figures.readings)
                            .number("reconciled_readings", figures.reconciled)
                            .text("status", "closed")
                            .text("updated_at", Times.iso(System.currentTimeMillis())));
        }
        results.clear();
    }

    private void late(LateReading late) {
        Reading reading = late.reading();
        long window = shape.first(reading.ts());
        String why = range(shape.start(window)) + " expired when the watermark reached "
                + events.time(shape.end(window) - 1 + lateness) + ". The reading goes to " + settings.lateTopic()
                + " for the reconciler; an allowed lateness of " + Durations.format(late.lateness())
                + " would have kept it";
        events.event("late", why, json -> json.text("sensor_id", reading.sensorId())
                .text("ts", Times.iso(reading.ts()))
                .number("temperature", reading.temperature())
                .text("reason", why));
    }

    private String range(long start) {
        return "[" + events.time(start) + ", " + events.time(start + shape.size()) + ")";
    }
}
