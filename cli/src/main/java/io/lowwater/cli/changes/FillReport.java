package io.lowwater.cli.changes;

import io.lowwater.cli.term.Text;
import io.lowwater.dwd.layout.DwdLayout;

/** Says how far a change of the DWD layer has been filled in. */
public final class FillReport {
    private FillReport() {}

    public static String sentence(DwdLayout.Filling filling) {
        return "The orders job is filling " + filling.what() + " from the stored rows, and has done "
                + Text.count(filling.done())
                + (filling.total() > filling.done() ? " of about " + Text.count(filling.total()) : "")
                + "; `lowwater wait` waits for that.";
    }
}
