package io.lowwater.cli.input;

import java.util.HashSet;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Undoes what a spreadsheet does to ids that it takes for numbers, or refuses them where that cannot be done. */
final class IdNotation {
    private static final Pattern WHOLE = Pattern.compile("(\\d+)[.,]00?");
    private static final Pattern FRACTION = Pattern.compile("\\d+[.,]\\d+");
    private static final Pattern ROUNDED = Pattern.compile("\\d([.,]\\d+)?[eE]\\+\\d+");

    /** The fields with ids such as 1.1, among which 1.0 is no damaged 1. */
    private final Set<String> fractional = new HashSet<>();

    /** Takes note of one id. */
    void add(String field, String id, long line) {
        if (id.indexOf('+') > 0 && ROUNDED.matcher(id).matches()) {
            throw new Unclear("on line " + line + ", " + field + " is '" + id
                    + "': a spreadsheet has dropped digits, so different ids "
                    + "would become one. Export the file again, with that column formatted as text");
        }
        if (hasMark(id) && FRACTION.matcher(id).matches() && !WHOLE.matcher(id).matches()) {
            fractional.add(field);
        }
    }

    String read(String field, String id) {
        Matcher whole = hasMark(id) && !fractional.contains(field) ? WHOLE.matcher(id) : null;
        return whole != null && whole.matches() ? whole.group(1) : id;
    }

    private static boolean hasMark(String id) {
        return id.indexOf('.') > 0 || id.indexOf(',') > 0;
    }
}
