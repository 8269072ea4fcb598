package io.lowwater.cli.term;

import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Aligned columns under a ruled header. Cells are made safe, and a column of numbers is set to the right. */
public final class Table {
    private static final Pattern NUMBER = Pattern.compile("([-+]?[\\d,]+(\\.\\d+)?%?)?");

    private final List<String> header;
    private final List<List<String>> rows = new ArrayList<>();

    public Table(String... header) {
        this.header = Arrays.stream(header).map(Text::safe).toList();
    }

    /** Adds a row; null is an empty cell. */
    public Table row(@Nullable Object... cells) {
        if (cells.length != header.size()) {
            throw new IllegalArgumentException(cells.length + " cells for the columns " + header);
        }
        rows.add(Arrays.stream(cells)
                .map(cell -> cell == null ? "" : Text.safe(cell.toString()))
                .toList());
        return this;
    }

    public void print(PrintWriter out) {
        print(out, "");
    }

    public void print(PrintWriter out, String indent) {
        lines().forEach(line -> out.println(indent + line));
    }

    public List<String> lines() {
        List<Column> columns =
                IntStream.range(0, header.size()).mapToObj(this::column).toList();
        List<String> lines = new ArrayList<>();
        lines.add(line(columns, header));
        lines.add(line(columns, columns.stream().map(c -> "-".repeat(c.width())).toList()));
        rows.forEach(row -> lines.add(line(columns, row)));
        return lines;
    }

    private record Column(int width, boolean numeric) {
        String pad(String cell) {
            String padding = " ".repeat(width - Text.width(cell));
            return numeric ? padding + cell : cell + padding;
        }
    }

    private Column column(int index) {
        int widest =
                rows.stream().mapToInt(row -> Text.width(row.get(index))).max().orElse(0);
        return new Column(
                Math.max(widest, Text.width(header.get(index))),
                rows.stream().allMatch(row -> NUMBER.matcher(row.get(index)).matches()));
    }

    private static String line(List<Column> columns, List<String> cells) {
        List<String> padded = IntStream.range(0, cells.size())
                .mapToObj(index -> columns.get(index).pad(cells.get(index)))
                .toList();
        return String.join("  ", padded).stripTrailing();
    }
}
