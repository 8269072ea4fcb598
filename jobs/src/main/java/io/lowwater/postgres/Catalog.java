package io.lowwater.postgres;

import io.lowwater.LowwaterException;
import io.lowwater.config.Settings;
import io.lowwater.core.Limits;
import io.lowwater.core.Times;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What the database knows of its pipeline: its id, its horizons, and the settings that its rows were made with. */
public final class Catalog {
    private Catalog() {}

    public static String pipelineId(Connection connection) throws SQLException {
        return Sql.one(connection, "select id from pipeline", row -> row.getString(1));
    }

    /** The event times behind which results are pruned; {@link Times#NONE} where nothing is. */
    public record Horizons(long windows, long orders) {}

    /** Reads the horizons, and keeps {@code prune} from moving them until the transaction ends. */
    public static Horizons holdHorizons(Connection connection) throws SQLException {
        return Sql.one(
                connection,
                "select * from hold_horizons()",
                row -> new Horizons(Sql.longOr(row, 1, Times.NONE), Sql.longOr(row, 2, Times.NONE)));
    }

    /** Waits for the transactions that hold the horizons, and moves them on. They never move back. */
    public static void moveHorizons(Connection connection, Horizons to) throws SQLException {
        Sql.update(connection, "select pg_advisory_xact_lock('pipeline'::regclass::oid::bigint)");
        Sql.update(connection, """
                update pipeline set window_horizon = greatest(window_horizon, from_millis(?)),
                                    order_horizon = greatest(order_horizon, from_millis(?))""", to.windows() < Limits.EARLIEST_TIME ? null : to.windows(), to.orders());
    }

    /** Refuses a window shape, a kind of time or a bound that differs from the recorded one, and changes nothing. */
    public static void checkPinned(Connection connection, Settings settings) throws SQLException {
        Map<String, String> all = new HashMap<>(settings.sensors().pinned());
        settings.orders().joins().forEach(join -> all.putAll(join.asSettings()));
        refuseAny(differences(connection, all));
    }

    /** One message for each of the settings that differs from the one that the table's rows were made with. */
    public static List<String> conflicts(Connection connection, Map<String, String> settings, String table)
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

    /** Records the settings that the table's rows are made with, or refuses them if stored rows were made with others. */
    public static void pin(Connection connection, Map<String, String> settings, String table) throws SQLException {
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
