package io.lowwater.cli.input;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.commons.csv.CSVException;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;
import org.jspecify.annotations.Nullable;

/** Reads a delimited file's rows, passing over blank ones and repeats of the header. */
final class CsvRows implements Row.Rows {
    private final Lines lines;
    private final Layout layout;
    private final ColumnMap columns;
    private final Surplus surplus;
    private final int skipped;
    private final CSVParser parser;
    private final Iterator<CSVRecord> records;

    /** What becomes of a row with more cells than the header. */
    enum Surplus {
        REFUSED,
        KEPT,
        /** A number that its decimal comma has split in two is joined again. */
        JOINED
    }

    CsvRows(Lines lines, Layout layout, ColumnMap columns, Surplus surplus) throws IOException {
        this.lines = lines;
        this.layout = layout;
        this.columns = columns;
        this.surplus = surplus;
        skipped = layout.titles() + layout.header().size();
        for (int line = 0; line < skipped; line++) {
            lines.readLine();
        }
        parser = layout.dialect().format().parse(lines);
        records = parser.iterator();
    }

    @Override
    public @Nullable Row next() throws IOException {
        while (true) {
            long line = skipped + parser.getCurrentLineNumber() + 1;
            if (!hasNext(line)) {
                return null;
            }
            List<String> cells = layout.dialect().cells(records.next());
            lines.endRecord();
            if (surplus == Surplus.JOINED) {
                joinNumbers(cells);
            }
            if (cells.size() > layout.names().size() && surplus != Surplus.KEPT) {
                return new Row.Unreadable(
                        line,
                        "the row has " + cells.size() + " cells where "
                                + layout.names().size()
                                + " are expected; quote a cell that holds the separator or a decimal comma");
            }
            if (!cells.isEmpty() && !layout.header().contains(cells)) {
                return layout.row(line, cells);
            }
        }
    }

    /** The places at which a whole number is followed by bare digits. */
    static List<Integer> splitNumbers(List<String> cells) {
        return IntStream.range(0, cells.size() - 1)
                .filter(i ->
                        cells.get(i).matches("[-+]?\\d+") && cells.get(i + 1).matches("\\d+"))
                .boxed()
                .toList();
    }

    /** Joins only if the row has one surplus cell, and one place that can explain it. A time or an id has no decimal comma. */
    private void joinNumbers(List<String> cells) {
        if (cells.size() == layout.names().size() + 1) {
            List<Integer> places = splitNumbers(cells).stream()
                    .filter(place -> columns.fields().entrySet().stream()
                            .noneMatch(field -> !Kind.isNumber(field.getKey())
                                    && field.getValue().contains(place)))
                    .toList();
            if (places.size() == 1) {
                int place = places.get(0);
                cells.set(place, cells.get(place) + "," + cells.remove(place + 1));
            }
        }
    }

    private boolean hasNext(long line) throws IOException {
        try {
            return records.hasNext();
        } catch (UncheckedIOException e) {
            if (e.getCause() instanceof CSVException) {
                throw new Unclear("a quote that opens on line " + line + " is never closed");
            }
            throw e.getCause();
        } catch (Unclear e) {
            throw new Unclear("at line " + line + ", " + e.why());
        }
    }
}
