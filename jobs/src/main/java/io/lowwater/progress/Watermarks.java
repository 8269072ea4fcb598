package io.lowwater.progress;

import io.lowwater.core.Limits;
import io.lowwater.core.Times;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;

/** The stored watermarks, from which the views derive {@code status} and {@code match_status}. */
public final class Watermarks {
    /** The stage of the sensors job. A join's stage is its name. */
    public static final String SENSORS = "sensors";

    private Watermarks() {}

    /** The lowest watermark among the stage's tasks, or {@link Times#NONE}. */
    public static long of(Connection connection, String stage) throws SQLException {
        return Sql.one(
                connection,
                "select to_millis(min(watermark)) from watermarks where stage = ?",
                row -> Sql.longOr(row, 1, Times.NONE),
                stage);
    }

    /** Stores one task's watermark, and forgets the tasks that a lower parallelism no longer has. */
    public static void advance(Connection connection, String stage, TaskWatermark mark) throws SQLException {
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
