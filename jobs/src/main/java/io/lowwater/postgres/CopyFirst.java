package io.lowwater.postgres;

import java.io.Serializable;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;

/**
 * Tries {@code COPY} for rows that are most likely new. It takes half the time of an upsert, but fails on a row that
 * exists. During a replay every batch has such rows, so each failure doubles the number of batches that skip the attempt.
 */
public final class CopyFirst implements Serializable {
    public static final String UNIQUE_VIOLATION = "23505";

    private static final long serialVersionUID = 1;

    /** Fewer rows gain less than the extra round trips cost. */
    private static final int FEWEST_ROWS = 200;

    private static final int MOST_SKIPPED = 256;

    private int toSkip;
    private int nextToSkip = 1;

    /** Writes rows. */
    public interface Copy {
        void run() throws SQLException;
    }

    /** Returns whether the rows are written. If not, the transaction is as it was. */
    public boolean attempt(Connection connection, int rows, Copy copy) throws SQLException {
        if (rows < FEWEST_ROWS) {
            return false;
        }
        if (toSkip > 0) {
            toSkip--;
            return false;
        }
        Savepoint before = connection.setSavepoint();
        try {
            copy.run();
            nextToSkip = 1;
            return true;
        } catch (SQLException e) {
            if (!UNIQUE_VIOLATION.equals(e.getSQLState())) {
                throw e;
            }
            connection.rollback(before);
            toSkip = nextToSkip;
            nextToSkip = Math.min(2 * nextToSkip, MOST_SKIPPED);
            return false;
        }
    }
}
