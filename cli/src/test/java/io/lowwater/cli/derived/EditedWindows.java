package io.lowwater.cli.derived;

import io.lowwater.cli.testing.DerivedResults;
import io.lowwater.cli.testing.DerivedResults.Window;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.postgres.Sql;
import io.lowwater.progress.TaskWatermark;
import io.lowwater.progress.Watermarks;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** Writes windows straight into their table, with no job, and remembers all that it has written. */
final class EditedWindows {
    static final String TEMPERATURE = "temperature";
    static final String HUMIDITY = "humidity";

    private final Pipeline pipeline;
    private final Connection connection;
    private final long size;
    private final Map<List<Object>, List<Window>> rows = new HashMap<>();

    EditedWindows(Pipeline pipeline, Connection connection) {
        this.pipeline = pipeline;
        this.connection = connection;
        size = pipeline.settings().sensors().window().size();
    }

    /** Gives the window two readings of each measure, from the value to one more. A null value leaves its measure out. */
    void put(String sensor, long start, Integer temperature, Integer humidity) throws SQLException {
        List<Window> measures = new ArrayList<>();
        Optional.ofNullable(temperature).ifPresent(value -> measures.add(window(sensor, TEMPERATURE, start, value)));
        Optional.ofNullable(humidity).ifPresent(value -> measures.add(window(sensor, HUMIDITY, start, value)));
        rows.put(List.of(sensor, start), measures);
        double value = Objects.requireNonNullElse(temperature, 0);
        Sql.update(connection, """
                insert into window_rows (sensor_id, window_start, window_end, min_temperature, min_at, max_temperature, sum_temperature,
                                         latest_temperature, latest_at, readings, other_measures, other_figures)
                select ?, t, t + ? * interval '1 ms', v, t, v + 1, 2 * v + 1, v, t, ?, case when h is not null then array['humidity'] end,
                       case when h is not null then array[h, to_millis(t), h + 1, 2 * h + 1, h, to_millis(t), 2, 0] end
                from (values (from_millis(?), ?::float8, ?::float8)) i (t, v, h)
                on conflict (sensor_id, window_start) do update
                set (min_temperature, max_temperature, sum_temperature, readings, other_measures, other_figures, updated_at) = (excluded.min_temperature,
                    excluded.max_temperature, excluded.sum_temperature, excluded.readings, excluded.other_measures, excluded.other_figures, now())""", sensor, size, temperature == null ? 0 : 2, start, value, humidity);
    }

    void delete(String sensor, long start) throws SQLException {
        rows.remove(List.of(sensor, start));
        Sql.update(
                connection,
                "delete from window_rows where sensor_id = ? and window_start = from_millis(?)",
                sensor,
                start);
    }

    /** Stores a watermark that has expired the windows before the time. */
    void expireBefore(long time) throws SQLException {
        Watermarks.advance(connection, Watermarks.SENSORS, new TaskWatermark(0, 1, time + 60_000));
    }

    DerivedResults expected() {
        return new DerivedResults(
                pipeline, rows.values().stream().flatMap(List::stream).toList());
    }

    private Window window(String sensor, String measure, long start, long value) {
        return new Window(sensor, measure, start, start + size, value, start, value + 1, 2 * value + 1, 2);
    }
}
