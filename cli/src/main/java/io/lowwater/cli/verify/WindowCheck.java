package io.lowwater.cli.verify;

import io.lowwater.cli.term.Text;
import io.lowwater.config.Settings;
import io.lowwater.config.WindowShape;
import io.lowwater.core.Times;
import io.lowwater.postgres.Catalog;
import io.lowwater.postgres.Sql;
import io.lowwater.sensors.LateReading;
import io.lowwater.sensors.Reading;
import io.lowwater.sensors.ReadingDecoder;
import io.lowwater.sensors.WindowTables;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;

/** Compares the windows that start in a range, and the stored late readings, with the topic of readings. */
final class WindowCheck {

    private final Connection connection;
    private final Settings settings;
    private final WindowShape shape;
    private final Findings findings;
    private long firstUnexpired;

    WindowCheck(Connection connection, Settings settings, Findings findings) {
        this.connection = connection;
        this.settings = settings;
        this.findings = findings;
        shape = settings.sensors().window();
    }

    /** Returns whether every reading in the topic was either compared or pending. */
    boolean compare(Replay replay, Range range) throws SQLException {
        Staging<Reading> staging = new Staging<>(
                connection,
                "readings",
                "sensor_id text collate \"C\", ts bigint, value float8",
                (reading, out) ->
                        out.text(reading.sensorId()).bigint(reading.ts()).float8(reading.temperature()));
        Account account = new Account();
        long[] insideAndOutside = new long[2];
        replay.source(settings.sensors().topic(), new ReadingDecoder(settings), account, (reading, pending) -> {
            boolean inside = reading.ts() >= range.from() && reading.ts() - shape.size() < range.to();
            insideAndOutside[inside ? 0 : 1] += pending ? 0 : 1;
            if (inside) {
                staging.add(reading, reading.position(), pending);
            }
        });
        replay.late(
                settings.sensors().lateTopic(),
                LateReading.decoder(Catalog.pipelineId(connection)),
                late -> staging.add(late.reading(), late.reading().position(), true));
        staging.finish();
        findings.account(settings.sensors().topic(), account, insideAndOutside[0], insideAndOutside[1]);
        if (account.removedThrough >= range.from()) {
            findings.note("Windows that start at or before " + Times.iso(account.removedThrough)
                    + " cannot be checked: Kafka has removed readings that may lie in them.");
        }
        Range whole = range.startingAt(account.removedThrough + 1);
        Scripts.run(
                connection,
                "windows.sql",
                Map.of(
                        "size", shape.size(),
                        "slide", shape.slide(),
                        "offset", shape.offset(),
                        "from", whole.from(),
                        "to", whole.to()));
        long stored = Scripts.count(connection, "sensor_windows");
        long compared = Scripts.count(connection, "compared_windows where not pending and updated_at is not null");
        findings.results(stored, compared);
        findings.relation(
                connection,
                "sensor_windows",
                Scripts.count(connection, "compared_windows where not pending"),
                Scripts.count(connection, "compared_windows where pending"),
                stored - compared,
                "window_differences");
        if (Scripts.count(connection, "late_reading_differences") > 0) {
            findings.relation(connection, "late_readings", 0, 0, 0, "late_reading_differences");
        }
        firstUnexpired = WindowTables.firstUnexpired(connection, settings.sensors());
        findings.pendingSince(
                connection, "select min(start) from expected_windows where pending and start < " + firstUnexpired);
        return account.removedThrough == Times.NONE;
    }

    /** Counts the stored windows as not compared, since no replay gives their readings the same processing times. */
    void skip() throws SQLException {
        long stored = Scripts.count(connection, "sensor_windows");
        Sql.update(connection, "create temporary table window_differences (what text)");
        findings.results(stored, 0);
        findings.relation(connection, "sensor_windows", 0, 0, stored, "window_differences");
        findings.note("Windows of processing time cannot be checked: no replay gives the same times.");
    }

    /** Returns whether it mended every difference. */
    boolean repair() throws SQLException {
        findings.repaired(Sql.update(connection, """
                delete from late_readings l using late_reading_differences d
                where (l.sensor_id, l.ts, l.generation, l.kafka_partition, l.kafka_offset, l.record_index)
                    = (d.sensor_id, d.ts, d.generation, d.kafka_partition, d.kafka_offset, d.record_index)"""));
        long mended = WindowTables.deleteUnchanged(
                connection, "select sensor_id, window_start, updated_at from window_differences where not expected");
        Scripts.run(connection, "window-repairs.sql", Map.of("first_unexpired", firstUnexpired));
        connection.commit();
        mended += WindowTables.replace(connection, shape, "window_repairs");
        findings.repaired(mended);
        long left = Scripts.count(connection, "window_differences") - mended;
        if (left > 0) {
            findings.note("The sensors job still holds " + Text.count(left, "window")
                    + " of these, and would overwrite a repair: try again later, once the watermark has expired them.");
        }
        return left == 0;
    }
}
