package io.lowwater.cli.term;

import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;

/** A series of values as lines of text, one mark to a column. */
public final class Chart {
    private static final int HEIGHT = 8;
    private static final int WIDTH = 66;
    private static final int WIDEST_STEP = 3;

    /** A value, and the character that stands for it. */
    public record Point(double value, char mark) {}

    private Chart() {}

    public static List<String> lines(List<Point> points) {
        DoubleSummaryStatistics values =
                points.stream().mapToDouble(Point::value).summaryStatistics();
        double span = values.getMax() - values.getMin();
        int top = span > 0 ? HEIGHT - 1 : 0;
        int step = Math.max(1, Math.min(WIDEST_STEP, WIDTH / points.size()));
        List<String> lines = new ArrayList<>();
        for (int level = top; level >= 0; level--) {
            double height = values.getMin() + (top == 0 ? 0 : span * level / top);
            StringBuilder line = new StringBuilder(String.format(Locale.ROOT, "%9.2f |", height));
            for (Point point : points) {
                boolean here = top == 0 || Math.round((point.value() - values.getMin()) / span * top) == level;
                line.append(" ".repeat(step - 1)).append(here ? point.mark() : ' ');
            }
            lines.add(line.toString().stripTrailing());
        }
        lines.add(" ".repeat(10) + "+" + "-".repeat(step * points.size() + 1));
        return lines;
    }
}
