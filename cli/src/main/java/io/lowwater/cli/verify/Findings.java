package io.lowwater.cli.verify;

import io.lowwater.cli.term.Table;
import io.lowwater.cli.term.Text;
import io.lowwater.cli.verify.scripts.Scripts;
import io.lowwater.postgres.Sql;
import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** What a verification found, and what it mended. */
final class Findings {
    private static final int SHOWN = 10;
    private static final int LONGEST_LINE = 1000;

    private final List<String> accounts = new ArrayList<>();
    private final Table relations = new Table("relation", "checked", "different", "not stored yet", "not compared");
    private final List<String> differences = new ArrayList<>();
    private final List<String> losses = new ArrayList<>();

    /** The relations with input in Kafka of which no stored row could be compared. */
    private final List<String> unverified = new ArrayList<>();

    private final List<String> notes = new ArrayList<>();
    private long checked;
    private long storedResults;
    private long uncompared;
    private long comparedResults;
    private long oldestPending = Long.MAX_VALUE;
    private long different;
    private long repaired;
    private boolean stalled;

    /**
     * Adds a line that says where one job's records went.
     *
     * @param rest the words for the records that are in no result, no dead letter and no other count, such as "skipped"
     */
    void account(String name, Account account, long inResults, long outside, String rest) {
        String terms = Text.count(inResults) + " in results + " + Text.count(account.refused, "dead letter") + " + "
                + Text.count(account.read - account.pending - account.refused - inResults - outside) + " " + rest;
        accounts.add(name + ": " + Text.count(account.read, "record") + " read = " + terms
                + (outside > 0 ? " + " + Text.count(outside) + " outside the range" : "")
                + (account.pending > 0 ? " + " + Text.count(account.pending) + " not stored yet" : ""));
    }

    /**
     * Adds one relation's result.
     *
     * @param left the number of its stored rows that were not compared, for whatever reason
     * @param table a temporary table of differences, each described in its column {@code what}
     * @return the number of differences
     */
    long relation(Connection connection, String relation, long rows, long pending, long left, String table)
            throws SQLException {
        long count = list(connection, relation, table, differences);
        relations.row(relation, Text.count(rows), Text.count(count), Text.count(pending), Text.count(left));
        checked += rows;
        uncompared += left;
        different += count;
        return count;
    }

    /** Adds the stored values that a repair spares. The rows describe them in their column {@code what}. */
    void losses(Connection connection, String relation, String rows) throws SQLException {
        list(connection, relation, rows, losses);
    }

    boolean hasSparedValues() {
        return !losses.isEmpty();
    }

    private static long list(Connection connection, String relation, String rows, List<String> lines)
            throws SQLException {
        long count = Scripts.count(connection, rows);
        Sql.each(
                connection,
                "select what from " + rows + " order by what limit " + SHOWN,
                row -> lines.add(relation + ": " + row.getString(1)));
        if (count > SHOWN) {
            lines.add(relation + ": and " + Text.count(count - SHOWN) + " more");
        }
        return count;
    }

    /**
     * Counts the stored rows of a relation of results, and those of them that were compared with the batch answer.
     *
     * @param hasInput whether Kafka has records for it in the range
     */
    void results(String relation, long stored, long compared, boolean hasInput) {
        if (hasInput && stored > 0 && compared == 0) {
            unverified.add(relation);
        }
        storedResults += stored;
        comparedResults += compared;
    }

    /** Takes a query for the time of the oldest stored record whose rows were not compared because more was on its way to them. */
    void pendingSince(Connection connection, String query) throws SQLException {
        oldestPending = Math.min(oldestPending, Sql.one(connection, query, row -> Sql.longOr(row, 1, Long.MAX_VALUE)));
    }

    long oldestPending() {
        return oldestPending;
    }

    boolean isStalled() {
        return stalled;
    }

    /** Whether every difference that was found has been mended. */
    boolean isMended() {
        return different == repaired && !stalled && !hasSparedValues();
    }

    void note(String note) {
        notes.add(note);
    }

    /** Notes a cause for which results differ from the batch answer, such as a job that does not run. The check then fails. */
    void stalled(String note) {
        stalled = true;
        note(note);
    }

    void repaired(long count) {
        repaired += count;
    }

    /** Returns whether the stored results are right now. */
    boolean print(PrintWriter out, boolean repairing) {
        accounts.forEach(out::println);
        out.println();
        relations.print(out, "  ");
        out.println();
        differences.forEach(line -> out.println(Text.safe(Text.shorten(line, LONGEST_LINE))));
        if (hasSparedValues()) {
            out.println(
                    "These values were stored under other settings, and today's do not read them from the same messages:");
            losses.forEach(line -> out.println("  " + Text.safe(Text.shorten(line, LONGEST_LINE))));
            out.println(
                    "A repair leaves them as they are. If a field, a filter or a range is set wrongly, correct it, restart the job and repair again; "
                            + "a measure whose field was renamed takes both names. "
                            + "To delete the values instead, run `lowwater verify --repair --accept-loss`.");
        }
        notes.forEach(line -> out.println(Text.safe(line)));
        boolean blind = storedResults > 0 && comparedResults == 0;
        String rest = uncompared == 0
                ? ""
                : " " + Text.count(uncompared, "stored row") + (uncompared == 1 ? " was" : " were") + " not compared.";
        String unseen = unverified.isEmpty()
                ? ""
                : " No stored row of " + String.join(" or ", unverified)
                        + " could be compared, although Kafka has input for it.";
        if (different == 0 && blind) {
            out.println("Nothing is verified: none of the " + Text.count(storedResults, "stored row")
                    + " of results could be compared.");
        } else if (different == 0 && (hasSparedValues() || !unverified.isEmpty())) {
            out.println("Only partly verified: the " + Text.count(checked, "row") + " checked equal the batch answer."
                    + rest + unseen);
        } else if (different == 0) {
            out.println((checked == 0
                            ? "No differences, and no rows to check."
                            : "No differences: the " + Text.count(checked, "row") + " checked equal the batch answer.")
                    + rest);
        } else if (repairing) {
            out.println("Repaired " + Text.count(repaired) + " of " + Text.count(different, "difference") + "." + rest
                    + unseen);
        } else {
            out.println(
                    Text.count(different, "difference") + " from the batch answer; `lowwater verify --repair` mends "
                            + (hasSparedValues() ? "those that cost no value." : "them.") + rest + unseen);
        }
        return isMended() && unverified.isEmpty() && !(blind && different == 0);
    }
}
