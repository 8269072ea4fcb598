package io.lowwater.dwd.audit;

import io.lowwater.config.DwdSettings;
import io.lowwater.core.Position;
import io.lowwater.dwd.audit.RowJudge.Verdict;
import io.lowwater.dwd.audit.StreamFindings.Count;
import io.lowwater.dwd.audit.Suspect.Kind;
import io.lowwater.dwd.layout.StreamState;
import io.lowwater.dwd.rows.LogPlace;
import io.lowwater.dwd.rows.Row;
import io.lowwater.dwd.rows.Row.State;
import io.lowwater.dwd.rows.StreamLayout;
import io.lowwater.dwd.source.SourceDatabase;
import io.lowwater.dwd.store.RowSet;
import io.lowwater.dwd.store.RowWriter;
import io.lowwater.format.Refusal;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One stream's part of a {@link SourceComparison}: it scans the source's tables, looks at the suspects again, and mends the confirmed ones. */
final class StreamComparison {
    private static final int EXAMPLES = 10;

    private final Connection connection;
    private final SourceDatabase source;
    private final Scope scope;
    private final RowWriter writer;
    private final StreamLayout layout;
    private final List<TableMapping> mappings;
    private final StreamFindings findings;
    private final Suspects suspects;
    private final RowJudge judge;

    /** By the source's clock. */
    private long scanBegan;

    /** Runs work in a transaction of a connection for writing, and commits it. */
    interface Writes {
        long commit(Database.Work<Long> work) throws SQLException;
    }

    /** A suspect that is still as it was, with the source's row if that has one. */
    private record Standing(Suspect suspect, @Nullable SourceRow row) {}

    StreamComparison(
            Connection connection,
            DwdSettings dwd,
            SourceDatabase source,
            Scope scope,
            RowWriter writer,
            List<TableMapping> mappings,
            StreamFindings findings)
            throws SQLException {
        this.connection = connection;
        this.source = source;
        this.scope = scope;
        this.writer = writer;
        this.mappings = mappings;
        this.findings = findings;
        layout = writer.reader().layout();
        suspects = new Suspects(connection, layout);
        judge = new RowJudge(connection, dwd, layout, mappings, scope, findings);
    }

    StreamFindings findings() {
        return findings;
    }

    RowWriter writer() {
        return writer;
    }

    /** Reads every row of the source once, and notes the suspects. */
    void scan(Pace pace) throws SQLException {
        long began = Sql.number(connection, "select to_millis(clock_timestamp())");
        scanBegan = source.now();
        for (int i = 0; i < mappings.size(); i++) {
            int index = i;
            TableMapping mapping = mappings.get(index);
            // While one page is compared, the next is read.
            try (Handoff comparing = new Handoff()) {
                mapping.reader().scan((page, readAt) -> {
                    List<SourceRow> rows = map(mapping, page);
                    comparing.run(() -> note(judge.judge(index, rows, readAt)));
                    pace.afterPage(page.size(), mapping.reader().scansInRanges());
                });
                comparing.finish();
            }
        }
        long ambiguous = !judge.hasShards() && mappings.stream().allMatch(TableMapping::isKeyUnique)
                ? 0
                : suspects.dropAmbiguous(judge.hasShards());
        if (ambiguous > 0) {
            findings.gaps.add(layout.stream().relation() + ": several source rows share each of " + ambiguous
                    + " keys, and are stored as one; give each row ids of its own and its table a primary key, and set "
                    + layout.stream().prefix() + ".primary-key to it.");
        }
        suspects.addUnseen(scope, judge.hasShards(), began, source.now());
    }

    long unsettled() throws SQLException {
        return suspects.count(false, Kind.values());
    }

    /**
     * Looks at the suspects again. One is confirmed if neither of its rows has changed since a time up to which all the source's changes have arrived.
     *
     * @param arrivedBefore that time, by the source's clock
     */
    void lookAgain(long arrivedBefore) throws SQLException {
        suspects.take(false, page -> {
            List<Suspect> changed = new ArrayList<>();
            Map<Boolean, List<Suspect>> isConfirmed = standing(page, changed).stream()
                    .map(Standing::suspect)
                    .collect(Collectors.partitioningBy(suspect -> suspect.since() <= arrivedBefore));
            suspects.add(isConfirmed.getOrDefault(true, List.of()), true);
            suspects.add(isConfirmed.getOrDefault(false, List.of()), false);
            suspects.add(changed, false);
        });
    }

