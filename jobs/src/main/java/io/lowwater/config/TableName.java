package io.lowwater.config;

import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A table of a source database. A part that the source or its message does not have is empty. */
public record TableName(String database, String schema, String table) {
    /** The table of a message that names none. */
    public static final TableName NONE = new TableName("", "", "");

    /** Its parts, between dots. */
    @Override
    public String toString() {
        return Stream.of(database, schema, table)
                .filter(part -> !part.isEmpty())
                .collect(Collectors.joining("."));
    }
}
