package io.lowwater.config;

import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One item of a stream's {@code table} setting: a table, alone or after its schema, its database or both. In an item with
 * {@code *}, that stands for any part of a name, and case is ignored.
 */
public final class TablePattern {
    private final String text;
    private final Pattern pattern;

    public TablePattern(String text) {
        this.text = text;
        pattern = Pattern.compile(
                Stream.of(text.split("\\*", -1)).map(Pattern::quote).collect(Collectors.joining("[^.]*")),
                text.contains("*") ? Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE : 0);
    }

    public boolean matches(TableName name) {
        return Stream.of(
                        name.table(),
                        name.schema() + "." + name.table(),
                        name.database() + "." + name.table(),
                        name.toString())
                .anyMatch(form -> pattern.matcher(form).matches());
    }

    /** Whether it has a {@code *}, and so may stand for several tables. */
    public boolean hasWildcard() {
        return text.contains("*");
    }

    /** Of two items that match a table, the one with the greater number takes it. */
    int specificity() {
        return hasWildcard() ? text.length() : Integer.MAX_VALUE;
    }

    @Override
    public String toString() {
        return text;
    }
}
