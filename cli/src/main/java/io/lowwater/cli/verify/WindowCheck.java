package io.lowwater.cli.verify;

import io.lowwater.cli.support.Range;
import io.lowwater.cli.term.Text;
import io.lowwater.cli.verify.scripts.Scripts;
import io.lowwater.config.DeviceSettings;
import io.lowwater.config.ReadingSource;
import io.lowwater.config.Settings;
import io.lowwater.config.WindowShape;
import io.lowwater.core.Limits;
import io.lowwater.core.Times;
import io.lowwater.postgres.Catalog;
import io.lowwater.postgres.Sql;
import io.lowwater.postgres.Staging;
import io.lowwater.progress.ReadingTopics;
import io.lowwater.sensors.decode.LateReading;
import io.lowwater.sensors.decode.ReadingDecoder;
import io.lowwater.sensors.reading.Reading;
import io.lowwater.sensors.store.WindowTables;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Compares the windows that start in a range, and the stored late and kept readings, with the topics of readings. */
final class WindowCheck {

    private final Connection connection;
    private final Settings settings;
    private final WindowShape shape;
    private final Findings findings;
    private final Replay replay;
    private final DeviceSettings devices;

    /** The relation that the findings name. */
    private final String relation;

    private long firstUnexpired;
    private @Nullable KeptReadingCheck kept;

    /** One value of a reading. A reading that waits on the late topic is staged a second time. */
    private record Staged(Reading reading, Reading.Value value, boolean fromLateTopic) {}

    WindowCheck(Connection connection, Settings settings, Findings findings, Replay replay) {
        this.connection = connection;
        this.settings = settings;
        this.findings = findings;
        this.replay = replay;
        shape = settings.sensors().window();
        devices = settings.sensors().devices();
        relation = devices.declaresMeasures() ? "measure_windows" : "sensor_windows";
    }

    void compare(Range asked, long horizon) throws SQLException {
        Range range = asked.startingAt(horizon);
        Staging<Staged> staging = new Staging<>(
                connection,
                "readings",
                "sensor_id text collate \"C\", measure text collate \"C\", ts bigint, value float8, from_late_topic boolean",
                (one, out) -> out.text(one.reading().sensorId())
                        .text(one.value().measure())
                        .bigint(one.reading().ts())
                        .float8(one.value().number())
                        .bool(one.fromLateTopic()));
        Account account = new Account();
        long[] insideAndOutside = new long[2];
        for (ReadingSource source : settings.readingSources()) {
            replay.source(
                    source.topic(), new ReadingDecoder(settings.forSource(source)), account, (reading, pending) -> {
                        boolean inside = reading.ts() >= range.from() && reading.ts() - shape.size() < range.to();
                        insideAndOutside[inside ? 0 : 1] += pending ? 0 : 1;
                        if (inside) {
                            stage(staging, reading, pending, false);
                        } else if (reading.ts() < horizon) {
                            replay.letters().excludeFromComparison(reading.position());
                        }
                    });
        }
        replay.late(
                settings.sensors().lateTopic(),
                LateReading.decoder(Catalog.pipelineId(connection)),
                late -> stage(staging, late.reading(), true, true));
        staging.finish();
        findings.account(
                String.join(", ", settings.readingTopics()),
                account,
                insideAndOutside[0],
                insideAndOutside[1],
                "skipped");
        if (account.removedThrough >= Math.max(range.from(), Limits.EARLIEST_TIME)) {
            findings.note("Windows that start at or before " + Times.iso(account.removedThrough)
                    + " cannot be checked: Kafka has removed readings that may lie in them.");
        }
        if (account.hasRemovedFutureRecord()) {
            findings.note(
                    "Kafka has removed a reading whose time lies in the future, which hides the times of the others that it has removed. "
                            + "A window that may hold one of those is compared only if Kafka has as many readings as it counts.");
        }
        excludeRemovedSources(account, range);
        Range whole = range.startingAt(account.removedThrough + 1);
        compareWindows(whole);
        if (devices.keepsReadings()) {
            kept = new KeptReadingCheck(
                    connection, settings.sensors(), replay, new Range(whole.from(), whole.to() + shape.size()));
            kept.compare();
        }
        new SparedReadings(connection, settings.sensors(), replay.earlier(), findings, relation).spare(account);
        reportWindows(insideAndOutside[0] > 0);
        if (kept != null) {
            kept.report(findings);
        }
        replay.letters().excludeFromComparison(acceptedLetters("start >= " + horizon + " " + """
                and not exists (select from compared_windows c
                                 where (c.sensor_id, c.window_start) = (r.sensor_id, from_millis(w.start)) and not c.pending)"""));
        if (Scripts.count(connection, "late_reading_differences") > 0) {
            findings.relation(connection, "late_readings", 0, 0, 0, "late_reading_differences");
        }
        firstUnexpired = WindowTables.firstUnexpired(connection, settings.sensors());
        findings.pendingSince(
                connection, "select min(start) from expected_windows where pending and start < " + firstUnexpired);
    }

    /** A source that has been removed leaves its readings in the windows. */
    private void excludeRemovedSources(Account account, Range range) throws SQLException {
        long newest = ReadingTopics.newestTimeOfRemoved(connection, settings);
        if (newest >= Math.max(range.from(), Limits.EARLIEST_TIME)) {
            account.removedThrough = Math.max(account.removedThrough, newest);
            findings.note("Windows that start at or before " + Times.iso(newest)
                    + " cannot be checked: a source that has been removed may have readings in them.");
        }
    }

