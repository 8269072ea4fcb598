package io.lowwater.cli.verify.source;

import io.lowwater.config.TableName;
import io.lowwater.config.TablePattern;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Properties;

/** What differs between the kinds of source database. */
interface Dialect {
    /**
     * A table of the source.
     *
     * @param from its quoted name, for a from-clause
     * @param ancestors the partitioned tables whose rows include its own
     * @param elsewhere whether it is in another database than the one that the URL names
     */
    record Listed(TableName name, String from, List<TableName> ancestors, boolean elsewhere) {
        /** A server may hold unrelated databases with the same tables, so an item must name another database to reach into it. */
        boolean isNamedBy(TablePattern item) {
            return item.matches(name) && (!elsewhere || item.toString().contains("."));
        }
    }

    Connection connect(String address, Properties options, Duration timeout) throws SQLException;

    /** Starts a read-only transaction that sees one snapshot. */
    void beginReading(Connection connection) throws SQLException;

    List<Listed> tables(Connection connection) throws SQLException;

    /** Tells how to read a column, from its type as the driver names it and as one of {@link java.sql.Types}. */
    Column column(String name, String type, int jdbcType, int precision);
}
