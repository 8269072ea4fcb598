package io.lowwater.sensors.alerts;

import io.lowwater.core.Times;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/** A silence brings no change of a window, so each sensor has a time at which it is looked at, once the pipeline's present has reached that. */
public final class SilenceChecks {
    private SilenceChecks() {}

    /** The last time of which it is known that every reading then in Kafka is stored, or {@link Times#NONE}. */
    public static long present(Connection connection) throws SQLException {
        return Sql.one(
                connection, "select to_millis(present) from derived_state", row -> Sql.longOr(row, 1, Times.NONE));
    }

    public static void advancePresent(Connection connection, long time) throws SQLException {
        Sql.update(connection, "update derived_state set present = greatest(present, from_millis(?))", time);
    }

    /** Up to so many sensors whose check is due at the time. */
    public static List<String> due(Connection connection, long time, int most) throws SQLException {
        return Sql.list(
                connection,
                "select sensor_id from silence_checks where due <= from_millis(?) order by due limit ?",
                row -> row.getString(1),
                Sql.atLeastEarliest(time),
                most);
    }

    /** Sets each sensor's next check. One without a time gets none. */
    static void schedule(Connection connection, Map<String, OptionalLong> checks) throws SQLException {
        if (checks.isEmpty()) {
            return;
        }
        Sql.update(
                connection,
                """
                with given as (select id, from_millis(nullif(due, ?)) as due from unnest(?::text[], ?::bigint[]) as i (id, due)),
                     ended as (delete from silence_checks where sensor_id = any (array(select id from given where due is null)))
                insert into silence_checks select id, due from given where due is not null
                on conflict (sensor_id) do update set due = excluded.due""",
                Times.NONE,
                checks.keySet().toArray(String[]::new),
                Sql.longs(checks.values(), due -> due.orElse(Times.NONE)));
    }
}
