package io.lowwater.cli.input;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.apache.commons.csv.CSVException;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;
import org.jspecify.annotations.Nullable;

/** Reads a delimited file's rows, passing over blank ones and repeats of the header. */
final class CsvRows implements Row.Rows {
    private final Lines lines;
    private final Layout layout;
    private final boolean allowLonger;
    private final int skipped;
    private final CSVParser parser;
    private final Iterator<CSVRecord> records;

    CsvRows(Lines lines, Layout layout, boolean allowLonger) throws IOException {
        this.lines = lines;
        this.layout = layout;
        this.allowLonger = allowLonger;
        skipped = layout.titles() + (layout.hasHeader() ? 1 : 0);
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
            if (cells.size() > layout.names().size() && !allowLonger) {
                return new Row.Unreadable(
                        line,
                        "the row has " + cells.size() + " cells where "
                                + layout.names().size()
                                + " are expected; quote a cell that holds the separator or a decimal comma");
            }
            if (!cells.isEmpty() && !(layout.hasHeader() && cells.equals(layout.names()))) {
                List<JsonNode> nodes = new ArrayList<>(cells.size());
                cells.forEach(cell -> nodes.add(new TextNode(cell)));
                return new Row.Cells(line, layout.names(), nodes);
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
