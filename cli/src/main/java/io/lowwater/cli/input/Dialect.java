package io.lowwater.cli.input;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;

/** How a delimited file separates its cells. */
record Dialect(char separator) {
    /** The comma is tried after the other separators, since in a file with one of those, commas may be decimal marks. */
    private static final List<Character> USUAL = List.of('\t', ';', '|', ',');

    private static final int SNIFFED_LINES = 200;

    /** The separator that splits the most lines. Spaces count only where nothing else does. */
    static Dialect sniff(List<String> lines) {
        if (!lines.isEmpty() && lines.get(0).matches("\"?sep=[^\"]\"?")) {
            return new Dialect(lines.get(0).charAt(lines.get(0).indexOf('=') + 1));
        }
        List<String> sniffed = lines.subList(0, Math.min(lines.size(), SNIFFED_LINES));
        Dialect best = new Dialect(' ');
        long most = best.splits(sniffed) / 2;
        for (char separator : USUAL) {
            Dialect dialect = new Dialect(separator);
            long splits = dialect.splits(sniffed);
            // A title with a comma in it must not outvote the separator of the rows.
            if (splits > most + (best.separator == ' ' ? 0 : most / 2)) {
                best = dialect;
                most = splits;
            }
        }
        return best.separator == ',' && hasOnlyDecimalCommas(sniffed) ? new Dialect(' ') : best;
    }

    /** The separator, as a message shows it. */
    String name() {
        return separator == '\t' ? "tab" : separator == ' ' ? "space" : "'" + separator + "'";
    }

    /** Whether every line has several words, and every comma stands within a word that is one number, such as 20,72. */
    private static boolean hasOnlyDecimalCommas(List<String> lines) {
        return lines.stream()
                .filter(line -> !line.isBlank())
                .map(line -> List.of(line.strip().split(" +")))
                .allMatch(words -> words.size() > 1
                        && words.stream().allMatch(word -> !word.contains(",") || word.matches("[-+]?\\d+,\\d+")));
    }

    CSVFormat format() {
        return CSVFormat.RFC4180
                .builder()
                .setDelimiter(separator)
                .setIgnoreSurroundingSpaces(separator != ' ' && separator != '\t')
                .setTrailingData(true)
                .get();
    }

    /** The record's cells, trimmed, without the empty ones at its end. */
    List<String> cells(CSVRecord record) {
        List<String> cells = new ArrayList<>(record.size());
        for (String cell : record.values()) {
            if (separator != ' ' || !cell.isEmpty()) {
                cells.add(cell.replace('\u00a0', ' ').strip());
            }
        }
        while (!cells.isEmpty() && cells.get(cells.size() - 1).isEmpty()) {
            cells.remove(cells.size() - 1);
        }
        return cells;
    }

    /** The cells of one line on its own. */
    List<String> cells(String line) {
        try (CSVParser parser =
                CSVParser.parse(line, format().builder().setLenientEof(true).get())) {
            List<CSVRecord> records = parser.getRecords();
            return records.isEmpty() ? List.of() : cells(records.get(0));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private long splits(List<String> lines) {
        return lines.stream()
                .filter(line -> line.indexOf(separator) >= 0 && cells(line).size() > 1)
                .count();
    }
}
