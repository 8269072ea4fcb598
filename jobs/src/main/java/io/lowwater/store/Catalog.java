package io.lowwater.store;

import io.lowwater.LowwaterException;
import io.lowwater.config.JoinSettings;
import io.lowwater.config.SensorSettings;
import io.lowwater.result.TaskWatermark;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.TreeMap;

/** What the database knows of its pipeline: its id, its horizon and the settings behind its rows. */
public final class Catalog {
    private Catalog() {}

    public static String pipelineId(Connection connection) throws SQLException {
        return Sql.one(connection, "select id from pipeline", row -> row.getString(1));
    }

    /** The event times behind which results are pruned; {@link TaskWatermark#NONE} where nothing is. */
    public record Horizons(long windows, long orders) {}

    /** The horizons, which stay put until the commit. */
    public static Horizons horizons(Connection connection) throws SQLException {
        return Sql.one(
                connection,
                "select * from hold_horizons()",
                row -> new Horizons(Sql.longOr(row, 1, TaskWatermark.NONE), Sql.longOr(row, 2, TaskWatermark.NONE)));
    }

    /** Records the window's shape and kind of time, or refuses them if stored windows have others. */
    public static void pin(Connection connection, SensorSettings sensors) throws SQLException {
        pin(connection, sensors.pinned(), "window_rows");
    }

    /** Records the join's bounds, or refuses them if stored rows have others. */
    public static void pin(Connection connection, JoinSettings join) throws SQLException {
        pin(connection, join.asSettings(), JoinTable.of(join.partners()).rows());
        Sql.update(connection, """
                insert into join_bounds values (?, ? * interval '1 millisecond', ? * interval '1 millisecond')
                on conflict (stage) do update
                set lower_bound = excluded.lower_bound, upper_bound = excluded.upper_bound""", join.partners().word(), join.lower(), join.upper());
    }

    /** Refuses settings that differ from the recorded ones, and changes nothing. */
    public static void check(Connection connection, Map<String, String> settings) throws SQLException {
        Map<String, String> pinned = new TreeMap<>();
        Sql.each(
                connection,
                "select key, value from pinned_settings",
                row -> pinned.put(row.getString(1), row.getString(2)));
        pinned.forEach((key, value) -> {
            if (!settings.getOrDefault(key, value).equals(value)) {
                throw new LowwaterException(key + " is " + settings.get(key) + ", but the stored rows were made with "
                        + value + "; set it back, or start a second pipeline with its own name and postgres.schema");
            }
        });
    }

    private static void pin(Connection connection, Map<String, String> settings, String table) throws SQLException {
        if (Sql.exists(connection, "select from " + table)) {
            check(connection, settings);
        }
        for (Map.Entry<String, String> setting : settings.entrySet()) {
            Sql.update(
                    connection,
                    "insert into pinned_settings values (?, ?) on conflict (key) do update set value = excluded.value",
                    setting.getKey(),
                    setting.getValue());
        }
    }
}
