package io.lowwater.cli.trace;

import io.lowwater.cli.input.Parsed;
import io.lowwater.cli.term.Text;
import io.lowwater.core.Times;
import io.lowwater.format.JsonObject;
import java.io.PrintWriter;
import java.util.function.UnaryOperator;

/** Prints what happens to each record, in plain words or as JSON. */
final class Events {
    private final PrintWriter out;
    private final boolean json;
    private long line;
    private String day = "";

    public Events(PrintWriter out, boolean json) {
        this.out = out;
        this.json = json;
    }

    /** Starts a row of the input, and reports what of it is refused. */
    public void begin(Parsed row) {
        line = row.line();
        if (!row.problems().isEmpty() || (row.readings().isEmpty() && !row.hasReadChanges())) {
            heading(
                    row.problems().isEmpty()
                            ? "skipped: no record for this pipeline"
                            : row.readings().isEmpty() ? "a bad record" : "bad in part");
        }
        row.problems().forEach(this::rejected);
    }

    void rejected(String why) {
        event("rejected", why, event -> event.text("reason", why));
    }

    void heading(String record) {
        if (!json) {
            out.println("line " + line + ": " + Text.safe(record));
        }
    }

    /** Prints an explanation for a person, which the JSON output leaves out. */
    void remark(String words) {
        if (!json) {
            out.println("  " + " ".repeat(11) + Text.safe(words));
        }
    }

    void event(String name, String words, UnaryOperator<JsonObject> fields) {
        if (json) {
            out.println(Text.safeJson(
                    fields.apply(new JsonObject().number("line", line).text("event", name))
                            .toString()));
        } else {
            out.println("  " + name + " ".repeat(11 - name.length()) + Text.safe(words));
        }
    }

    /** A time in UTC. After the first, it goes without its date for as long as that stays the same. */
    String time(long millis) {
        String text = Times.iso(millis);
        String date = text.substring(0, text.indexOf('T') + 1);
        if (day.isEmpty()) {
            day = date;
            return text;
        }
        return date.equals(day) ? text.substring(date.length(), text.length() - 1) : text;
    }
}