    /** Counts what is left of the suspects. */
    void conclude() throws SQLException {
        findings.add(Count.UNSETTLED, suspects.count(false, Kind.MISSING, Kind.DIFFERENT, Kind.SURPLUS));
        findings.add(Count.MISSING, suspects.count(true, Kind.MISSING));
        findings.add(Count.DIFFERENT, suspects.count(true, Kind.DIFFERENT));
        findings.add(Count.SURPLUS, suspects.count(true, Kind.SURPLUS));
        findings.examples.addAll(suspects.examples(EXAMPLES));
        if (findings.count(Count.PRUNED_OR_LOST) > 0 && !judge.hasPartnersWithTimes()) {
            findings.gaps.add(layout.stream().relation()
                    + " lacks source rows, and without a time nothing tells whether retention has removed them or they were lost; name a time as "
                    + layout.stream().declaration().fieldSetting("ts") + ".");
        }
    }

    /**
     * Gives each confirmed suspect the source's values, as read just now. A row that a message has changed since is left to the connector,
     * and a later comparison sees whether that was enough.
     */
    void mend(Writes writes) throws SQLException {
        suspects.take(true, page -> {
            List<Suspect> changed = new ArrayList<>();
            List<Standing> standing = standing(page, changed);
            long skipped = standing.isEmpty() ? 0 : writes.commit(open -> mend(open, standing));
            findings.add(
                    Count.MENDED,
                    page.stream()
                                    .filter(suspect -> suspect.kind() != Kind.LEFT_OVER)
                                    .count()
                            - changed.size()
                            - skipped);
        });
    }

    /** Returns the number of differences that it has had to leave. */
    private long mend(Connection open, List<Standing> page) throws SQLException {
        StreamState state = writer.layouts().lock(open, true);
        RowSet rows = writer.takeSourceRows(
                open, state, page.stream().map(one -> one.suspect.key()).toList());
        long skipped = 0;
        for (Standing one : page) {
            Suspect suspect = one.suspect;
            SourceRow row = one.row;
            List<Row> sameKey = rows.withKey(suspect.key());
            Row stored = row != null
                    ? judge.match(suspect.tableIndex(), row, sameKey)
                    : rows.find(suspect.key(), Objects.requireNonNull(suspect.storedTable()));
            if (state.isRekeying() || !Suspect.versionOf(stored).equals(suspect.version())) {
                // A surplus row that a message has changed since needs no repair.
                skipped += row != null || (state.isRekeying() && suspect.kind() == Kind.SURPLUS) ? 1 : 0;
            } else if (row == null) {
                rows.replace(stored, deleted(Objects.requireNonNull(stored), state));
            } else {
                judge.twins(stored, sameKey).forEach(rows::remove);
                rows.replace(
                        stored,
                        mappings.get(suspect.tableIndex()).mended(row, stored, place(stored, suspect.since(), state)));
            }
        }
        writer.saveAndNotify(open, state, rows);
        return skipped;
    }

    /** A row that the scan has not met may have been inserted again behind it, so every change since the scan began must still count. */
    private Row deleted(Row stored, StreamState state) {
        return layout.row(
                stored.key(),
                stored.table(),
                State.DELETED,
                stored.recordKey(),
                layout.idsOf(stored.values()),
                place(stored, scanBegan, state));
    }

    /** A mended row keeps its position in Kafka, so a later message wins and a replay does not. It counts as seen now. */
    private static LogPlace place(@Nullable Row stored, long readAt, StreamState state) {
        LogPlace before = stored != null ? stored.place() : LogPlace.inKafka(0, new Position(0, 0, 0, 0));
        return new LogPlace(
                Math.max(before.timestamp(), state.now()),
                before.position(),
                before.sourceTime(),
                before.sourcePosition(),
                readAt);
    }

