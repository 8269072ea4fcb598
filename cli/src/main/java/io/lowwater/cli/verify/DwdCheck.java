package io.lowwater.cli.verify;

import io.lowwater.cli.changes.FillReport;
import io.lowwater.cli.support.Range;
import io.lowwater.config.DwdSettings;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamSettings;
import io.lowwater.core.Position;
import io.lowwater.dwd.Fill;
import io.lowwater.dwd.join.Join;
import io.lowwater.dwd.join.JoinWriters;
import io.lowwater.dwd.join.LateRecord;
import io.lowwater.dwd.layout.DwdLayout;
import io.lowwater.dwd.layout.JoinLayouts;
import io.lowwater.dwd.layout.StreamLayouts;
import io.lowwater.dwd.store.Refill;
import io.lowwater.dwd.store.RowWriter;
import io.lowwater.kafka.TopicReader;
import io.lowwater.kafka.Topics;
import io.lowwater.postgres.Catalog;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.PipelineSecret;
import io.lowwater.postgres.Staging;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Checks and repairs the whole DWD layer: each stream's rows against Kafka, and then each join's views and topic against those rows. */
final class DwdCheck {
    private final Connection connection;
    private final Settings settings;
    private final Findings findings;
    private final List<DwdTopicCheck> topics;
    private final List<JoinCheck> joins;

    /** Each stream's check, with the time since which it has lacked a table or a field that was never stored. */
    private final Map<StreamCheck, Long> streams = new LinkedHashMap<>();

    /** While a fill is under way, rows and topics differ as a matter of course. */
    private final boolean isFilling;

    DwdCheck(Connection connection, Settings settings, Findings findings) throws SQLException {
        this.connection = connection;
        this.settings = settings;
        this.findings = findings;
        List<DwdLayout.Filling> fillings = DwdLayout.fillings(connection, settings.dwd());
        fillings.forEach(filling ->
                findings.stalled(FillReport.sentence(filling) + " The DWD layer is not compared until then."));
        isFilling = !fillings.isEmpty();
        List<Join> all = isFilling ? List.of() : Join.all(settings.dwd());
        topics = all.stream().map(join -> new DwdTopicCheck(connection, join)).toList();
        joins = all.stream()
                .map(join -> new JoinCheck(connection, settings, findings, join))
                .toList();
    }

    /**
     * Starts a fill that settles every join key. The late topic has lost records, and nothing tells which keys they had. Comparing the
     * DWD topics would not find them all. A late row that has no partner yet lacks no message, but until its key is settled the key table has
     * no trace of the row. The join would then miss a partner that comes on time, and never publish the row as unmatched.
     */
    static void scheduleRepublishing(Settings settings) {
        Database.with(settings.postgres(), connection -> {
            Database.prepareForWriting(connection, settings.postgres());
            for (JoinLayouts join : JoinLayouts.all(settings.dwd())) {
                join.restart(connection, true);
            }
            connection.commit();
            return settings;
        });
    }

    /** Does what a repair can do from the stored rows alone, before it takes its snapshot: it finishes any fill, and removes the fields beyond {@code keep} if it may. */
    static void fill(Settings settings, boolean acceptsLoss) {
        Database.with(settings.postgres(), connection -> {
            connection.setNetworkTimeout(Runnable::run, 0);
            Database.prepareForWriting(connection, settings.postgres());
            PipelineSecret secret = PipelineSecret.read(connection);
            Fill fill = new Fill(settings, secret);
            try {
                finish(connection, fill);
                for (StreamLayouts stream : StreamLayouts.all(settings)) {
                    if (acceptsLoss && stream.exceedsKeep(connection)) {
                        new Refill(settings, new RowWriter(settings, stream.layout().stream()), secret)
                                .applyKeep(connection);
                    }
                }
                finish(connection, fill);
            } finally {
                fill.close();
            }
            return settings;
        });
    }

    /** Reads the DWD topics, which must come before any source topic is read. */
    void readTopics(Topics kafka, TopicReader reader) throws SQLException {
        for (DwdTopicCheck topic : topics) {
            topic.read(kafka, reader);
        }
    }

    void compare(Replay replay, Range range, long horizon) throws SQLException {
        DwdSettings dwd = settings.dwd();
        if (dwd.isEmpty() || isFilling) {
            return;
        }
        ChangeLog log = new ChangeLog(connection, settings, replay);
        log.read();
        long inResults = 0;
        for (StreamLayouts one : StreamLayouts.all(settings)) {
            StreamSettings stream = one.layout().stream();
            StreamCheck check =
                    new StreamCheck(connection, settings, findings, replay, log.account(stream.topic()), stream);
            streams.put(check, one.unreadSince(connection));
            inResults += check.compare(range, horizon);
        }
        findings.account(String.join(", ", dwd.sourceTopics()), log.total(), inResults, 0, "skipped or replaced");
        Staging<LateRecord> late = new Staging<>(
                connection, "late_keys", "join_name text, join_key text collate \"C\"", (record, out) -> out.text(
                                record.join())
                        .text(record.entry().key()));
        if (!dwd.joins().isEmpty()) {
            replay.late(
                    settings.orders().lateTopic(),
                    LateRecord.decoder(Catalog.pipelineId(connection)),
                    record -> late.add(record, Position.in(0, 0, 0), true));
        }
        late.finish();
        for (JoinCheck join : joins) {
            join.compare(range);
        }
        for (DwdTopicCheck topic : topics) {
            topic.compare(findings, range, horizon);
        }
    }

    void repair() throws SQLException {
        for (StreamCheck stream : streams.keySet()) {
            stream.repair();
        }
        try (JoinWriters writers = new JoinWriters(settings)) {
            writers.settleDeparted(connection);
            for (DwdTopicCheck topic : topics) {
                topic.repair(findings, writers);
            }
        }
        for (JoinCheck join : joins) {
            join.repair();
        }
    }

    /** Records what a repair of all time has made up for. */
    void markRepaired() throws SQLException {
        for (Map.Entry<StreamCheck, Long> stream : streams.entrySet()) {
            stream.getKey().markRead(stream.getValue());
        }
        for (JoinCheck join : joins) {
            new JoinLayouts(settings.dwd(), join.join()).markRepaired(connection);
        }
    }

    private static void finish(Connection connection, Fill fill) throws SQLException {
        for (boolean more = true; more; connection.commit()) {
            more = fill.nextPage(connection);
        }
    }
}
