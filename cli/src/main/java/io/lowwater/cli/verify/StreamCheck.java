package io.lowwater.cli.verify;

import io.lowwater.cli.support.Range;
import io.lowwater.cli.term.Text;
import io.lowwater.cli.verify.scripts.Scripts;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamColumn;
import io.lowwater.config.StreamColumn.Role;
import io.lowwater.config.StreamSettings;
import io.lowwater.core.Position;
import io.lowwater.core.Times;
import io.lowwater.dwd.join.Side;
import io.lowwater.dwd.layout.StreamState;
import io.lowwater.dwd.rows.LogPlace;
import io.lowwater.dwd.rows.Row;
import io.lowwater.dwd.rows.Row.State;
import io.lowwater.dwd.rows.RowTable;
import io.lowwater.dwd.rows.StreamLayout;
import io.lowwater.dwd.store.RowSet;
import io.lowwater.dwd.store.RowWriter;
import io.lowwater.format.JsonValue;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Compares one stream's or dimension's stored rows with those that its topic gives, and mends them. */
final class StreamCheck {
    /** The condition that the expected row {@code e} is of a later change than the stored row {@code s}. */
    private static final String IS_LATER = """
            (case when (e.generation, e.part) = (s.generation, s.part) and s.source_table <> '#' then (e.kafka_offset, e.record_index) > (s.kafka_offset, s.record_index)
                  else (e.kafka_timestamp, e.part, e.kafka_offset, e.record_index) > (s.kafka_timestamp, s.part, s.kafka_offset, s.record_index) end)""";

    private final Connection connection;
    private final Settings settings;
    private final Findings findings;
    private final Replay replay;
    private final Account account;
    private final RowWriter writer;
    private final StreamLayout layout;
    private final StreamSettings stream;

    /** What the names of its temporary tables start with. */
    private final String name;

    StreamCheck(
            Connection connection,
            Settings settings,
            Findings findings,
            Replay replay,
            Account account,
            StreamSettings stream) {
        this.connection = connection;
        this.settings = settings;
        this.findings = findings;
        this.replay = replay;
        this.account = account;
        this.stream = stream;
        writer = new RowWriter(settings, stream);
        layout = writer.reader().layout();
        name = tablePrefix(stream);
    }

    /** A query for the side's join keys that a change which is still on its way bears on. It needs {@link #compare}. */
    static String changingKeysQuery(Side side) {
        String prefix = tablePrefix(side.stream());
        return Stream.of(side.layout().table(), prefix + "_expected")
                .map(table -> "select %s as join_key from %s where row_key in (table %s_changing)"
                        .formatted(side.keyColumn().quoted(), table, prefix))
                .collect(Collectors.joining(" union "));
    }

