package io.lowwater.cli.show;

import io.lowwater.core.Times;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Draws a picture as lines of text. Time runs evenly from left to right, so a gap in the data is a gap in the chart. */
final class TextChart {
    static final String LEGEND = "* marks where late readings made a correction, and ! an alert";

    private static final int HEIGHT = 10;
    private static final int WIDTH = 66;
    private static final int WIDEST_BAND = 3;
    private static final String MARGIN = " ".repeat(10);

    private final Picture picture;
    private final int width;

    private TextChart(Picture picture) {
        this.picture = picture;
        Picture.Band first = picture.bands().get(0);
        long slots =
                Math.max(picture.bands().size(), (picture.end() - picture.start()) / (first.end() - first.start()));
        width = slots > WIDTH ? WIDTH : (int) (slots * Math.min(WIDEST_BAND, WIDTH / slots));
    }

    static List<String> lines(Picture picture) {
        return new TextChart(picture).draw();
    }

    private List<String> draw() {
        double lowest = picture.lowest();
        double span = picture.highest() - lowest;
        int top = span > 0 ? HEIGHT - 1 : 0;
        char[][] cells = new char[top + 1][];
        Arrays.setAll(cells, level -> " ".repeat(width).toCharArray());
        char[] corrections = " ".repeat(width).toCharArray();
        for (Picture.Band band : picture.bands()) {
            long from = top == 0 ? 0 : Math.round((band.min() - lowest) / span * top);
            long to = top == 0 ? 0 : Math.round((band.max() - lowest) / span * top);
            LongStream.rangeClosed(from, to).forEach(level -> fill(cells[(int) level], band.start(), band.end(), '#'));
            if (band.late() > 0) {
                fill(corrections, band.start(), band.end(), '*');
            }
        }
        char[] alerts = " ".repeat(width).toCharArray();
        picture.alerts().stream()
                .filter(alert -> alert.overlaps(picture.start(), picture.end()))
                .forEach(alert ->
                        fill(alerts, alert.start(), Objects.requireNonNullElse(alert.end(), picture.end()), '!'));

        List<String> lines = new ArrayList<>();
        for (int level = top; level >= 0; level--) {
            lines.add(String.format(Locale.ROOT, "%9.2f |", lowest + (top == 0 ? 0 : span * level / top))
                    + new String(cells[level]).stripTrailing());
        }
        lines.add(MARGIN + "+" + "-".repeat(width));
        Stream.of(corrections, alerts)
                .map(String::new)
                .filter(marks -> !marks.isBlank())
                .forEach(marks -> lines.add(MARGIN + " " + marks.stripTrailing()));
        lines.add(MARGIN + " " + Times.iso(picture.start()) + " to " + Times.iso(picture.end()));
        return lines;
    }

    /** Marks the columns of a stretch of time, and at least one. */
    private void fill(char[] row, long from, long to, char mark) {
        int first = Math.min(width - 1, column(from));
        Arrays.fill(row, first, Math.max(first + 1, column(to)), mark);
    }

    private int column(long time) {
        long within = Math.max(picture.start(), Math.min(picture.end(), time)) - picture.start();
        return (int) (within * width / (picture.end() - picture.start()));
    }
}
