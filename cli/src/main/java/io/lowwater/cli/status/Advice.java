package io.lowwater.cli.status;

import io.lowwater.cli.changes.ChangeReport;
import io.lowwater.config.Durations;
import io.lowwater.config.Measure;
import io.lowwater.config.SensorSettings;
import io.lowwater.config.Settings;
import io.lowwater.core.Times;
import io.lowwater.postgres.Sql;
import io.lowwater.sensors.kept.KeptSince;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/**
 * What the stored rows suggest about the settings. It comes from samples, and is left out where even those take long.
 *
 * @param lateness the allowed lateness, in milliseconds, that 99% of the late readings of at most a day needed; negative if none came
 */
record Advice(List<String> lines, long lateness) {
    private static final String CANCELLED = "57014";

    static Advice take(Connection connection, Settings settings) throws SQLException {
        List<String> lines = new ArrayList<>();
        long lateness = -1;
        Sql.update(
                connection,
                "set statement_timeout = "
                        + Math.min(10_000, settings.postgres().timeout().toMillis() / 2));
        try {
            lateness = lateReadings(connection, lines);
            lines.addAll(DwdHealth.sampledAdvice(connection, settings.dwd()));
            deviceAdvice(connection, settings.sensors(), lines);

            ChangeReport.unappliedChanges(connection).ifPresent(lines::add);
        } catch (SQLException e) {
            if (!CANCELLED.equals(e.getSQLState())) {
                throw e;
            }
            lines.add("Some advice is left out, because its query was slow or waited for a lock.");
        }
        return new Advice(lines, lateness);
    }

    /** A message need not have every measure, so a mistyped field shows only in that its measure never has a value. */
    private static void deviceAdvice(Connection connection, SensorSettings sensors, List<String> lines)
            throws SQLException {
        long keptSince =
                sensors.devices().keepsReadings() ? KeptSince.find(connection).orElse(Times.NONE) : Times.NONE;
        if (keptSince != Times.NONE) {
            lines.add("Readings are kept only from " + Times.iso(keptSince)
                    + " on. In earlier windows a repeat counts twice, and nothing can be "
                    + "withdrawn. If Kafka still has earlier readings, `lowwater verify --repair` fills them in.");
        }
        if (sensors.devices().declaresMeasures()) {
            List<String> stored = Sql.list(
                    connection,
                    "select distinct measure from (select measure from sensor_measures limit 2000) first_sensors",
                    row -> row.getString(1));
            sensors.measureNames().stream()
                    .filter(measure -> !stored.isEmpty() && !stored.contains(measure))
                    .forEach(measure -> lines.add("Warning: no sensor in a sample has a recent value of " + measure
                            + "; check " + Measure.PREFIX + measure + ".field, and dead_letters."));
        }
    }

    /** No allowed lateness suits readings that are more than a day late, so those are named for what they are. */
    private static long lateReadings(Connection connection, List<String> lines) throws SQLException {
        return Sql.one(connection, """
        select 1000 * extract(epoch from percentile_disc(0.99) within group (order by lateness) filter (where lateness <= '1 day')),
               avg((lateness > '1 day' and lateness <= '5 years')::int), to_millis(min(ts) filter (where lateness <= '5 years')),
               min(array[to_millis(ts)::text, sensor_id]) filter (where lateness > '5 years')
        from\s""" + Sql.sample("late_readings", "l"), row -> {
            long lateness = Sql.longOr(row, 1, -1);
            if (lateness >= 0) {
                long unit = lateness > 600_000 ? 60_000 : 1000;
                lines.add("An allowed lateness of " + Durations.format((lateness + unit - 1) / unit * unit)
                        + " would have caught 99% of the late readings"
                        + (row.getDouble(2) > 0 || row.getArray(4) != null ? " of at most a day." : "."));
            }
            if (row.getDouble(2) > 0) {
                lines.add(
                        "Readings from as far back as " + Times.iso(row.getLong(3))
                                + " came more than a day late, as in a backfill. The reconciler adds them, and no setting needs to change.");
            }
            if (row.getArray(4) != null) {
                String[] timeAndSensor = (String[]) row.getArray(4).getArray();
                lines.add("Warning: " + timeAndSensor[1] + " sent a reading of "
                        + Times.iso(Long.parseLong(timeAndSensor[0]))
                        + ", years behind the others. Unless that is a backfill, its clock has been reset.");
            }
            return lateness;
        });
    }
}
