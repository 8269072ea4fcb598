package io.lowwater.cli.term;

import java.io.PrintWriter;
import java.time.Duration;
import java.util.Locale;
import java.util.function.LongFunction;
import java.util.function.LongSupplier;

/**
 * Progress on standard error: a bar that redraws itself on a terminal, and elsewhere a plain line every ten seconds.
 * Work that ends quickly prints nothing. Closing it erases the bar.
 */
public final class Progress implements AutoCloseable {
    /** The total of work whose end is not known. */
    public static final long UNKNOWN = -1;

    private static final Duration REDRAW = Duration.ofMillis(100);
    private static final Duration LOG_LINE = Duration.ofSeconds(10);
    private static final String ERASE = "\r\033[K";
    private static final int BAR = 20;
    private static final int LABEL = 28;

    private final PrintWriter err;
    private final String label;
    private final long total;
    private final LongFunction<String> amount;
    private final boolean redraws;
    private final LongSupplier nanos;
    private long shownAt;
    private boolean drawn;

    Progress(
            PrintWriter err,
            String label,
            long total,
            LongFunction<String> amount,
            boolean redraws,
            LongSupplier nanos) {
        this.err = err;
        this.label = Text.shorten(Text.safe(label), LABEL);
        this.total = total;
        this.amount = amount;
        this.redraws = redraws;
        this.nanos = nanos;
        this.shownAt = nanos.getAsLong();
    }

    public static Progress ofCount(PrintWriter err, String label, long total) {
        return new Progress(err, label, total, Text::count, Terminal.canRedraw(), System::nanoTime);
    }

    public static Progress ofBytes(PrintWriter err, String label, long total) {
        return new Progress(err, label, total, Text::bytes, Terminal.canRedraw(), System::nanoTime);
    }

    /** Says how much is done so far. Cheap enough to call for every record. */
    public void update(long done) {
        long now = nanos.getAsLong();
        if (now - shownAt < (redraws ? REDRAW : LOG_LINE).toNanos()) {
            return;
        }
        shownAt = now;
        if (redraws) {
            err.print(ERASE + describe(done));
            err.flush();
            drawn = true;
        } else {
            err.println(describe(done));
        }
    }

    /** Prints a line of its own, such as a warning, without tearing the bar. */
    public void println(String line) {
        erase();
        err.println(line);
    }

    @Override
    public void close() {
        erase();
    }

    private void erase() {
        if (drawn) {
            err.print(ERASE);
            err.flush();
            drawn = false;
        }
    }

    private String describe(long done) {
        if (total <= 0) {
            return label + "  " + amount.apply(done);
        }
        double share = Math.min(1, Math.max(0, (double) done / total));
        int filled = (int) (share * BAR);
        String bar = redraws ? "[" + "#".repeat(filled) + ".".repeat(BAR - filled) + "] " : "";
        return String.format(
                Locale.ROOT,
                "%s  %s%d%%  %s of %s",
                label,
                bar,
                (int) (share * 100),
                amount.apply(done),
                amount.apply(total));
    }
}
