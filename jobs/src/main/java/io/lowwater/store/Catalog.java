package io.lowwater.store;

import io.lowwater.LowwaterException;
import io.lowwater.config.JoinSettings;
import io.lowwater.config.SensorSettings;
import io.lowwater.result.TaskWatermark;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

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
        refuseAny(differences(connection, settings));
    }

    /** One message for each setting of the windows that {@code pin} would refuse. */
    public static List<String> conflicts(Connection connection, SensorSettings sensors) throws SQLException {
        return conflicts(connection, sensors.pinned(), "window_rows");
    }

    /** One message for each bound of the join that {@code pin} would refuse. */
    public static List<String> conflicts(Connection connection, JoinSettings join) throws SQLException {
        return conflicts(
                connection, join.asSettings(), JoinTable.of(join.partners()).rows());
    }

    private static List<String> conflicts(Connection connection, Map<String, String> settings, String table)
            throws SQLException {
        return Sql.exists(connection, "select from " + table) ? differences(connection, settings) : List.of();
    }

    private static List<String> differences(Connection connection, Map<String, String> settings) throws SQLException {
        List<String> differences = new ArrayList<>();
        Sql.each(connection, "select key, value from pinned_settings order by key", row -> {
            String key = row.getString(1);
            String pinned = row.getString(2);
            if (!settings.getOrDefault(key, pinned).equals(pinned)) {
                differences.add(key + " is " + settings.get(key) + ", but the stored rows were made with " + pinned
                        + "; set it back, or start a second pipeline with its own name and postgres.schema");
            }
        });
        return differences;
    }

    private static void refuseAny(List<String> conflicts) {
        if (!conflicts.isEmpty()) {
            throw new LowwaterException(conflicts.get(0));
        }
    }

    private static void pin(Connection connection, Map<String, String> settings, String table) throws SQLException {
        refuseAny(conflicts(connection, settings, table));
        for (Map.Entry<String, String> setting : settings.entrySet()) {
            Sql.update(
                    connection,
                    "insert into pinned_settings values (?, ?) on conflict (key) do update set value = excluded.value",
                    setting.getKey(),
                    setting.getValue());
        }
    }
}