    /** Returns the number of rows that the stored part of the topic gives. A dimension's rows have no time, so neither a range nor the horizon applies to them. */
    long compare(Range range, long horizon) throws SQLException {
        new ExpectedRows(connection, writer.reader(), name).compute();
        Map<String, Object> values = new HashMap<>(Map.of(
                "name",
                name,
                "stream",
                stream.name(),
                "table",
                layout.table(),
                "summary",
                summary(),
                "is_later",
                IS_LATER,
                "removed",
                account.removedThrough != Times.NONE,
                "horizon",
                stream.isDimension() ? Times.NONE : horizon,
                "all_time",
                stream.isDimension() || range.equals(Range.ALL),
                "from",
                range.from(),
                "to",
                range.to()));
        values.putAll(Map.of(
                "ids",
                        IntStream.range(0, layout.idColumns().size())
                                .mapToObj(i -> "'" + layout.columns().get(i).name() + " ' || "
                                        + (i == 0 ? "first_id" : "second_id"))
                                .collect(Collectors.joining(" || ', ' || ")),
                "columns",
                        array(Stream.concat(layout.columns().stream().map(StreamColumn::stored), Stream.of("misfits"))),
                "value_columns",
                        array(layout.columns().stream().filter(this::isSpared).map(StreamColumn::stored)),
                "may_leave", array(mayLeaveOtherFields()),
                "spares", earlier().spares(),
                "is_earlier", EarlierSettings.coversCondition("s", "'" + stream.name() + "'")));
        Scripts.run(connection, "row-differences.sql", values);

        long stored = count("both where is_stored and is_live");
        long compared = count("compared where is_stored and is_live");
        boolean hasInput = Sql.exists(
                connection,
                "select from " + name
                        + "_both where not is_stored and is_live and (? or coalesce(time, kafka_timestamp) between ? and ?)",
                stream.isDimension(),
                Math.max(range.from(), horizon),
                range.to() - 1);
        long mended = count("both where is_mended and is_live");
        findings.results(stream.relation(), stored - mended, compared, hasInput);
        if (mended > 0) {
            findings.note(Text.count(mended, "row") + " of " + stream.relation()
                    + " came from the source database, so only `lowwater verify --source` can check "
                    + (mended == 1 ? "it." : "them."));
        }
        findings.relation(
                connection,
                stream.relation(),
                count("compared where not is_stored and is_live"),
                count("changing"),
                stored - compared,
                name + "_differences");
        findings.losses(connection, stream.relation(), name + "_spared");
        long lost =
                count("both where is_lost and not is_mended and is_live and row_key in (table " + name + "_unknown)");
        if (lost > 0) {
            findings.note(Text.count(lost, "row") + " of " + stream.relation()
                    + " cannot be checked: Kafka has removed their messages.");
        }
        if (count("both s where is_stored and row_key in (table " + name + "_changing) and " + values.get("is_earlier"))
                > 0) {
            earlier().markNotYetCompared(List.of(stream.name()));
        }
        excuseDeadLetters();
        return count("both where not is_stored and is_live and not pending");
    }

    /** Replaces the rows that differ, but for the spared ones and those that the job has changed since. Their joins learn of it through the departures. */
    void repair() throws SQLException {
        if (count("repairs") > 0) {
            earlier().beforeRepairOf(List.of(stream.topic()));
        }
        RowTable mended = new RowTable(layout, name + "_mended");
        Sql.inPages(connection, "row_key", name + "_repairs", RowTable.PAGE, keys -> {
            StreamState state = writer.layouts().lock(connection, true);
            List<Row> expected = mended.withKeys(connection, keys);
            List<Row> surplus = Sql.list(
                    connection,
                    "select row_key, source_table, first_id from " + name
                            + "_repairs where is_stored and row_key = any (?)",
                    row -> layout.row(
                            row.getString(1),
                            row.getString(2),
                            State.DELETED,
                            0,
                            writer.reader().idsOnly(JsonValue.ABSENT).with(0, row.getString(3)),
                            LogPlace.inKafka(0, Position.in(0, 0, 0))),
                    (Object) keys.toArray(String[]::new));
            RowSet rows = writer.take(
                    connection,
                    state,
                    Stream.concat(surplus.stream(), expected.stream()).toList());
            Set<String> changedSince = keys.stream()
                    .filter(key -> rows.withKey(key).stream()
                            .anyMatch(row -> replay.isPending(row.place().position())))
                    .collect(Collectors.toSet());
            surplus.stream()
                    .filter(row -> !changedSince.contains(row.key()))
                    .map(row -> rows.find(row.key(), row.table()))
                    .filter(Objects::nonNull)
                    .forEach(rows::remove);
            expected.stream()
                    .filter(row -> !changedSince.contains(row.key()))
                    .forEach(row -> rows.replace(
                            null,
                            layout.row(
                                    row.key(), row.table(), row.state(), row.recordKey(), row.values(), row.place())));
            writer.saveAndNotify(connection, state, rows);
            connection.commit();
        });
        findings.repaired(count("differences where (first_id, second_id) not in (select first_id, second_id from "
                + name + "_spared)"));
        replay.letters()
                .excludeFromRepair("select generation, part, kafka_offset, record_index from " + name + "_displaced");
    }

