package io.lowwater.bench;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/** Draws the rows of a {@link Report} as SVG: a bar for each contender, scaled to the fastest on its workload. */
final class Chart {
    private final StringBuilder bars = new StringBuilder();
    private int y;

    private Chart() {}

    static String svg(ArrayNode rows) {
        Chart chart = new Chart();
        for (Workload workload : Workload.values()) {
            Map<Contender, Long> rates = new LinkedHashMap<>();
            for (Contender contender : workload.contenders()) {
                for (JsonNode row : rows) {
                    if (row.path("workload").asText().equals(workload.toString())
                            && row.path("contender").asText().equals(contender.toString())) {
                        rates.put(contender, row.path("records_per_second").asLong());
                    }
                }
            }
            if (rates.size() > 1 && workload != Workload.LATENCY) {
                chart.add(workload, rates);
            }
        }
        return "<svg xmlns='http://www.w3.org/2000/svg' width='700' height='" + (chart.y + 16)
                + "' font-family='sans-serif' font-size='13'>\n<rect width='100%' height='100%' fill='white'/>\n"
                + chart.bars + "</svg>\n";
    }

    private void add(Workload workload, Map<Contender, Long> rates) {
        double top = Collections.max(rates.values());
        y += 30;
        bars.append(String.format(Locale.ROOT, "<text x='10' y='%d' font-weight='bold'>%s</text>%n", y, workload));
        rates.forEach((contender, rate) -> {
            long width = Math.round(400 * (double) rate / top);
            y += 20;
            bars.append(String.format(
                    Locale.ROOT,
                    "<text x='20' y='%d'>%s</text><rect x='140' y='%d' width='%d' height='14' fill='%s'/>"
                            + "<text x='%d' y='%d'>%,d records/s</text>%n",
                    y,
                    contender,
                    y - 12,
                    width,
                    contender == Contender.LOWWATER ? "#1565c0" : "#b0bec5",
                    146 + width,
                    y,
                    rate));
        });
    }
}
