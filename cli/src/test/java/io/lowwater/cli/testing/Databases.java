package io.lowwater.cli.testing;

import io.lowwater.cli.setup.Setup;
import io.lowwater.config.PostgresSettings;
import io.lowwater.config.Settings;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;

/**
 * Gives each pipeline on the shared server a database of its own. Each is a copy of one migrated template, which is several times
 * faster than running the migrations again.
 */
final class Databases {
    private static final String TEMPLATE = "migrated";

    private final Map<String, String> servers;

    /** Creates and migrates the template. */
    Databases(Map<String, String> servers) {
        this.servers = Map.copyOf(servers);
        execute(servers, "create database " + TEMPLATE);
        Setup.migrate(Settings.of(settings(TEMPLATE)));
    }

    /** Creates a database with a migrated schema, and returns the settings that reach the database. */
    Map<String, String> create(String name, String schema) {
        execute(servers, "create database " + name + " template " + TEMPLATE);
        // The last four statements renew what the migrations make anew for each schema.
        execute(settings(name), """
                alter schema %1$s rename to %2$s; set search_path = %2$s;
                alter function split_last_partition set search_path = %2$s, pg_temp;
                alter function drop_partitions set search_path = %2$s, pg_temp;
                update pipeline set id = default;
                update pipeline_secret set secret = md5(random()::text) || md5(random()::text)""".formatted(TEMPLATE, '"' + schema + '"'));
        return settings(name);
    }

    void drop(String name) {
        execute(servers, "drop database " + name + " with (force)");
    }

    private Map<String, String> settings(String name) {
        Map<String, String> settings = new HashMap<>(servers);
        settings.compute("postgres.url", (key, url) -> url.replaceFirst("/\\w+(?=\\?|$)", "/" + name));
        settings.put("postgres.schema", TEMPLATE);
        return settings;
    }

    private static void execute(Map<String, String> settings, String sql) {
        PostgresSettings postgres = Settings.of(settings).postgres();
        try (Connection connection = Database.connect(postgres)) {
            Sql.update(connection, sql);
        } catch (SQLException e) {
            throw Database.explain(postgres, e);
        }
    }
}
