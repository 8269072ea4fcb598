package io.lowwater.dwd.source;

import io.lowwater.core.Limits;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import org.jspecify.annotations.Nullable;

/** What differs between the kinds of source database. */
interface Dialect {
    /** One character more than can be stored of a text. No more of it is selected, so that no value can fill the heap. */
    int LONGEST_TEXT = Limits.EXTRA_BYTES + 1;

    /** The same for JSON, of which a stream may need only a part. */
    int LONGEST_JSON = 8 * LONGEST_TEXT;

    /** Returns null if the driver does not take the address. */
    @Nullable
    Connection connect(String address, Properties options, Duration timeout) throws SQLException;

    /** Starts a read-only transaction, in which times are printed in UTC. */
    void begin(Connection connection) throws SQLException;

    /** A query for the server's clock, in epoch milliseconds. */
    String clockQuery();

    List<SourceTable> tables(Connection connection) throws SQLException;

    List<SourceColumn> columns(Connection connection, SourceTable table) throws SQLException;

    String quote(String name);

    /** What follows {@code from} to read the table's own rows. */
    String from(SourceTable table);

    /** What to bind for the text of a {@link SourceColumn#keyExpression}. */
    Object parameter(SourceColumn column, String text);

    /** The condition that a row's key is greater than the given one. It adds what is to be bound to the list. */
    String isAfter(List<String> quotedColumns, List<Object> key, List<Object> parameters);
}
