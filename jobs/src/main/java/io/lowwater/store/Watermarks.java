package io.lowwater.store;

import io.lowwater.ingest.Limits;
import io.lowwater.result.TaskWatermark;
import java.sql.Connection;
import java.sql.SQLException;

/** The stored watermarks, from which the views derive {@code status} and {@code match_status}. */
public final class Watermarks {
    /** The stage of the sensors job. A join's stage is the word for its partners. */
    public static final String SENSORS = "sensors";

    private Watermarks() {}

    /** The least of the stage's tasks, or {@link TaskWatermark#NONE}. */
    public static long of(Connection connection, String stage) throws SQLException {
        return Sql.one(
                connection,
                "select to_millis(min(watermark)) from watermarks where stage = ?",
                row -> Sql.longOr(row, 1, TaskWatermark.NONE),
                stage);
    }

    static void advance(Connection connection, String stage, TaskWatermark mark) throws SQLException {
        if (mark.watermark() < Limits.EARLIEST_TIME) {
            return;
        }
        Sql.update(connection, """
                with gone as (delete from watermarks where stage = ? and task >= ?)
                insert into watermarks as w (stage, task, watermark) values (?, ?, from_millis(?))
                on conflict (stage, task) do update set watermark = excluded.watermark, updated_at = now()
                where excluded.watermark > w.watermark""", stage, mark.tasks(), stage, mark.task(), mark.watermark());
    }
}
