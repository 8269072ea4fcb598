package io.lowwater.flink;

import java.sql.BatchUpdateException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.apache.flink.connector.jdbc.internal.executor.JdbcBatchStatementExecutor;
import org.jspecify.annotations.Nullable;

/**
 * Runs the JDBC connector's batch executor inside a writer's own transaction. The connector's sink would use a connection of its own, give
 * up after a few retries, and check no pinned setting. Here a batch is retried and checked with everything else that the transaction writes.
 */
public final class JdbcBatch {
    private JdbcBatch() {}

    /** Executes the statement once for each element. Every parameter is bound as text, for the statement to cast. */
    public static <T> void execute(
            Connection connection, String sql, List<T> elements, Function<T, List<@Nullable Object>> parameters)
            throws SQLException {
        JdbcBatchStatementExecutor<T> executor = JdbcBatchStatementExecutor.simple(sql, (statement, element) -> {
            int index = 1;
            for (Object parameter : parameters.apply(element)) {
                statement.setString(index++, parameter == null ? null : parameter.toString());
            }
        });
        executor.prepareStatements(connection);
        try {
            for (T element : elements) {
                executor.addToBatch(element);
            }
            executor.executeBatch();
        } catch (BatchUpdateException e) {
            // The batch's own message quotes the statement with its values, which may be personal data.
            throw Objects.requireNonNullElse(e.getNextException(), e);
        } finally {
            executor.closeStatements();
        }
    }
}
