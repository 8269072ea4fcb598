package io.lowwater.cli.verify.source;

import io.lowwater.cli.term.Table;
import io.lowwater.cli.term.Text;
import io.lowwater.cli.verify.source.JoinComparison.Count;
import io.lowwater.cli.verify.source.JoinComparison.Verdict;
import io.lowwater.cli.verify.source.SourceTable.Tally;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamDeclaration;
import io.lowwater.core.Times;
import java.io.PrintWriter;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Prints what a comparison with the source found, and what it left out.
 *
 * @param stall why the pipeline had not caught up in the last round
 */
record SourceReport(
        Settings settings, List<Tally> tallies, List<JoinComparison> joins, long horizon, Optional<String> stall) {
    private static final int SHOWN = 10;
    private static final int LONGEST_LINE = 400;
    private static final Verdict[] COMPARED = {Verdict.SAME, Verdict.DIFFERENT};
    private static final Verdict[] UNCOMPARED = {Verdict.UNSETTLED, Verdict.OUTSIDE_RANGE, Verdict.BEHIND_HORIZON};

    /** Returns whether the stored results are right. */
    boolean print(PrintWriter out) throws SQLException {
        SourceDatabase.compared(settings).forEach(stream -> account(out, stream.declaration()));
        Table table = new Table("relation", "rows checked", "orders that differ", "rows not compared");
        for (JoinComparison join : joins) {
            table.row(
                    join.relation(),
                    Text.count(total(List.of(join), COMPARED).rows()),
                    Text.count(join.count(Verdict.DIFFERENT).orders()),
                    Text.count(total(List.of(join), UNCOMPARED).rows()));
        }
        out.println();
        table.print(out, "  ");
        out.println();
        for (JoinComparison join : joins) {
            differences(out, join);
            outOfBounds(out, join);
        }
        leftOut(out, Verdict.OUTSIDE_RANGE, "outside --from and --to");
        if (horizon != Times.NONE) {
            leftOut(out, Verdict.BEHIND_HORIZON, "of orders that reach behind the horizon, " + Times.iso(horizon));
        }
        leftOut(
                out,
                Verdict.UNSETTLED,
                stall.isEmpty()
                        ? "of orders that kept changing"
                        : "of orders that differ, perhaps only until the jobs catch up");
        Set<String> others = new TreeSet<>();
        settings.dwd().joins().stream().filter(join -> !join.isBuiltIn()).forEach(join -> others.add(join.relation()));
        settings.dwd().streams().stream()
                .filter(stream -> !stream.declaration().isBuiltIn())
                .forEach(stream -> others.add(stream.relation()));
        if (!others.isEmpty()) {
            out.println("Not compared: " + String.join(", ", others)
                    + ". Without --source, verify compares those with Kafka.");
        }
        stall.ifPresent(out::println);
        return conclude(out);
    }

    private void account(PrintWriter out, StreamDeclaration stream) {
        List<Tally> tables =
                tallies.stream().filter(tally -> tally.stream().equals(stream)).toList();
        if (tables.isEmpty()) {
            out.println(stream.name() + ": the source has no table for them; " + stream.prefix() + ".table names it");
            return;
        }
        long kept = tables.stream().mapToLong(Tally::kept).sum();
        long filtered = tables.stream().mapToLong(Tally::filtered).sum();
        long incomplete = tables.stream().mapToLong(Tally::incomplete).sum();
        String names = tables.stream()
                .limit(SHOWN)
                .map(tally -> tally.table().toString())
                .collect(Collectors.joining(", "));
        line(
                out,
                stream.name() + ": " + Text.count(kept + filtered + incomplete, "source row") + " = " + Text.count(kept)
                        + " to join + "
                        + Text.count(filtered) + " filtered out + " + Text.count(incomplete)
                        + " without an id or a time, in " + names
                        + (tables.size() > SHOWN ? " and " + Text.count(tables.size() - SHOWN) + " more" : ""));
        List<String> columns = uncomparedColumns(tables);
        if (!columns.isEmpty()) {
            line(
                    out,
                    stream.name() + ": columns not compared, for their type or since they have a typed column: "
                            + String.join(", ", columns));
        }
    }

    private static List<String> uncomparedColumns(List<Tally> tables) {
        return tables.stream()
                .flatMap(tally -> tally.uncompared().stream())
                .distinct()
                .toList();
    }

    private static void differences(PrintWriter out, JoinComparison join) throws SQLException {
        join.differences(SHOWN).forEach(what -> line(out, join.relation() + ": " + what));
        long more = join.count(Verdict.DIFFERENT).orders() - SHOWN;
        if (more > 0) {
            out.println(join.relation() + ": and " + Text.count(more) + " more");
        }
        long partly = join.count(Verdict.SAME).partlyCompared();
        if (partly > 0) {
            out.println(join.relation() + ": in " + Text.count(partly, "order")
                    + ", some other field was not compared, since it is not stored, or is stored encoded");
        }
    }

    /** Both sides of the comparison apply the bounds, so only this count shows bounds that are too narrow, or a wrong time zone. */
    private static void outOfBounds(PrintWriter out, JoinComparison join) {
        Count compared = total(List.of(join), COMPARED);
        if (compared.pairsOutOfBounds() > 0) {
            String prefix = join.settings().prefix();
            out.println(join.settings().relation() + ": the bounds leave out " + Text.count(compared.pairsOutOfBounds())
                    + " of the " + Text.count(compared.pairsById(), "pair")
                    + " that the source has by order id; check time-zone, or set " + prefix + ".lower and " + prefix
                    + ".upper to unbounded");
        }
    }

    private void leftOut(PrintWriter out, Verdict verdict, String why) {
        long rows = total(joins, verdict).rows();
        if (rows > 0) {
            out.println("Not compared: " + Text.count(rows, "row") + " " + why + ".");
        }
    }

    private boolean conclude(PrintWriter out) {
        long different = total(joins, Verdict.DIFFERENT).orders();
        long checked = total(joins, COMPARED).rows();
        long uncompared = total(joins, UNCOMPARED).rows();
        long unjoined = tallies.stream()
                .mapToLong(tally -> tally.filtered() + tally.incomplete())
                .sum();
        long outOfBounds = total(joins, COMPARED).pairsOutOfBounds();
        String rest = (uncompared == 0
                        ? ""
                        : " " + Text.count(uncompared, "row") + (uncompared == 1 ? " was" : " were") + " not compared.")
                + (outOfBounds == 0 ? "" : " The bounds leave out " + Text.count(outOfBounds, "pair") + ".");
        if (different > 0) {
            out.println(Text.count(different, "difference") + " from the source." + rest);
            out.println(
                    "Check that the connector is up to date, and look in dead_letters. If a null is stored as its column's "
                            + "default, set replace.null.with.default=false in Kafka Connect's converter. After that, or if changes were lost, "
                            + SourceCheck.CURE + ".");
        } else if (checked == 0 && uncompared > 0) {
            out.println("Nothing is verified: none of the " + Text.count(uncompared, "row") + " could be compared.");
        } else if (checked == 0 && unjoined > 0) {
            out.println("Nothing is verified: none of the " + Text.count(unjoined, "source row")
                    + " belongs in a result; check the filters, ids and times.");
        } else if (stall.isPresent()) {
            out.println("Not verified: the jobs are behind." + rest);
        } else {
            out.println(
                    checked == 0
                            ? "No differences, and no rows to check."
                            : "No differences: the " + Text.count(checked, "row")
                                    + " checked equal the join in the source" + caveatOnFields() + "." + rest);
            return true;
        }
        return false;
    }

    /** Qualifies "No differences" if some fields were not compared, since a stale value could be in one of them. */
    private String caveatOnFields() {
        boolean leftFieldsOut = !uncomparedColumns(tallies).isEmpty()
                || total(joins, Verdict.SAME).partlyCompared() > 0;
        return leftFieldsOut ? ", apart from the fields that are listed above as not compared" : "";
    }

    private static Count total(List<JoinComparison> joins, Verdict... verdicts) {
        return joins.stream()
                .flatMap(join -> Stream.of(verdicts).map(join::count))
                .reduce(Count.NONE, Count::plus);
    }

    private static void line(PrintWriter out, String text) {
        out.println(Text.safe(Text.shorten(text, LONGEST_LINE)));
    }
}
