package io.lowwater.cli.input;

import io.lowwater.cli.term.Text;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** What one column holds, in bounded memory. */
final class ColumnProfile {
    /** A column with more distinct values holds no category, such as a sensor or a measure. */
    private static final int FEW = 50;
    /** This many cells tell what a column is like. Its distinct values are collected from all. */
    private static final int SAMPLED = 1000;
    /** This many whole numbers that only ever rise, or fall, are a counter even if some are left out. */
    private static final int LONG_RUN = 20;

    private final Set<String> distinct = new LinkedHashSet<>();
    private final List<String> sample = new ArrayList<>();
    long differencesFromTwins;

    /** A row's twin is an earlier row with the same sensor and time. */
    void add(String cell, boolean differsFromTwin) {
        differencesFromTwins += differsFromTwin ? 1 : 0;
        if (!cell.isEmpty() && distinct.size() <= FEW) {
            distinct.add(Text.shorten(cell, 100));
        }
        if (!cell.isEmpty() && sample.size() < SAMPLED) {
            sample.add(Text.shorten(cell, 100));
        }
    }

    boolean mostly(Predicate<String> test) {
        return 2 * sample.stream().filter(test).count() > sample.size();
    }

    boolean always(Predicate<String> test) {
        return !sample.isEmpty() && sample.stream().allMatch(test);
    }

    boolean isConstant() {
        return distinct.size() <= 1;
    }

    /** Its values, if it has a few, and they are words or small whole numbers. Otherwise there are none. */
    List<String> categories() {
        return isConstant()
                        || distinct.size() > FEW
                        || (mostly(Layout::looksLikeValue) && !always(cell -> cell.matches("\\d\\d?")))
                ? List.of()
                : List.copyOf(distinct);
    }

    /** Whether it counts the rows, up or down. */
    boolean isCounter() {
        if (sample.size() < 3 || !always(cell -> cell.matches("\\d{1,18}"))) {
            return false;
        }
        LongSummaryStatistics steps = IntStream.range(1, sample.size())
                .mapToLong(i -> Long.parseLong(sample.get(i)) - Long.parseLong(sample.get(i - 1)))
                .summaryStatistics();
        boolean oneWay = steps.getMin() > 0 || steps.getMax() < 0;
        return oneWay && (Math.abs(steps.getSum()) == steps.getCount() || sample.size() >= LONG_RUN);
    }
}
