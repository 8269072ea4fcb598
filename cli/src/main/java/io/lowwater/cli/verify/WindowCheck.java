package io.lowwater.cli.verify;

import io.lowwater.cli.term.Text;
import io.lowwater.config.Settings;
import io.lowwater.config.WindowShape;
import io.lowwater.ingest.LateDecoder;
import io.lowwater.ingest.Reading;
import io.lowwater.ingest.ReadingDecoder;
import io.lowwater.result.IsoTime;
import io.lowwater.result.Partial;
import io.lowwater.result.TaskWatermark;
import io.lowwater.result.WindowKey;
import io.lowwater.store.Catalog;
import io.lowwater.store.Sql;
import io.lowwater.store.Watermarks;
import io.lowwater.store.WindowRows;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/** Compares the windows that start in a range, and the ledger, with the topic of readings. */
final class WindowCheck {
    private static final int REPAIRED_AT_ONCE = 2000;

    private final Connection connection;
    private final Settings settings;
    private final WindowShape shape;
    private final Findings findings;
    private long watermark;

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
                LateDecoder.readings(Catalog.pipelineId(connection)),
                late -> staging.add(late.reading(), late.reading().position(), true));
        staging.finish();
        findings.account(settings.sensors().topic(), account, insideAndOutside[0], insideAndOutside[1]);
        if (account.removedThrough >= range.from()) {
            findings.note("Windows that start at or before " + IsoTime.of(account.removedThrough)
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
        findings.relation(
                connection,
                "sensor_windows",
                Scripts.count(connection, "compared_windows where not pending"),
                Scripts.count(connection, "compared_windows where pending"),
                "window_differences");
        if (Scripts.count(connection, "ledger_differences") > 0) {
            findings.relation(connection, "late_readings", 0, 0, "ledger_differences");
        }
        watermark = Watermarks.of(connection, Watermarks.SENSORS);
        return account.removedThrough == TaskWatermark.NONE;
    }

    /** Returns whether it mended every difference. */
    boolean repair() throws SQLException {
        findings.repaired(Sql.update(connection, """
                delete from late_readings l using ledger_differences d
                where (l.sensor_id, l.ts, l.generation, l.kafka_partition, l.kafka_offset, l.record_index)
                    = (d.sensor_id, d.ts, d.generation, d.kafka_partition, d.kafka_offset, d.record_index)"""));
        // A writer that has touched the row since the snapshot has moved updated_at.
        long mended = Sql.update(connection, """
                delete from window_rows w using window_differences d
                where not d.expected
                  and (w.sensor_id, w.window_start, w.updated_at) = (d.sensor_id, d.window_start, d.updated_at)""");
        long lastExpired = watermark + 1 - settings.sensors().allowedLateness().toMillis() - shape.size();
        Sql.update(connection, """
                create temporary table window_repairs as
                select dense_rank() over (order by sensor_id, start) as n, e.*
                from expected_windows e join window_differences using (sensor_id, start) where expected and start <= %d;
                create index on window_repairs (n)""".formatted(lastExpired));
        connection.commit();
        for (long first = 1; ; first += REPAIRED_AT_ONCE) {
            SortedMap<WindowKey, Map<Long, Partial>> rows = new TreeMap<>();
            Sql.each(
                    connection,
                    """
                    select sensor_id, start, (generation << 32) + part, lowest[1], lowest[2]::bigint, highest, total,
                           latest[2], latest[1]::bigint, readings, last[1], last[2]
                    from window_repairs where n >= ? and n < ?""",
                    row -> rows.computeIfAbsent(new WindowKey(row.getString(1), row.getLong(2)), key -> new TreeMap<>())
                            .put(row.getLong(3), partial(row)),
                    first,
                    first + REPAIRED_AT_ONCE);
            if (rows.isEmpty()) {
                break;
            }
            mended += rows.size();
            WindowRows.repair(connection, shape, rows);
            connection.commit();
        }
        findings.repaired(mended);
        long left = Scripts.count(connection, "window_differences") - mended;
        if (left > 0) {
            findings.note("The sensors job still holds " + Text.count(left, "window")
                    + " of these, and would overwrite a repair: try again later, once the watermark has expired them.");
        }
        return left == 0;
    }

    private static Partial partial(ResultSet row) throws SQLException {
        return new Partial(
                row.getLong(3),
                row.getDouble(4),
                row.getLong(5),
                row.getDouble(6),
                row.getDouble(7),
                row.getDouble(8),
                row.getLong(9),
                row.getLong(10),
                0,
                row.getLong(11),
                row.getInt(12));
    }
}
