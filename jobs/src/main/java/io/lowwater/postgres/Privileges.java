package io.lowwater.postgres;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/** What a job's role must be allowed to do to one table, or to a function with its argument types, such as {@code "select, insert"}. */
public record Privileges(String table, String needed) {
    /** Each of them that the connection's role lacks, as in "update on TABLE". */
    public List<String> missing(Connection connection) throws SQLException {
        return Sql.list(
                connection,
                "select privilege from unnest(string_to_array(?, ', ')) as privilege where not has_"
                        + (table.endsWith(")") ? "function" : "table") + "_privilege(?::text, privilege)",
                row -> row.getString(1) + " on " + table,
                needed,
                table);
    }
}
