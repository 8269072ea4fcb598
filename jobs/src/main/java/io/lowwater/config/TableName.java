package io.lowwater.config;

/** A table of a source database. A part that the source or its message does not have is empty. */
public record TableName(String database, String schema, String table) {
    /** The table of a message that names none. */
    public static final TableName NONE = new TableName("", "", "");

    /** Its parts, between dots. */
    @Override
    public String toString() {
        return withDot(withDot(database, schema), table);
    }

    private static String withDot(String first, String second) {
        return first.isEmpty() || second.isEmpty() ? first + second : first + "." + second;
    }
}
