package io.lowwater.cli.verify;

import io.lowwater.cli.term.Text;
import io.lowwater.cli.verify.scripts.Scripts;
import io.lowwater.config.Fingerprints;
import io.lowwater.config.SensorSettings;
import io.lowwater.core.Limits;
import io.lowwater.core.Times;
import io.lowwater.postgres.Sql;
import io.lowwater.sensors.store.WindowTables;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;

/**
 * Finds the stored readings that the replay lacks for a reason that is no fault: other settings stored them, or Kafka may have removed them.
 * The differences of the first kind are marked as spared, and those of the second are no longer compared.
 *
 * @param relation the name under which the windows are reported
 */
record SparedReadings(
        Connection connection, SensorSettings sensors, EarlierSettings earlier, Findings findings, String relation) {
    /** It needs the tables of windows.sql and, if readings are kept, of kept-readings.sql. */
    void spare(Account account) throws SQLException {
        Sql.update(connection, """
                create temporary table lost_readings
                    (kind text, sensor_id text collate "C", measure text, start bigint, stop bigint, readings bigint, removed boolean)""");
        List<String> subjects = sensors.measureNames().stream()
                .map(Fingerprints.MEASURE::concat)
                .toList();
        if (!account.hasRemovedFutureRecord() && !earlier.covers(subjects)) {
            return;
        }
        if (Sql.exists(connection, """
                select from compared_windows join earlier_settings on subject = ? || measure
                where pending and updated_at is not null and to_millis(window_start) <= newest_time""", Fingerprints.MEASURE)) {
            earlier.markNotYetCompared(subjects);
            earlier.markNotYetCompared(List.of(Fingerprints.ID_AND_TIME));
        }
        Map<String, Object> values = Map.of(
                "size",
                sensors.window().size(),
                "spares",
                earlier.spares(),
                "may_have_moved",
                EarlierSettings.coversCondition("r", "'" + Fingerprints.ID_AND_TIME + "'"),
                "measure_prefix",
                Fingerprints.MEASURE,
                "uncertain_through",
                account.hasRemovedFutureRecord() ? Limits.LATEST_TIME : Times.NONE,
                "removed_by",
                account.removedArrivedBy,
                "now",
                System.currentTimeMillis(),
                "inserted_by_hand",
                WindowTables.INSERTED_BY_HAND);
        boolean keeps = sensors.devices().keepsReadings();
        Scripts.run(connection, "lost-readings.sql", values);
        if (keeps) {
            Scripts.run(connection, "lost-kept-readings.sql", values);
        }
        Scripts.run(connection, "spare-windows.sql", values);
        if (keeps) {
            Scripts.run(connection, "spare-kept-readings.sql", values);
        }
        findings.losses(connection, relation, "reading_losses where kind = 'window'");
        findings.losses(connection, "sensor_readings", "reading_losses where kind = 'kept value'");
        findings.losses(connection, "late_readings", "reading_losses where kind = 'late reading'");
        long moved = Scripts.count(connection, "lost_readings where kind = 'moved'");
        if (moved > 0) {
            findings.note(
                    "A repair also leaves " + Text.count(moved, "other window")
                            + " alone, since the settings of the sensor id or the time may have changed, and the same readings would then count twice.");
        }
    }
}
