package io.lowwater.cli.input;

import io.lowwater.LowwaterException;
import io.lowwater.cli.changes.ChangeReport;
import io.lowwater.cli.kafka.Outgoing;
import io.lowwater.cli.term.Progress;
import io.lowwater.cli.term.Text;
import io.lowwater.config.DwdSettings;
import io.lowwater.dwd.decode.Change;
import io.lowwater.dwd.layout.TableCounts;
import java.io.PrintWriter;
import java.util.function.Consumer;

/**
 * Moves a file's rows to a destination, with progress and an account of refused rows.
 *
 * @param dwd the settings by which change data is counted
 * @param keepRefused whether refused rows go too, so that they end in {@code dead_letters}
 */
public record Transfer(Consumer<Outgoing> destination, DwdSettings dwd, boolean keepRefused, PrintWriter err) {
    private static final int SHOWN = 20;

    /** Returns the counts of sent and refused rows as one line. Fails if there were rows, and all were refused. */
    public String of(InputFile file) {
        String name = file.source().name();
        long good = 0;
        long refused = 0;
        long unsent = 0;
        long skipped = 0;
        long leavingOut = 0;
        long misfits = 0;
        TableCounts tables = new TableCounts();
        try (Progress progress = Progress.ofBytes(err, name, file.source().size())) {
            for (Parsed row = file.next(); row != null; row = file.next()) {
                boolean sound = row.problems().isEmpty();
                boolean isGoodInPart = !sound && !row.readings().isEmpty();
                if (row.message() != null && (sound || isGoodInPart || keepRefused)) {
                    destination.accept(row.message());
                }
                for (Change change : row.changes()) {
                    tables.add(change.outcome(), change.table(), 1);
                    Change.RowChange changed = change.row();
                    leavingOut += changed != null && changed.values().leftOut() != null ? 1 : 0;
                    misfits += changed != null && changed.values().misfits() != null ? 1 : 0;
                }
                if (sound && row.readings().isEmpty() && !row.hasReadChanges()) {
                    skipped++;
                } else if (sound || isGoodInPart) {
                    good += Math.max(1, row.readings().size());
                }
                if (!sound && refused++ < SHOWN) {
                    progress.println(Text.oneLine(name + ", line " + row.line() + ": "
                            + row.problems().get(0)));
                }
                unsent += row.message() == null ? 1 : 0;
                progress.update(file.bytesRead());
            }
        } catch (LowwaterException e) {
            throw good == 0 || !keepRefused
                    ? e
                    : new LowwaterException(
                            e.getMessage() + " (after " + Text.count(good + refused + skipped, "row") + ")", e);
        }
        Consumer<String> note = line -> err.println(Text.oneLine(name + ": " + line));
        ChangeReport.lines(tables, dwd, leavingOut).forEach(note);
        if (misfits > 0) {
            note.accept(
                    "in " + Text.count(misfits, "record")
                            + ", a value does not fit its typed column, which will be null; `lowwater trace orders` names each.");
        }
        String account = Text.safe(name) + ": " + Text.count(good, "record")
                + (skipped > 0 ? ", " + Text.count(skipped) + " skipped" : "");
        if (refused > 0) {
            account += ", " + Text.count(refused) + " refused" + (refused > SHOWN ? " (" + SHOWN + " shown)" : "");
            account += keepRefused ? ", of which " + Text.count(refused - unsent) + " go to dead_letters" : "";
        }
        if (good == 0 && refused > 0) {
            throw new LowwaterException(account);
        }
        return account;
    }
}
