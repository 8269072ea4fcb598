package io.lowwater.cli.connectors;

import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;

/** The source database: a server of the test's own that holds the shop's three tables. */
interface ShopDatabase extends AutoCloseable {
    /** The zone of the shop's wall-clock times, as in the example settings. */
    ZoneId ZONE = ZoneId.of("Asia/Shanghai");

    /** The password of the user {@code cdc}, as in the examples. */
    String PASSWORD = "change-me";

    int port();

    /** The administrator's connection, whose session is in {@link #ZONE}. */
    Connection connection();

    /** The URL with which the connector's user reads the shop. */
    String readerUrl();

    default void execute(String sql) throws SQLException {
        try (Statement statement = connection().createStatement()) {
            statement.execute(sql);
        }
    }

    /** Each row's columns as text. */
    default List<List<String>> rows(String sql) throws SQLException {
        return Sql.list(connection(), sql, row -> {
            List<String> cells = new ArrayList<>();
            for (int column = 1; column <= row.getMetaData().getColumnCount(); column++) {
                cells.add(row.getString(column));
            }
            return cells;
        });
    }
}
