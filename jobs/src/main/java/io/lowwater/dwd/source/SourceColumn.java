package io.lowwater.dwd.source;

/**
 * A column of a source table.
 *
 * @param type its type in the source's catalog, or that of its elements
 * @param fractionDigits the digits that a time has after its point
 * @param isLogged whether the database's log has its values, which PostgreSQL's lacks for a generated column
 * @param expression selects its value as the text that {@link SourceValues} reads
 * @param keyExpression selects its value as text by which {@link Dialect#parameter} finds the row again
 */
public record SourceColumn(
        String name,
        String type,
        ValueKind kind,
        boolean isArray,
        int fractionDigits,
        boolean isLogged,
        String expression,
        String keyExpression) {
    /** Whether the field is this column, or lies within it. */
    public boolean holds(String field) {
        return field.equals(name)
                || ((isArray || kind == ValueKind.JSON)
                        && (field.startsWith(name + ".") || field.startsWith(name + "[")));
    }
}
