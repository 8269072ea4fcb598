package io.lowwater.cli;

import io.lowwater.LowwaterException;
import io.lowwater.cli.term.Text;

/** Reduces a chain of exceptions to the one line that a user reads. */
public final class Failures {
    private static final int DEEPEST = 50;

    private Failures() {}

    /** The first cause that was written for users, or else the root cause. */
    static Throwable telling(Throwable failure) {
        Throwable cause = failure;
        for (int depth = 0; depth < DEEPEST && !(cause instanceof LowwaterException); depth++) {
            Throwable next = cause.getCause();
            if (next == null) {
                break;
            }
            cause = next;
        }
        return cause;
    }

    public static String line(Throwable failure) {
        Throwable cause = telling(failure);
        return Text.oneLine(cause instanceof LowwaterException ? String.valueOf(cause.getMessage()) : cause.toString());
    }
}
