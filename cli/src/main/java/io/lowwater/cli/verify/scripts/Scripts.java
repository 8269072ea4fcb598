package io.lowwater.cli.verify.scripts;

import io.lowwater.postgres.Sql;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import java.util.Objects;

/** Runs the batch queries, which are resources beside this class. */
public final class Scripts {
    private Scripts() {}

    /** Each {@code ${name}} is replaced by a number, by SQL, or by a name that the settings have checked, never by a record's text. */
    public static void run(Connection connection, String name, Map<String, Object> values) throws SQLException {
        try (InputStream in = Objects.requireNonNull(Scripts.class.getResourceAsStream(name));
                Statement statement = connection.createStatement()) {
            String script = new String(in.readAllBytes(), StandardCharsets.UTF_8);
            for (Map.Entry<String, Object> value : values.entrySet()) {
                Object given = value.getValue();
                script = script.replace(
                        "${" + value.getKey() + "}",
                        given instanceof Long ? "(" + given + "::bigint)" : given.toString());
            }
            statement.execute(script);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static long count(Connection connection, String rows) throws SQLException {
        return Sql.number(connection, "select count(*) from " + rows);
    }
}
