package io.lowwater.cli.verify.source;

import io.lowwater.LowwaterException;
import io.lowwater.cli.verify.source.Dialect.Listed;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamDeclaration;
import io.lowwater.config.StreamSettings;
import io.lowwater.config.TableName;
import io.lowwater.config.TablePattern;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Finds the streams' tables in the source, reads them, and explains the source's failures.
 *
 * @param optional the streams that the source need not have a table for
 */
record SourceDatabase(Settings settings, SourceUrl url, Set<StreamDeclaration> optional) {
    private static final int MYSQL_UNKNOWN_DATABASE = 1049;

    /** MySQL's error codes for a database, a table, a column and an operation that the user has no privilege for. */
    private static final Set<Integer> MYSQL_ACCESS_DENIED = Set.of(1044, 1142, 1143, 1227);

    /** The streams of the built-in joins that are switched on. */
    static List<StreamSettings> compared(Settings settings) {
        return settings.dwd().streams().stream()
                .filter(stream -> stream.declaration().isBuiltIn())
                .toList();
    }

    /** Fails unless the source can be reached, and has the tables and columns that the settings name. */
    void probe() {
        read(List.of(), row -> {});
    }

    /**
     * Streams rows from one snapshot, on a connection that ends with the reading.
     *
     * @param orderIds the orders that are wanted, or null for all; rows of other orders may come too
     */
    List<SourceTable.Tally> read(@Nullable List<String> orderIds, Consumer<SourceRow> rows) {
        try (Connection connection = url.dialect()
                .connect(url.address(), url.options(), settings.postgres().timeout())) {
            url.dialect().beginReading(connection);
            List<SourceTable.Tally> tallies = new ArrayList<>();
            for (SourceTable table : tables(connection)) {
                tallies.add(table.read(orderIds, rows));
            }
            return tallies;
        } catch (SQLException e) {
            throw explain(e);
        }
    }

    private List<SourceTable> tables(Connection connection) throws SQLException {
        List<Listed> listed = url.dialect().tables(connection);
        List<SourceTable> tables = new ArrayList<>();
        for (StreamSettings stream : compared(settings)) {
            for (TablePattern item : stream.tables()) {
                if (!optional.contains(stream.declaration())
                        && listed.stream().noneMatch(table -> table.isNamedBy(item))) {
                    throw new LowwaterException("the source " + url.address() + " has no table " + item
                            + " that this user can see; correct "
                            + stream.declaration().prefix()
                            + ".table or the database in --source, or grant SELECT on the table");
                }
            }
            for (Listed table : listed) {
                // A partition's rows are read through its parent, if the stream has that too.
                if (stream.tables().stream().anyMatch(table::isNamedBy)
                        && takes(stream, table.name())
                        && table.ancestors().stream().noneMatch(parent -> takes(stream, parent))) {
                    tables.add(new SourceTable(connection, url.dialect(), settings, stream, table));
                }
            }
        }
        return tables;
    }

    private boolean takes(StreamSettings stream, TableName table) {
        return settings.dwd().readerOf(settings.dwd().streams(), table).equals(Optional.of(stream));
    }

    /** The driver's exception is not kept as the cause, since causes are logged whole. */
    private LowwaterException explain(SQLException e) {
        String said = SourceUrl.withoutPassword(
                String.valueOf(e.getMessage()).lines().findFirst().orElse(""));
        String state = Objects.requireNonNullElse(e.getSQLState(), "");
        String source = "the source " + url.address();
        String message;
        // MySQL's driver gives this refusal no code of its own.
        if (said.contains("RSA public key")) {
            message = source
                    + " takes this user's password only encrypted; add sslMode=verify-full to --source, or, on a network that you trust, allowPublicKeyRetrieval=true";
        } else if (state.startsWith("28") || state.equals("08004")) {
            message = source + " refused the login (" + said + "); check user= in --source, and --source-password-file";
        } else if (state.equals("3D000") || e.getErrorCode() == MYSQL_UNKNOWN_DATABASE) {
            message = source + " has no such database; correct --source";
        } else if (state.equals("42501") || MYSQL_ACCESS_DENIED.contains(e.getErrorCode())) {
            message = source + " refused (" + said + "); use a user with SELECT on all rows and columns of the tables";
        } else if (state.startsWith("08") || state.isEmpty()) {
            message = "cannot reach " + source + " (" + said + "); start it, or correct --source";
        } else {
            message = source + " failed: " + said;
        }
        return new LowwaterException(message);
    }
}