    /** A query for the position of each dead letter that is now a reading {@code r}, with a window {@code w} that meets the condition. */
    private String acceptedLetters(String condition) {
        return """
                select r.generation, r.part, r.kafka_offset, r.record_index
                from readings r join dead_letters d on (d.generation, d.kafka_partition, d.kafka_offset, d.record_index)
                                                           = (r.generation, r.part, r.kafka_offset, r.record_index),
                     generate_series(floor((r.ts - %1$s)::numeric / %2$s)::bigint * %2$s + %1$s, r.ts - %3$s + 1, -%2$s) as w (start)
                where %4$s""".formatted(shape.offset(), shape.slide(), shape.size(), condition);
    }

    private static void stage(Staging<Staged> staging, Reading reading, boolean pending, boolean fromLateTopic) {
        for (Reading.Value value : reading.values()) {
            staging.add(new Staged(reading, value, fromLateTopic), reading.position(), pending);
        }
    }

    private void compareWindows(Range range) throws SQLException {
        Sql.update(
                connection,
                "create temporary table named_measures as select unnest(?::text[]) collate \"C\" as name",
                (Object) settings.sensors().measureNames().toArray(String[]::new));
        String equal = "sensor_id, measure, ts, value";
        Scripts.run(
                connection,
                "windows.sql",
                Map.of(
                        "size",
                        shape.size(),
                        "slide",
                        shape.slide(),
                        "offset",
                        shape.offset(),
                        "from",
                        range.from(),
                        "to",
                        range.to(),
                        "declared",
                        devices.declaresMeasures(),
                        "withdraws",
                        devices.keepsReadings(),
                        "distinct",
                        devices.dropsDuplicates() ? "distinct on (" + equal + ")" : "",
                        "pending_first",
                        devices.dropsDuplicates() ? "order by " + equal + ", pending desc" : ""));
    }

    private void reportWindows(boolean hasInput) throws SQLException {
        long stored = Scripts.count(connection, "measure_windows");
        long compared =
                Scripts.count(connection, "compared_windows where named and not pending and updated_at is not null");
        findings.results(relation, stored, compared, hasInput);
        findings.relation(
                connection,
                relation,
                Scripts.count(connection, "compared_windows where named and not pending"),
                Scripts.count(connection, "compared_windows where pending"),
                stored - compared,
                "window_differences");
        List<String> unnamed = Sql.list(
                connection,
                "select distinct measure from compared_windows where not named order by 1",
                row -> row.getString(1));
        if (!unnamed.isEmpty()) {
            findings.note("Windows of " + String.join(", ", unnamed)
                    + " are stored, but sensors.measures does not name that, so they are left as they are.");
        }
    }

    /** Counts the stored windows as not compared, since no replay gives their readings the same processing times. */
    void skip() throws SQLException {
        long stored = Scripts.count(connection, "measure_windows");
        Sql.update(connection, "create temporary table window_differences (what text)");
        findings.results(relation, stored, 0, true);
        findings.relation(connection, relation, 0, 0, stored, "window_differences");
        findings.note("Windows of processing time cannot be checked: no replay gives the same times.");
    }

    void repair() throws SQLException {
        if (Sql.exists(connection, "select from window_differences where not spared")
                || (kept != null
                        && Sql.exists(connection, "select from compared_values where missing > 0 and not spared"))) {
            replay.earlier().beforeRepairOf(settings.readingTopics());
        }
        findings.repaired(Sql.update(connection, """
                delete from late_readings l using late_reading_differences d
                where not spared and (l.sensor_id, l.ts, l.generation, l.kafka_partition, l.kafka_offset, l.record_index)
                    = (d.sensor_id, d.ts, d.generation, d.kafka_partition, d.kafka_offset, d.record_index)"""));
        long mended = WindowTables.deleteUnchanged(
                connection,
                "select sensor_id, window_start, updated_at from window_differences where not stays and not spared");
        connection.commit();
        long recountedFrom = kept == null ? Long.MAX_VALUE : kept.repair(findings);
        mended += Scripts.count(
                connection, "window_differences where stays and not spared and start >= " + recountedFrom);
        Scripts.run(
                connection,
                "window-repairs.sql",
                Map.of(
                        "before",
                        Math.min(firstUnexpired, recountedFrom),
                        "keeps",
                        recountedFrom != Long.MAX_VALUE,
                        "size",
                        shape.size()));
        connection.commit();
        mended += WindowTables.replace(connection, settings.sensors(), "window_repairs");
        findings.repaired(mended);
        long left = Scripts.count(connection, "window_differences where not spared") - mended;
        if (left > 0) {
            findings.note(
                    "The sensors job still holds " + Text.count(left, "window")
                            + " of these, and would overwrite a repair: try again later, once newer readings have moved the watermark past their end by sensors.allowed-lateness.");
        }
        replay.letters().excludeFromRepair(acceptedLetters("""
                exists (select from window_differences d
                        where (d.sensor_id, d.start) = (r.sensor_id, w.start) and (spared or (d.start >= %s and d.start < %s)))""".formatted(firstUnexpired, recountedFrom)));
    }
}
