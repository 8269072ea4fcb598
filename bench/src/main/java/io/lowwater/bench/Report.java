package io.lowwater.bench;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.lowwater.cli.term.Table;
import io.lowwater.cli.term.Text;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToDoubleFunction;

/** The medians and spreads of all runs. */
final class Report {
    private record Entry(Workload workload, String contender) {}

    private final Map<Entry, List<Measure>> runs = new LinkedHashMap<>();

    void add(Workload workload, String contender, Measure measure) {
        runs.computeIfAbsent(new Entry(workload, contender), entry -> new ArrayList<>())
                .add(measure);
    }

    /** The median rate, or 0 if it has not run. */
    double rate(Workload workload, Contender contender) {
        List<Measure> all = runs.get(new Entry(workload, contender.toString()));
        return all == null ? 0 : median(all, Measure::rate);
    }

    ArrayNode json() {
        ArrayNode rows = JsonNodeFactory.instance.arrayNode();
        runs.forEach((entry, all) -> {
            long wrong = all.stream().mapToLong(Measure::wrongRows).max().orElseThrow();
            ObjectNode row = rows.addObject()
                    .put("workload", entry.workload().toString())
                    .put("contender", entry.contender())
                    .put("runs", all.size())
                    .put("records_per_second", Math.round(median(all, Measure::rate)))
                    .put(
                            "slowest",
                            Math.round(all.stream()
                                    .mapToDouble(Measure::rate)
                                    .min()
                                    .orElseThrow()))
                    .put(
                            "fastest",
                            Math.round(all.stream()
                                    .mapToDouble(Measure::rate)
                                    .max()
                                    .orElseThrow()))
                    .put("wall_seconds", Math.round(median(all, Measure::wallSeconds)))
                    .put(
                            "cpu_seconds_per_million",
                            Math.round(100 * median(all, Measure::cpuSecondsPerMillion)) / 100.0)
                    .put("peak_megabytes", Math.round(median(all, Measure::peakMegabytes)))
                    .put("wrong_rows", wrong < 0 ? null : wrong);
            all.get(0)
                    .more()
                    .keySet()
                    .forEach(name -> row.put(name, median(all, one -> one.more().getOrDefault(name, Double.NaN))));
        });
        return rows;
    }

    void print(PrintWriter out) {
        Table table = new Table(
                "workload", "contender", "records/s", "spread", "wall s", "CPU s/M", "heap MB", "wrong rows", "p99 ms");
        json().forEach(row -> table.row(
                row.path("workload").asText(),
                row.path("contender").asText(),
                Text.count(row.path("records_per_second").asLong()),
                Text.count(row.path("slowest").asLong()) + " to "
                        + Text.count(row.path("fastest").asLong()),
                row.path("wall_seconds"),
                row.path("cpu_seconds_per_million"),
                row.path("peak_megabytes"),
                row.path("wrong_rows").isNull()
                        ? "unchecked"
                        : Text.count(row.path("wrong_rows").asLong()),
                row.path("window_p99_ms").asText()
                        + (row.has("late_p99_ms") ? ", late " + row.path("late_p99_ms") : "")));
        table.print(out);
        runs.forEach((entry, all) -> {
            // The table says little of these.
            if (entry.workload().isSoak()
                    || List.of(Workload.ALERTS, Workload.HISTORY, Workload.READERS, Workload.SOURCE)
                            .contains(entry.workload())) {
                all.get(0)
                        .more()
                        .forEach((name, value) -> out.println(String.format(
                                Locale.ROOT, "%s, %s, %s: %,.2f", entry.workload(), entry.contender(), name, value)));
            }
        });
        out.flush();
    }

    private static double median(List<Measure> all, ToDoubleFunction<Measure> field) {
        double[] sorted = all.stream().mapToDouble(field).sorted().toArray();
        return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }
}
