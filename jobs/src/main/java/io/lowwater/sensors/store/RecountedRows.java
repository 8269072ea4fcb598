package io.lowwater.sensors.store;

import io.lowwater.config.WindowShape;
import io.lowwater.postgres.Sql;
import io.lowwater.sensors.window.Figures;
import io.lowwater.sensors.window.WindowShare.WindowId;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Reads the totals that a {@link Recount} builds on. */
final class RecountedRows {
    private RecountedRows() {}

    /** The recounted rows among the runs' windows. */
    static Map<WindowId, Figures> load(Connection connection, WindowShape shape, List<WindowRun> runs)
            throws SQLException {
        return totals(connection, shape, runs, "recounted");
    }

    /** The totals of the rows among the runs' windows, recounted or not, that have a measure besides the named ones. */
    static Map<WindowId, Figures> withUnnamedMeasures(
            Connection connection, WindowShape shape, List<WindowRun> runs, List<String> named) throws SQLException {
        return totals(
                connection,
                shape,
                runs,
                "not (other_measures || case when readings > 0 then array['temperature'] end) <@ ?::text[]",
                (Object) named.toArray(String[]::new));
    }

    private static Map<WindowId, Figures> totals(
            Connection connection,
            WindowShape shape,
            List<WindowRun> runs,
            String condition,
            Object... conditionParameters)
            throws SQLException {
        List<Object> parameters = new ArrayList<>(List.<Object>of(
                Sql.texts(runs, WindowRun::sensorId),
                Sql.longs(runs, run -> shape.start(run.first())),
                Sql.longs(runs, run -> shape.start(run.last()))));
        Collections.addAll(parameters, conditionParameters);
        Map<WindowId, Figures> rows = new HashMap<>();
        // The offset keeps the planner from joining by sensor alone, which would read all of a sensor's history.
        String query = """
                select sensor_id, to_millis(window_start), %s
                from unnest(?::text[], ?::bigint[], ?::bigint[]) as i (id, first, last),
                     lateral (select * from window_rows
                              where sensor_id = i.id and window_start between from_millis(i.first) and from_millis(i.last)
                                and %s offset 0) w""".formatted(WindowColumns.TOTALS, condition);
        Sql.each(
                connection,
                query,
                row -> rows.put(WindowRows.window(row), WindowColumns.totals(row, 3)),
                parameters.toArray());
        return rows;
    }
}
