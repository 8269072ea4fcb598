package io.lowwater.cli.verify;

import io.lowwater.cli.term.Table;
import io.lowwater.cli.term.Text;
import io.lowwater.config.Settings;
import io.lowwater.config.TableName;
import io.lowwater.dwd.audit.SourceFindings;
import io.lowwater.dwd.audit.StreamFindings;
import io.lowwater.dwd.audit.StreamFindings.Count;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Prints what a comparison with the source has found, and what it has left out. */
record SourceReport(Settings settings, SourceFindings found, List<String> boundsNotes, boolean repairs) {
    private static final int TABLES_SHOWN = 10;
    private static final int LONGEST_LINE = 600;

    /** The rows that are left out by design, and the words for each kind. */
    private static final Map<Count, String> OMISSIONS = new EnumMap<>(Map.of(
            Count.OUTSIDE_RANGE,
            "outside --from and --to",
            Count.PRUNED,
            "that retention may have removed",
            Count.PRUNED_OR_LOST,
            "without a time, that retention may have removed",
            Count.LACKING_A_VALUE,
            "with a value that is too large to store",
            Count.UNSETTLED,
            "that kept changing, or whose changes are held up"));

    /** Returns whether the stored rows are right now. */
    boolean print(PrintWriter out) {
        Table table = new Table("relation", "checked", "missing", "different", "surplus", "not compared");
        List<String> lines = new ArrayList<>();
        List<String> omitted = new ArrayList<>();
        for (StreamFindings stream : found.streams()) {
            String relation = stream.stream().relation();
            line(out, account(stream));
            table.row(
                    relation,
                    Text.count(stream.checked()),
                    Text.count(stream.count(Count.MISSING)),
                    Text.count(stream.count(Count.DIFFERENT)),
                    Text.count(stream.count(Count.SURPLUS)),
                    Text.count(stream.count(Count.OUTSIDE_RANGE, Count.PRUNED, Count.PRUNED_OR_LOST, Count.UNSETTLED)));
            stream.examples().forEach(example -> lines.add(relation + ": " + example));
            if (stream.differences() > stream.examples().size()) {
                lines.add(relation + ": and "
                        + Text.count(stream.differences() - stream.examples().size()) + " more");
            }
            OMISSIONS.forEach((kind, why) -> {
                if (stream.count(kind) > 0) {
                    omitted.add("Not compared: " + Text.count(stream.count(kind), "row") + " of " + relation + " " + why
                            + ".");
                }
            });
        }
        settings.dwd().streams().stream()
                .filter(stream -> !stream.isChangeData())
                .forEach(stream -> omitted.add("Not compared: " + stream.relation()
                        + ", which is not change data. Without --source, verify compares it with Kafka."));
        out.println();
        table.print(out, "  ");
        out.println();
        Stream.of(
                        lines,
                        boundsNotes,
                        omitted,
                        found.gaps(),
                        Stream.of(found.obstacle(), found.refusal())
                                .filter(Objects::nonNull)
                                .toList())
                .flatMap(List::stream)
                .forEach(text -> line(out, text));
        out.println(verdict(!omitted.isEmpty()));
        return found.isEqual();
    }

    private String verdict(boolean hasOmissions) {
        String differences = Text.count(found.differences(), "difference") + " from the source";
        String checked = "the " + Text.count(found.checked(), "row") + " checked equal the source";
        if (found.differences() > 0) {
            return !repairs
                    ? differences + ". Check that the connector runs; `lowwater verify --source --repair` mends them."
                    : "Repaired " + Text.count(found.count(Count.MENDED)) + " of " + differences + "."
                            + (found.unmended() > 0 && found.refusal() == null
                                    ? " The others have changed since; run this again."
                                    : "");
        }
        if (found.obstacle() != null) {
            return "Not verified: changes are held up on their way.";
        }
        if (found.isBlind()) {
            return "Nothing is verified: none of the " + Text.count(found.count(Count.IN_SOURCE), "source row")
                    + " could be compared.";
        }
        if (!found.gaps().isEmpty()) {
            return "Only partly verified: " + checked + " in what could be compared.";
        }
        return hasOmissions
                ? "Equal where compared: " + checked + "."
                : found.checked() == 0
                        ? "No differences, and no rows to check."
                        : "No differences: " + checked + ", in every stored column.";
    }

    private static String account(StreamFindings stream) {
        List<TableName> tables = stream.tables();
        if (tables.isEmpty()) {
            return stream.stream().relation() + ": the source has no table for it; "
                    + stream.stream().prefix() + ".table names one";
        }
        return stream.stream().relation() + ": " + Text.count(stream.count(Count.IN_SOURCE), "source row") + " in "
                + tables.stream().limit(TABLES_SHOWN).map(TableName::toString).collect(Collectors.joining(", "))
                + (tables.size() > TABLES_SHOWN ? " and " + Text.count(tables.size() - TABLES_SHOWN) + " more" : "")
                + (stream.count(Count.FILTERED) > 0
                        ? ", " + Text.count(stream.count(Count.FILTERED)) + " filtered out"
                        : "")
                + (stream.count(Count.REFUSED) > 0 ? ", " + Text.count(stream.count(Count.REFUSED)) + " refused" : "");
    }

    private static void line(PrintWriter out, String text) {
        out.println(Text.safe(Text.shorten(text, LONGEST_LINE)));
    }
}