    private static List<SourceRow> map(TableMapping mapping, List<@Nullable String[]> page) {
        long now = System.currentTimeMillis();
        return page.stream().map(texts -> mapping.map(texts, now)).toList();
    }

    private void note(List<Verdict> verdicts) throws SQLException {
        List<String> seen = new ArrayList<>(verdicts.size());
        List<Suspect> found = new ArrayList<>();
        findings.add(Count.IN_SOURCE, verdicts.size());
        for (Verdict verdict : verdicts) {
            String key = verdict.row().key();
            Row stored = verdict.stored();
            if (key != null) {
                seen.add(Suspects.identity(
                        layout,
                        judge.hasShards(),
                        key,
                        stored != null
                                ? stored.values()
                                : verdict.row().result().values()));
            }
            if (verdict.count() != null) {
                findings.add(verdict.count(), 1);
            }
            Refusal refusal = verdict.row().result().refusal();
            if (refusal != null && verdict.count() == Count.REFUSED && findings.count(Count.REFUSED) == 1) {
                findings.gaps.add(layout.stream().relation()
                        + " lacks source rows that the settings refuse; correct them or the settings ("
                        + refusal.detail() + ").");
            }
            if (verdict.suspect() != null) {
                found.add(verdict.suspect());
            }
        }
        suspects.markSeen(seen);
        suspects.add(found, false);
    }

    /** Returns the suspects whose rows are unchanged on both sides. Those that differ in a new way go to the list, and the rest are cleared. */
    private List<Standing> standing(List<Suspect> page, List<Suspect> changed) throws SQLException {
        List<Standing> standing = new ArrayList<>();
        List<Suspect> unseen = new ArrayList<>(
                page.stream().filter(suspect -> !suspect.isInSource()).toList());
        for (Map.Entry<Integer, List<Suspect>> table : page.stream()
                .filter(Suspect::isInSource)
                .collect(Collectors.groupingBy(Suspect::tableIndex))
                .entrySet()) {
            TableMapping mapping = mappings.get(table.getKey());
            Map<String, Suspect> byKey = new HashMap<>();
            table.getValue().forEach(suspect -> byKey.put(suspect.key(), suspect));
            List<SourceRow> rows = map(
                    mapping,
                    mapping.reader()
                            .find(table.getValue().stream()
                                    .map(Suspect::locator)
                                    .filter(locator -> !locator.isEmpty())
                                    .toList()));
            long readAt = source.now();
            for (Verdict verdict : judge.judge(table.getKey(), rows, readAt)) {
                Suspect earlier = byKey.remove(verdict.row().key());
                Suspect now = verdict.suspect();
                if (earlier != null && now != null && now.repeats(earlier)) {
                    standing.add(new Standing(earlier, verdict.row()));
                } else if (earlier != null && now != null) {
                    changed.add(now);
                }
            }
            // The source has deleted the others meanwhile, so their deletes must arrive.
            byKey.values().stream()
                    .filter(gone -> gone.kind() != Kind.MISSING)
                    .forEach(gone -> unseen.add(new Suspect(
                            Kind.SURPLUS,
                            -1,
                            List.of(),
                            gone.key(),
                            gone.storedTable(),
                            0,
                            gone.version(),
                            readAt,
                            gone.what().replaceFirst("(?s)(.*) is .*", "$1 is surplus"))));
        }
        Set<List<String>> versions =
                writer
                        .table()
                        .sourceRows(
                                connection, unseen.stream().map(Suspect::key).toList())
                        .stream()
                        .map(row -> List.of(row.key(), row.table(), Suspect.versionOf(row)))
                        .collect(Collectors.toSet());
        Set<Suspect> unchanged = new HashSet<>(page);
        for (Suspect suspect : unseen) {
            if (!versions.contains(
                    List.of(suspect.key(), Objects.requireNonNull(suspect.storedTable()), suspect.version()))) {
                continue;
            }
            if (unchanged.contains(suspect)) {
                standing.add(new Standing(suspect, null));
            } else {
                changed.add(suspect);
            }
        }
        return standing;
    }
}
