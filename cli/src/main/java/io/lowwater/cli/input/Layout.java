package io.lowwater.cli.input;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Where a delimited file's rows start, and what its columns are called.
 *
 * @param titles the lines before the header, or before the rows if there is none
 * @param names the header's cells; for a file without one, the columns' numbers
 * @param sample some of the first rows
 */
record Layout(Dialect dialect, int titles, boolean hasHeader, List<String> names, List<List<String>> sample) {
    private static final int MOST_TITLES = 100;
    private static final int SAMPLED_LINES = 5000;

    /** The layout, or null if these lines hold neither a header nor a row. */
    static @Nullable Layout of(Dialect dialect, List<String> lines, Predicate<List<String>> isHeader) {
        List<List<String>> rows = new ArrayList<>();
        // The sample is spread evenly, so that it likely holds a value that settles the date order or the decimal mark.
        int step = 1 + lines.size() / SAMPLED_LINES;
        for (int i = 0; i < lines.size(); i += i < 2 * MOST_TITLES ? 1 : step) {
            rows.add(dialect.cells(lines.get(i)));
        }
        int reach = Math.min(rows.size(), MOST_TITLES);
        int width = usualWidth(rows);
        int first = IntStream.range(0, reach)
                .filter(i -> isData(rows.get(i)) && rows.get(i).size() >= Math.min(width, 3))
                .findFirst()
                .orElse(reach);
        // The line nearest the rows wins over a title that happens to hold field names.
        for (int i = Math.min(first, reach - 1); i >= 0; i--) {
            if (isHeader.test(rows.get(i)) && (i < first || !isData(rows.get(i)))) {
                return headed(dialect, rows, i);
            }
        }
        for (int i = first + 1; i < reach; i++) {
            if (isHeader.test(rows.get(i)) && !isData(rows.get(i))) {
                return headed(dialect, rows, i);
            }
        }
        if (first == reach) {
            return null;
        }
        int before = first - 1;
        while (before >= 0 && rows.get(before).isEmpty()) {
            before--;
        }
        if (before >= 0
                && rows.get(before).size() >= width
                && rows.get(before).stream().noneMatch(Notation::looksLikeValue)) {
            return headed(dialect, rows, before);
        }
        List<String> numbers =
                IntStream.rangeClosed(1, width).mapToObj(Integer::toString).toList();
        // A line with a value in it may be a damaged first row, which must be refused and not passed over.
        int titles = first;
        while (titles > 0
                && rows.get(titles - 1).size() > 1
                && rows.get(titles - 1).stream().anyMatch(Notation::looksLikeValue)) {
            titles--;
        }
        return new Layout(dialect, titles, false, numbers, dataFrom(rows, first));
    }

    /** The values in one column of the sample. */
    List<String> column(int index) {
        return sample.stream()
                .filter(row -> index < row.size() && !row.get(index).isEmpty())
                .map(row -> row.get(index))
                .toList();
    }

    /** Whether most rows, and not just a damaged few, have more cells than the header. */
    boolean rowsOutrunHeader() {
        return 2 * sample.stream().filter(row -> row.size() > names.size()).count() > sample.size();
    }

    private static Layout headed(Dialect dialect, List<List<String>> rows, int header) {
        return new Layout(dialect, header, true, rows.get(header), dataFrom(rows, header + 1));
    }

    private static List<List<String>> dataFrom(List<List<String>> rows, int from) {
        return rows.subList(from, rows.size()).stream().filter(Layout::isData).toList();
    }

    private static boolean isData(List<String> row) {
        return row.size() > 1 && row.stream().anyMatch(Notation::looksLikeValue);
    }

    /** The most common number of cells in a row, or the greater of two that are equally common. */
    private static int usualWidth(List<List<String>> rows) {
        int[] counts = new int[1 + rows.stream().mapToInt(List::size).max().orElse(0)];
        rows.stream().filter(Layout::isData).forEach(row -> counts[row.size()]++);
        int usual = 0;
        for (int width = 1; width < counts.length; width++) {
            usual = counts[width] > 0 && counts[width] >= counts[usual] ? width : usual;
        }
        return usual;
    }
}
