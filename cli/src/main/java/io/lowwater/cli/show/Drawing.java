package io.lowwater.cli.show;

import io.lowwater.LowwaterException;
import io.lowwater.cli.export.CsvExport;
import io.lowwater.cli.support.Range;
import io.lowwater.cli.term.Table;
import io.lowwater.cli.term.Text;
import io.lowwater.config.Settings;
import io.lowwater.core.Times;
import io.lowwater.postgres.Database;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Draws a sensor's history for another command. */
public final class Drawing {
    private Drawing() {}

    /** Prints the chart and the alerts of one measure over all its time, and writes the picture to the file, if one is given. */
    public static void show(Settings settings, String sensorId, String measure, @Nullable Path svg, PrintWriter out) {
        Database.with(settings.postgres(), connection -> new History(connection, sensorId, measure)
                        .whole(Range.ALL, List.of(), settings.timeZone()))
                .ifPresent(picture -> {
                    printChart(picture, out);
                    printAlerts(picture, out);
                    save(picture, svg);
                });
    }

    static void printChart(Picture picture, PrintWriter out) {
        out.println(Text.safe(picture.title() + "; " + TextChart.LEGEND));
        out.println();
        TextChart.lines(picture).forEach(out::println);
        out.println();
    }

    static void printAlerts(Picture picture, PrintWriter out) {
        Table table = new Table("alert", "started_at", "ended_at", "ongoing", "extreme_value");
        for (Picture.Mark alert : picture.alerts()) {
            table.row(
                    alert.rule(),
                    Times.iso(alert.start()),
                    alert.end() == null ? null : Times.iso(alert.end()),
                    alert.ongoing(),
                    alert.extreme() == null ? null : CsvExport.number(alert.extreme()));
        }
        if (!picture.alerts().isEmpty()) {
            table.print(out);
            out.println();
        }
    }

    static void save(Picture picture, @Nullable Path svg) {
        try {
            if (svg != null) {
                Files.writeString(svg, SvgChart.of(picture));
            }
        } catch (IOException e) {
            throw new LowwaterException(
                    "cannot write " + svg + "; check that its folder exists and may be written to", e);
        }
    }
}
