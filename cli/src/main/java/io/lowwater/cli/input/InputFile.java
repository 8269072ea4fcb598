package io.lowwater.cli.input;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.LowwaterException;
import io.lowwater.cli.kafka.Outgoing;
import io.lowwater.cli.term.Progress;
import io.lowwater.cli.term.Text;
import io.lowwater.config.Settings;
import java.io.EOFException;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringReader;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.commons.io.input.BoundedInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Streams the records of a file of any supported form. It reads the file twice: first to settle how, and then to hand out
 * its records. So a file that is ambiguous, or that contradicts itself, fails as it is opened, before anything is sent.
 */
public final class InputFile implements AutoCloseable {
    /** The topic that {@code trace} gives all change data, so that one file can hold the changes of tables that have a topic each. */
    public static final String MIXED_TOPIC = "traced-changes";

    private final Source source;
    private final ColumnFinder finder;
    private final PrintWriter err;
    private final Preview preview;
    private final BoundedInputStream counted;
    private final Row.Rows rows;
    private final RowColumns columns;
    private final FileSurvey survey;
    private final Interpretation interpretation;
    private final ReadingMessages readingMessages;
    private final Map<Kind, OrderMessages> orderMessages = new LinkedHashMap<>();

    private boolean described;

    /** Opens the source. How it is read, and any warning, goes to the writer. */
    public InputFile(Source source, Kind kind, Settings settings, InputOptions options, PrintWriter err) {
        this.source = source;
        this.err = err;
        finder = new ColumnFinder(kind, kind.own(settings), options);
        preview = new Preview(finder.settings());
        try {
            counted =
                    BoundedInputStream.builder().setInputStream(source.bytes()).get();
            Lines lines = new Lines(new TextReader(counted, options.encoding, this::note), source.mayPause());
            FileForm form = FileForm.of(lines, finder);
            Layout layout = form == null ? null : form.layout();
            columns = new RowColumns(finder, form == null ? null : form.columns());
            survey = form == null || form.isVerbatim() ? new FileSurvey() : survey(form, lines);
            columns.forgetShapes();
            interpretation = new Interpretation(finder, layout, survey, columns, !source.mayPause(), this::warn);
            // A stream's rows are surveyed again as they come, from its first.
            survey.dates = new DateOrders();
            readingMessages = new ReadingMessages(finder, interpretation.notation());
            lines.sample().stream()
                    .limit(layout == null ? 0 : layout.titles())
                    .filter(HeaderZone::isIn)
                    .findFirst()
                    .ifPresent(title -> warn("the zone in '" + Text.shorten(title, 80)
                            + "' is not applied; if the times are in it, say --set time-zone=ZONE"));
            rows = form == null ? () -> null : form.rows(lines);
        } catch (IOException | Unclear e) {
            throw failure(e);
        }
    }

    public Source source() {
        return source;
    }

    public long bytesRead() {
        return counted.getCount();
    }

    /** The next row, or null at the end. */
    public @Nullable Parsed next() {
        try {
            Row row = rows.next();
            if (row instanceof Row.Cells cells) {
                return parse(cells);
            }
            if (row instanceof Row.Verbatim verbatim) {
                return preview.of(row.line(), finder.kind(), verbatim.key(), verbatim.text());
            }
            return row instanceof Row.Unreadable unreadable ? Parsed.unsendable(row.line(), unreadable.why()) : null;
        } catch (IOException | Unclear e) {
            throw failure(e);
        }
    }

    @Override
    public void close() throws IOException {
        source.bytes().close();
    }

    /** Passes over the whole of a file, or over the lines of a stream that have been looked at. */
    private FileSurvey survey(FileForm form, Lines start) throws IOException {
        FileSurvey seen = new FileSurvey();
        try (BoundedInputStream again = BoundedInputStream.builder()
                        .setInputStream(source.again())
                        .get();
                Progress progress = Progress.ofBytes(err, "Checking " + source.name(), source.size())) {
            Lines lines = new Lines(
                    source.mayPause()
                            ? new StringReader(String.join("\n", start.sample()))
                            : new TextReader(again, finder.options().encoding, note -> {}),
                    false);
            lines.lookFurther();
            Row.Rows all = form.rows(lines);
            for (Row row = nextToSurvey(all); row != null; row = nextToSurvey(all)) {
                if (row instanceof Row.Cells cells) {
                    seen.add(cells, columns.ifClear(cells));
                }
                progress.update(again.getCount());
            }
        }
        return seen;
    }

    /** The start of a stream may end within a record. */
    private @Nullable Row nextToSurvey(Row.Rows all) throws IOException {
        try {
            return all.next();
        } catch (Unclear e) {
            if (source.mayPause()) {
                return null;
            }
            throw e;
        }
    }

    private Parsed parse(Row.Cells row) {
        if (source.mayPause()) {
            checkStreamed(row, columns.ifClear(row));
        }
        try {
            Kind kind = columns.finder(row).kind();
            ColumnMap own = columns.of(row);
            for (int i = 0; i < row.cells().size(); i++) {
                if (TextReader.isDamaged(row.text(i)) && own.uses(i)) {
                    return Parsed.unsendable(row.line(), TextReader.DAMAGED);
                }
            }
            String sensor = columns.defaultSensor(source);
            Outgoing reading = kind.isReadings() ? readingMessages.of(row, own, sensor) : null;
            String message = reading != null
                    ? new String(reading.value(), UTF_8)
                    : orderMessages
                            .computeIfAbsent(
                                    kind, key -> new OrderMessages(key, finder.settings(), interpretation.notation()))
                            .json(row, own, columns.routed(row) != null);
            if (!described) {
                described = true;
                note(interpretation.describeForm());
                note(interpretation.describeRow(kind, row, own, sensor, message));
            }
            return reading != null ? preview.of(row.line(), reading) : preview.of(row.line(), kind, null, message);
        } catch (Unclear e) {
            return Parsed.unsendable(row.line(), e.why());
        }
    }

    /** Stops a stream at the row that would have stopped a file before its first. */
    private void checkStreamed(Row.Cells row, ColumnMap own) {
        survey.add(row, own);
        InputOptions.DateOrder order = interpretation.notation().times().order();
        if (order != null && finder.options().dateOrder == null && survey.dates.contradict(order)) {
            throw new Unclear("on line " + row.line() + ", time jumps at midnight if the " + order.firstPart()
                    + " comes first, so the rows before it have wrong dates; say the order with --date-order");
        }
    }

    private void warn(String text) {
        note("warning: " + text);
    }

    private void note(String text) {
        err.println(Text.oneLine(source.name() + ": " + text));
    }

    private LowwaterException failure(Exception e) {
        String why = e instanceof EOFException ? "the gzip data is cut off" : e.getMessage();
        return new LowwaterException("cannot read " + source.name() + ": " + why, e);
    }
}