    /** Records, after a repair of all time, that the stream has what the settings had gained, unless Kafka has lost some of that. */
    void markRead(long unreadSince) throws SQLException {
        if (unreadSince == Times.NONE) {
            return;
        }
        if (account.hasLostItsStart && earlier().spares()) {
            findings.note(stream.relation() + " has got what " + stream.topic()
                    + " still has, but Kafka has deleted the start of that. --accept-loss goes on without it.");
        } else {
            writer.layouts().markRead(connection, unreadSince);
            findings.note(stream.relation() + " counts as filled.");
        }
    }

    /**
     * Some dead letters depend on what was stored when their change came, which a batch cannot tell. And a dead letter may be the only copy
     * of a record whose row is not compared.
     */
    private void excuseDeadLetters() throws SQLException {
        replay.letters().excludeFromComparison("""
                select generation, part, kafka_offset, record_index from change_log c
                where stream = '%2$s'
                  and exists (select from dead_letters d
                              where (d.generation, d.kafka_partition, d.kafka_offset, d.record_index) = (c.generation, c.part, c.kafka_offset, c.record_index)
                                and ((reason = 'partial_row' and effect in ('MERGE', 'COMPLETE'))
                                     or (reason = 'unknown_key' and effect in ('REPLACE_KNOWN', 'INSERT') and %3$s)
                                     or (state = 'LIVE' and row_key in (table %1$s_changing union table %1$s_unknown))))""".formatted(
                        name, stream.name(), stream.primaryKey().isEmpty()));
    }

    /** The columns that both sides are compared by. The digest treats equal numbers and equal JSON alike, however they are written. */
    private String summary() {
        String cells = layout.columns().stream()
                .map(column -> column.isJoinKey()
                        ? "case when not starts_with(%1$s, chr(1)) then %1$s end".formatted(column.quoted())
                        : column.quoted())
                .collect(Collectors.joining(", "));
        return """
                row_key, source_table, row_state, %s as is_live, %s as first_id, %s as second_id, %s as time, kafka_timestamp,
                generation::bigint, kafka_partition::bigint as part, kafka_offset, record_index::bigint, mended_at is not null as is_mended, hash_record_extended(row(%s, misfits is null), 0) as digest""".formatted(
                        RowTable.IS_LIVE,
                        layout.firstIdColumn(),
                        layout.idColumns().size() > 1
                                ? "coalesce(" + layout.columns().get(1).quoted() + ", '')"
                                : "''::text collate \"C\"",
                        stream.isDimension() ? "null::bigint" : "to_millis(ts)",
                        cells);
    }

    /** Whether a repair must not blank the column without --accept-loss. */
    private boolean isSpared(StreamColumn column) {
        return column.role() == Role.TIME
                || column.role() == Role.TYPED
                || (column.role() == Role.STANDARD && column.fields().stream().noneMatch(stream.shape()::drops));
    }

    /** The fields that may leave a row's other fields without a loss: those that move to a column, and those that {@code drop} asks to remove. */
    private Stream<String> mayLeaveOtherFields() {
        return Stream.concat(settings.dwd().neededFields(stream).stream(), stream.shape().drop().stream())
                .flatMap(path -> Stream.of(path, path.replaceFirst("[.\\[].*", "")))
                .map(field -> field.toLowerCase(Locale.ROOT));
    }

    private static String array(Stream<String> texts) {
        return texts.map(Sql::literal).collect(Collectors.joining(", ", "array[", "]::text[]"));
    }

    private static String tablePrefix(StreamSettings stream) {
        return "s_" + stream.name();
    }

    private long count(String rows) throws SQLException {
        return Scripts.count(connection, name + "_" + rows);
    }

    private EarlierSettings earlier() {
        return replay.earlier();
    }
}
