package io.lowwater.cli.input;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Where a delimited file's rows start, and what its columns are called.
 *
 * @param titles the lines before the header, or before the rows if there is none
 * @param header the header's rows: none, or the names and any rows of units below them
 * @param names the header's names, each with its unit; for a file without a header, the columns' numbers
 * @param sample some of the first rows
 */
record Layout(Dialect dialect, int titles, List<List<String>> header, List<String> names, List<List<String>> sample) {
    private static final int MOST_TITLES = 100;
    private static final int SAMPLED_LINES = 5000;
    private static final Pattern VALUE =
            Pattern.compile("[-+\u2212]?[.,]?\\d[\\d.,]*([eE][-+]?\\d+)?|\\d{1,4}[-/.]\\d.*");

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
        int first = firstData(rows, 0, reach, Math.min(width, 3)).orElse(reach);
        for (int i = 1; i < reach; i++) {
            if (!isData(rows.get(i))
                    && rows.get(i).stream().anyMatch(NumberNotation::isDegrees)
                    && !isData(rows.get(i - 1))
                    && isHeader.test(withUnits(rows.get(i - 1), rows.get(i)))) {
                int end = firstData(rows, i, rows.size(), 0).orElse(rows.size());
                return new Layout(
                        dialect,
                        i - 1,
                        rows.subList(i - 1, Math.min(end, i + 2)),
                        withUnits(rows.get(i - 1), rows.get(i)),
                        dataFrom(rows, end));
            }
        }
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
        // A title may hold a date, but is narrower than the rows.
        int before = firstData(rows, first, reach, width).orElse(first) - 1;
        while (before >= 0 && rows.get(before).isEmpty()) {
            before--;
        }
        if (before >= 0
                && rows.get(before).size() >= width
                && rows.get(before).stream().noneMatch(Layout::looksLikeValue)) {
            return headed(dialect, rows, before);
        }
        List<String> numbers =
                IntStream.rangeClosed(1, width).mapToObj(Integer::toString).toList();
        // A line with a value in it may be a damaged first row, which must be refused and not passed over.
        int titles = first;
        while (titles > 0
                && rows.get(titles - 1).size() > 1
                && rows.get(titles - 1).stream().anyMatch(Layout::looksLikeValue)) {
            titles--;
        }
        return new Layout(dialect, titles, List.of(), numbers, dataFrom(rows, first));
    }

    static boolean looksLikeValue(String cell) {
        return VALUE.matcher(cell).matches();
    }

    boolean hasHeader() {
        return !header.isEmpty();
    }

    /** The first row of the sample, which has no cells if the file has no rows. */
    Row.Cells firstRow() {
        return row(0, sample.isEmpty() ? List.of() : sample.get(0));
    }

    Row.Cells row(long line, List<String> cells) {
        List<JsonNode> nodes = cells.stream().<JsonNode>map(TextNode::new).toList();
        return new Row.Cells(line, names, nodes);
    }

    /** Whether most values in one column of the sample pass the test. */
    boolean mostly(int column, Predicate<String> test) {
        List<String> cells = sample.stream()
                .filter(row -> column < row.size() && !row.get(column).isEmpty())
                .map(row -> row.get(column))
                .toList();
        return 2 * cells.stream().filter(test).count() > cells.size();
    }

    /** Whether most rows, and not just a damaged few, have more cells than the header. */
    boolean rowsOutrunHeader() {
        return 2 * sample.stream().filter(row -> row.size() > names.size()).count() > sample.size();
    }

    private static Layout headed(Dialect dialect, List<List<String>> rows, int header) {
        return new Layout(dialect, header, List.of(rows.get(header)), rows.get(header), dataFrom(rows, header + 1));
    }

    /** Loggers often put a row of units below the names. */
    private static List<String> withUnits(List<String> names, List<String> units) {
        return IntStream.range(0, names.size())
                .mapToObj(i -> i < units.size() && !units.get(i).isEmpty()
                        ? names.get(i) + " (" + units.get(i) + ")"
                        : names.get(i))
                .toList();
    }

    private static List<List<String>> dataFrom(List<List<String>> rows, int from) {
        return rows.subList(from, rows.size()).stream().filter(Layout::isData).toList();
    }

    private static OptionalInt firstData(List<List<String>> rows, int from, int to, int leastWidth) {
        return IntStream.range(from, to)
                .filter(i -> isData(rows.get(i)) && rows.get(i).size() >= leastWidth)
                .findFirst();
    }

    private static boolean isData(List<String> row) {
        return row.size() > 1 && row.stream().anyMatch(Layout::looksLikeValue);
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
