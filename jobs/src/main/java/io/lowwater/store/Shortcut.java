package io.lowwater.store;

import java.io.Serializable;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;

/**
 * Tries {@code COPY} for rows that are most likely new. It takes half the time of an upsert, but fails on a row that
 * exists. That goes on happening during a replay, so each failure in a row doubles the batches that are not tried.
 */
final class Shortcut implements Serializable {
    static final String UNIQUE_VIOLATION = "23505";

    private static final long serialVersionUID = 1;

    /** Fewer rows gain less than the extra round trips cost. */
    private static final int FEWEST_ROWS = 200;

    private static final int LONGEST_REST = 256;

    private int rest;
    private int nextRest = 1;

    /** Writes rows. */
    interface Copy {
        void run() throws SQLException;
    }

    /** Returns whether the rows are written. If not, the transaction is as it was. */
    boolean attempt(Connection connection, int rows, Copy copy) throws SQLException {
        if (rows < FEWEST_ROWS) {
            return false;
        }
        if (rest > 0) {
            rest--;
            return false;
        }
        Savepoint before = connection.setSavepoint();
        try {
            copy.run();
            nextRest = 1;
            return true;
        } catch (SQLException e) {
            if (!UNIQUE_VIOLATION.equals(e.getSQLState())) {
                throw e;
            }
            connection.rollback(before);
            rest = nextRest;
            nextRest = Math.min(2 * nextRest, LONGEST_REST);
            return false;
        }
    }
}
