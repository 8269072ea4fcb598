package io.lowwater.postgres;

import io.lowwater.LowwaterException;
import io.lowwater.config.Settings;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The settings that the stored rows were made with, and the name of the pipeline that the schema belongs to. */
public final class PinnedSettings {
    public static final Privileges PRIVILEGES = new Privileges("pinned_settings", "select, insert, update");

    private static final String NAME = "name";

    private PinnedSettings() {}

    /** The pipeline's name as a pinned setting. Unlike the others, it is fixed before any row is stored. */
    public static Map<String, String> owner(Settings settings) {
        return Map.of(NAME, settings.name());
    }

    /** Refuses a window shape, a kind of time or a bound that differs from the recorded one, and changes nothing. */
    public static void check(Connection connection, Settings settings) throws SQLException {
        Map<String, String> all = new HashMap<>(settings.sensors().pinnedWithKeeping());
        settings.orders().joins().forEach(join -> all.putAll(join.asSettings()));
        refuseAny(conflicts(connection, all));
    }

    /** One message for each of the settings that differs from the one that the table's rows were made with. */
    public static List<String> conflicts(Connection connection, Map<String, String> settings, String table)
            throws SQLException {
        return Sql.exists(connection, "select from " + table) ? conflicts(connection, settings) : List.of();
    }

    /** One message for each of the settings that differs from the recorded one. */
    public static List<String> conflicts(Connection connection, Map<String, String> settings) throws SQLException {
        List<String> differences = new ArrayList<>();
        Sql.each(connection, "select key, value from pinned_settings order by key", row -> {
            String key = row.getString(1);
            String pinned = row.getString(2);
            String given = settings.getOrDefault(key, pinned);
            if (given.equals(pinned)) {
                return;
            }
            differences.add(
                    key.equals(NAME)
                            ? "name is " + given + ", but the schema belongs to the pipeline " + pinned
                                    + "; give this one its own postgres.schema or, if it is the same pipeline, stop its jobs and give `lowwater init` or `up` the option --rename-from "
                                    + pinned
                            : key + " is " + given + ", but the stored rows were made with " + pinned
                                    + "; set it back, or start a second pipeline with its own name, postgres.schema and DWD topics");
        });
        return differences;
    }

    /** Refuses settings that differ from the recorded ones, and keeps those from changing until the transaction ends. */
    static void hold(Connection connection, Map<String, String> settings) throws SQLException {
        Catalog.holdHorizons(connection);
        refuseAny(conflicts(connection, settings));
    }

    /** Records a setting that has not been recorded yet. */
    public static void record(Connection connection, String key, String value) throws SQLException {
        Sql.update(connection, "insert into pinned_settings values (?, ?) on conflict do nothing", key, value);
    }

    /** Gives the schema to the pipeline, or refuses if it belongs to another. */
    public static void claim(Connection connection, Settings settings) throws SQLException {
        record(connection, NAME, settings.name());
        refuseAny(conflicts(connection, owner(settings)));
    }

    /** Gives the schema to the pipeline if it belongs to one of the earlier name. Returns whether it did. */
    public static boolean rename(Connection connection, String earlier, Settings settings) throws SQLException {
        return Sql.update(
                        connection,
                        "update pinned_settings set value = ? where key = ? and value = ?",
                        settings.name(),
                        NAME,
                        earlier)
                > 0;
    }

    /** Records the settings that the table's rows are made with, or refuses them if stored rows were made with others. */
    public static void pin(Connection connection, Map<String, String> settings, String table) throws SQLException {
        refuseAny(conflicts(connection, settings, table));
        boolean changes = !conflicts(connection, settings).isEmpty();
        connection.setAutoCommit(false);
        if (changes) {
            // A job that still runs with the recorded settings may be storing the table's first row.
            Catalog.excludeWriters(connection);
            refuseAny(conflicts(connection, settings, table));
        }
        for (Map.Entry<String, String> setting : new TreeMap<>(settings).entrySet()) {
            Sql.update(
                    connection,
                    "insert into pinned_settings values (?, ?) on conflict (key) do update set value = excluded.value",
                    setting.getKey(),
                    setting.getValue());
        }
        connection.setAutoCommit(true);
    }

    public static void refuseAny(List<String> conflicts) {
        if (!conflicts.isEmpty()) {
            throw new Conflict(conflicts.get(0));
        }
    }

    /** A setting differs from the recorded one. No restart of a job cures that. */
    public static final class Conflict extends LowwaterException {
        Conflict(String message) {
            super(message);
        }
    }
}
