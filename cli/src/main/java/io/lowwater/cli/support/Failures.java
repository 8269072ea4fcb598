package io.lowwater.cli.support;

import io.lowwater.LowwaterException;
import io.lowwater.cli.term.Text;
import java.util.List;
import java.util.Optional;

/** Reduces a chain of exceptions to the one line that a user reads. */
public final class Failures {
    private static final int DEEPEST = 50;

    private Failures() {}

    /** The first cause that was written for users, or else the root cause. */
    public static Throwable mostTelling(Throwable failure) {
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
        Throwable cause = mostTelling(failure);
        return Text.oneLine(cause instanceof LowwaterException ? String.valueOf(cause.getMessage()) : cause.toString());
    }

    /** The most telling line of output that holds stack traces: Lowwater's own message, or else the root cause. */
    public static String causeIn(String output) {
        List<String> lines = output.lines()
                .filter(line -> !line.isBlank() && !line.matches("\\s+(at |\\.\\.\\. ).*"))
                .toList();
        String ours = ".*(Lowwater|Settings)Exception: ";
        return Text.oneLine(last(lines, ours + ".*")
                .map(line -> line.replaceFirst(ours, ""))
                .or(() -> last(lines, "Caused by: .*").map(line -> line.substring("Caused by: ".length())))
                .or(() -> last(lines, ".*Exception.*"))
                .or(() -> last(lines, ".*"))
                .orElse("it gave no reason"));
    }

    private static Optional<String> last(List<String> lines, String pattern) {
        return lines.stream().filter(line -> line.matches(pattern)).reduce((earlier, later) -> later);
    }
}
