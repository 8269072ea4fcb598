package io.lowwater.cli.alerts;

import io.lowwater.cli.testing.Pipeline;
import io.lowwater.cli.testing.PlainAlerts;
import io.lowwater.core.Position;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.Sql;
import io.lowwater.progress.TaskWatermark;
import io.lowwater.progress.Watermarks;
import io.lowwater.sensors.alerts.AlertClock;
import io.lowwater.sensors.alerts.AlertWork;
import io.lowwater.sensors.alerts.BatchAlerts;
import io.lowwater.sensors.alerts.SensorChange;
import io.lowwater.sensors.derived.AppliedSettings;
import io.lowwater.sensors.derived.Deriver;
import io.lowwater.sensors.kept.KeptReading;
import io.lowwater.sensors.kept.KeptReadings;
import io.lowwater.sensors.kept.KeptSince;
import io.lowwater.sensors.kept.Withdrawal;
import io.lowwater.sensors.reading.Reading;
import io.lowwater.sensors.reading.Stretch;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.commons.lang3.ArrayUtils;

/** A pipeline's database with readings that are kept without any job, and a deriver that runs only when a test says so. */
final class AlertRig implements AutoCloseable {
    final Pipeline pipeline;
    final Connection connection;

    private final Deriver deriver;
    private final List<PlainAlerts.Value> values = new ArrayList<>();
    private final List<Withdrawal> withdrawals = new ArrayList<>();
    private final List<KeptReading> unwritten = new ArrayList<>();
    private long offset;

    AlertRig(String... settings) throws SQLException {
        pipeline = Pipeline.ofSensors(ArrayUtils.addAll(
                settings,
                "sensors.measures.temperature.field=t",
                "sensors.measures.humidity.field=h",
                "sensors.epoch-unit="));
        connection = Database.connect(pipeline.settings().postgres());
        deriver = new Deriver(pipeline.settings());
        KeptSince.establish(connection, pipeline.settings().sensors());
        AppliedSettings.apply(connection, pipeline.settings());
        Database.prepareForWriting(connection, pipeline.settings().postgres());
    }

    /** Adds a reading to those that {@link #write} stores. A null value leaves its measure out. */
    AlertRig add(String sensor, long time, Integer temperature, Integer humidity) {
        List<Reading.Value> own = new ArrayList<>();
        Optional.ofNullable(temperature).ifPresent(number -> own.add(new Reading.Value("temperature", number)));
        Optional.ofNullable(humidity).ifPresent(number -> own.add(new Reading.Value("humidity", number)));
        own.forEach(value -> values.add(new PlainAlerts.Value(sensor, value.measure(), time, (int) value.number())));
        unwritten.add(new KeptReading(
                new Reading(sensor, time, own.toArray(Reading.Value[]::new), new Position(1, 0, offset++, 0)), false));
        return this;
    }

    AlertRig add(String sensor, long time, int temperature) {
        return add(sensor, time, temperature, null);
    }

    AlertRig write() throws SQLException {
        new KeptReadings(connection).add(KeptReading.bySensor(unwritten), false);
        Sql.update(connection, "insert into window_sensors select unnest(?::text[]) on conflict do nothing", (Object)
                Sql.texts(unwritten, kept -> kept.reading().sensorId()));
        connection.commit();
        unwritten.clear();
        return this;
    }

    /** Withdraws the values or, if they are withdrawn, brings them back. */
    void toggle(Withdrawal withdrawal) throws SQLException {
        if (withdrawals.remove(withdrawal)) {
            withdrawal.undo(connection);
        } else {
            withdrawals.add(withdrawal);
            withdrawal.record(connection, "faulty");
        }
        AlertWork.add(connection, List.of(withdrawal.stretch()), SensorChange.Cause.WITHDRAWAL, "faulty");
        connection.commit();
    }

    /** Applies changed settings, as a restart of the reconciler does. */
    AlertRig apply(String... settings) {
        pipeline.set(settings);
        Database.with(pipeline.settings().postgres(), other -> {
            AppliedSettings.apply(other, pipeline.settings());
            return other;
        });
        return this;
    }

    /** Writes the readings, and derives all that follows, with the jobs taken to be up to date. */
    AlertRig derive() throws SQLException {
        write();
        deriver.catchUp(connection);
        AlertClock.advancePresent(connection, AlertClock.now(connection));
        deriver.catchUp(connection);
        connection.commit();
        return this;
    }

    PlainAlerts expected() {
        return new PlainAlerts(pipeline, values, value -> withdrawals.stream()
                .anyMatch(one -> one.stretch().sensorId().equals(value.sensor())
                        && one.stretch().holds(value.time())
                        && (one.measure() == null || one.measure().equals(value.measure()))));
    }

    /** What {@code verify} finds wrong with the alerts. */
    List<String> differences() {
        return Database.with(pipeline.settings().postgres(), other -> {
            Sql.update(other, "set jit = off");
            other.setAutoCommit(false);
            String compared = BatchAlerts.compare(other, Stretch.BEGINNING, Stretch.END);
            return Sql.list(other, "select what from " + compared + " where what is not null", row -> row.getString(1));
        });
    }

    /** The rows that the check of the alerts reads from its temporary tables. Those are dropped by its end, so they are found by their oids. */
    long rowsReadByVerify() {
        return Database.with(pipeline.settings().postgres(), other -> {
            Sql.update(other, "set jit = off; create temporary table first_oid ()");
            other.setAutoCommit(false);
            String compared = BatchAlerts.compare(other, Stretch.BEGINNING, Stretch.END);
            return Sql.number(
                    other,
                    "select sum(pg_stat_get_xact_tuples_returned(n::oid)) from generate_series('first_oid'::regclass::bigint, ?::regclass::bigint) n",
                    compared);
        });
    }

    /** Prunes what lies before the time, and returns the horizon. */
    long prune(long time) throws SQLException {
        Watermarks.advance(connection, Watermarks.SENSORS, new TaskWatermark(0, 1, time + 600_000));
        connection.commit();
        pipeline.cli("prune", "--before=" + time).ok();
        return Long.parseLong(pipeline.rows("select to_millis(alerts_from) from derived_state")
                .get(0));
    }

    @Override
    public void close() throws SQLException {
        deriver.close();
        connection.close();
        pipeline.close();
    }
}
