package io.lowwater.dwd.source;

import io.lowwater.config.TableName;
import io.lowwater.config.TablePattern;
import java.util.List;

/**
 * A table of a source database.
 *
 * @param quoted its name in SQL
 * @param ancestors the partitioned tables whose rows include its own
 * @param isElsewhere whether it is in another database than the one that the URL names
 */
public record SourceTable(
        TableName name, String quoted, boolean isPartitioned, List<TableName> ancestors, boolean isElsewhere) {
    /** A server may hold unrelated databases with the same tables, so a pattern must name another database to reach into it. */
    public boolean isNamedBy(TablePattern pattern) {
        return pattern.matches(name) && (!isElsewhere || pattern.toString().contains("."));
    }
}
