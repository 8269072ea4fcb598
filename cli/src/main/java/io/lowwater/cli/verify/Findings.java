package io.lowwater.cli.verify;

import io.lowwater.cli.term.Table;
import io.lowwater.cli.term.Text;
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
        long count = Sql.one(connection, "select count(*) from " + table, row -> row.getLong(1));
        relations.row(relation, Text.count(rows), Text.count(count), Text.count(pending), Text.count(left));
        Sql.each(
                connection,
                "select what from " + table + " order by what limit " + SHOWN,
                row -> differences.add(relation + ": " + row.getString(1)));
        if (count > SHOWN) {
            differences.add(relation + ": and " + Text.count(count - SHOWN) + " more");
        }
        checked += rows;
        uncompared += left;
        different += count;
        return count;
    }

    /** Counts the stored rows of a relation of results, and those of them that were compared with the batch answer. */
    void results(long stored, long compared) {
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

    /** Whether every difference that was found has been mended. */
    boolean isMended() {
        return different == repaired && !stalled;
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
        notes.forEach(line -> out.println(Text.safe(line)));
        boolean blind = storedResults > 0 && comparedResults == 0;
        String rest = uncompared == 0
                ? ""
                : " " + Text.count(uncompared, "stored row") + (uncompared == 1 ? " was" : " were") + " not compared.";
        if (different == 0 && blind) {
            out.println("Nothing is verified: none of the " + Text.count(storedResults, "stored row")
                    + " of results could be compared.");
        } else if (different == 0) {
            out.println((checked == 0
                            ? "No differences, and no rows to check."
                            : "No differences: the " + Text.count(checked, "row") + " checked equal the batch answer.")
                    + rest);
        } else if (repairing) {
            out.println("Repaired " + Text.count(repaired) + " of " + Text.count(different, "difference") + "." + rest);
        } else {
            out.println(Text.count(different, "difference")
                    + " from the batch answer; `lowwater verify --repair` mends them." + rest);
        }
        return isMended() && !(blind && different == 0);
    }
}
